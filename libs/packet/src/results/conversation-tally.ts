import { callClosedBy, opensGap, type TypedEnvelope } from '@palimpsest/domain';
import { CompactionTally } from './compaction-tally.js';
import type { ConversationResult, Flag, FlagCode } from './results.js';

/** Returns the flag that an event raises for good, if it raises one. */
function flagOf(event: TypedEnvelope): FlagCode | false {
  // eslint-disable-next-line @typescript-eslint/switch-exhaustiveness-check -- Only these events matter.
  switch (event.type) {
    case 'deviation.recorded':
      return 'deviation';
    case 'compaction.quarantined':
      return 'quarantined';
    case 'compaction.attempted':
      return event.outcome !== 'candidate' && 'no-summary';
    case 'compaction.repaired':
      return 'repaired';
    case 'compaction.adjudicated':
      return 'adjudicated';
    case 'compaction.decided':
      return event.outcome === 'rejected' && 'rejected';
    case 'compaction.refused':
      return 'refused';
    case 'branch.rolled-back':
      return 'rolled-back';
    case 'signature.withdrawn':
      return 'withdrawn';
    case 'fact.retired':
      return event.outcome === 'dismissed' && 'corrected';
    case 'fact.recorded':
      if (event.meta.disputed) return 'disputed';
      return event.outcome === 'confirmed' && event.meta.supersedes !== undefined && 'corrected';
    default:
      return false;
  }
}

/** Follows one conversation's events. A packet may hold many short ones, so its maps are made on first use. */
export class ConversationTally {
  readonly position: number;
  readonly #result: ConversationResult;
  #compactions: Map<number, CompactionTally> | undefined;
  /** The flags that a later event may lower, each under the name of what it is about. */
  #open: Map<string, Flag> | undefined;

  constructor({ stream, position, recordedAt: from }: TypedEnvelope) {
    this.position = position;
    this.#result = { stream, from, to: from, cases: [], messages: 0, actions: 0, compactions: [], flags: [] };
  }

  add(event: TypedEnvelope): void {
    const result = this.#result;
    const { revision } = event;
    const compaction = (event as { meta?: { compaction?: number } }).meta?.compaction ?? null;
    const flag = flagOf(event);
    result.to = event.recordedAt;
    if (flag) result.flags.push({ flag, revision, compaction });
    if (compaction !== null) this.#compactions?.get(compaction)?.add(event);
    this.#followOpen(event, compaction);

    if (event.type === 'message.appended') result.messages++;
    else if (event.type === 'action.advanced' && event.outcome === 'issued') result.actions++;
    else if (event.type === 'conversation.linked')
      result.cases = [...new Set([...result.cases, ...(event.subjects ?? [])])];
    else if (event.type === 'compaction.opened' || event.type === 'compaction.ungated')
      (this.#compactions ??= new Map()).set(revision, new CompactionTally(event));
    else if (event.type === 'branch.rolled-back')
      for (const each of this.#compactions?.values() ?? []) each.rollBack(event.meta.replacement);
  }

  #followOpen(event: TypedEnvelope, compaction: number | null): void {
    const { revision } = event;
    const raise = (about: string, flag: FlagCode) =>
      (this.#open ??= new Map()).set(about, { flag, revision, compaction });
    const closed = callClosedBy(event);
    if (closed !== undefined) this.#open?.delete(`gap ${closed}`);
    if (opensGap(event)) raise(`gap ${revision}`, 'gap');
    else if (
      event.type === 'action.advanced' &&
      (event.outcome === 'issued' || event.outcome === 'uncertain')
    )
      raise(`action ${event.meta.key}`, 'action-in-doubt');
    else if (event.type === 'action.advanced' || event.type === 'action.reopened')
      this.#open?.delete(`action ${event.meta.key}`);
    else if (event.type === 'compaction.recovered' && event.meta.escalated) raise('budget', 'escalated');
    else if (event.type === 'compaction.budget-renewed') this.#open?.delete('budget');
    else if (event.type === 'fact.recorded' && event.meta.disputed)
      raise(`fact ${event.meta.key}`, 'unsettled');
    else if (
      event.type === 'fact.recorded' ||
      (event.type === 'fact.retired' && event.outcome === 'dismissed')
    )
      this.#open?.delete(`fact ${event.meta.key}`);
  }

  /** `withdrawn` has the revisions of the conversation's withdrawn signatures. */
  finish(withdrawn: ReadonlySet<number>): ConversationResult {
    const compactions = [...(this.#compactions ?? [])];
    const doubts = compactions.flatMap(([compaction, tally]) =>
      [...tally.doubts(withdrawn)].map(([flag, revision]) => ({ flag, revision, compaction })),
    );
    return {
      ...this.#result,
      compactions: compactions.map(([, tally]) => tally.finish(withdrawn)),
      flags: [...this.#result.flags, ...(this.#open?.values() ?? []), ...doubts].sort(
        (a, b) => a.revision - b.revision || (a.flag < b.flag ? -1 : 1),
      ),
    };
  }
}
