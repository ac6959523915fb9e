import {
  type Action,
  type Branch,
  conversation,
  type ConversationState,
  cutOf,
  emptyBranch,
  type EventType,
  type FactVersion,
  factsFor,
  isOwed,
  liveCandidate,
  signaturesOf,
  tailOf,
  type TypedEnvelope,
} from '@palimpsest/domain';
import type { Records, Stored } from '@palimpsest/runtime';

/**
 * The facts that a summary had to keep, each with its versions, and the actions, as they stood at its
 * screening.
 */
export interface Inventory {
  facts: FactVersion[][];
  /** The revision of each disputed value, keyed by that of the value that governs. */
  disputes: Map<number | undefined, number | undefined>;
  actions: Action[];
}

/** A compaction's events, and the parts of the conversation's state that its dossier needs. */
export interface CompactionTrace {
  number: number;
  first: TypedEnvelope<'compaction.opened' | 'compaction.ungated'>;
  events: TypedEnvelope[];
  configuration: number | null;
  evidence: number[];
  /** The earlier compaction whose summary this one covers. */
  earlier?: number;
  kept: Branch;
  attemptsUsed: number;
  /** Each inventory is keyed by its candidate's revision, or by an ungated compaction's own. */
  inventories: Map<number, Inventory>;
  /** `start` is when the summary became the branch, and `end` is when it was rolled back. */
  start?: Milestone;
  end?: Milestone;
}

/** A revision, and how many messages, summaries and issued actions had come by then. */
export interface Milestone {
  revision: number;
  messages: number;
  summaries: number;
  issued: number;
}

/** An outline of all of a conversation's compactions, made in one pass over its envelopes. */
export class ConversationOutline {
  readonly state: ConversationState = conversation.initial();
  readonly traces = new Map<number, CompactionTrace>();
  /** Each withdrawal is keyed by the revision of the signature that it withdraws. */
  readonly withdrawals = new Map<number, TypedEnvelope>();
  /** Each event that voided a signature is keyed by that signature's revision. */
  readonly voidings = new Map<number, TypedEnvelope>();
  readonly corrections: TypedEnvelope<'fact.recorded'>[] = [];
  readonly dismissals: TypedEnvelope<'fact.retired'>[] = [];
  /** The revisions that issued an action. */
  readonly issued: number[] = [];
  started!: TypedEnvelope<'conversation.started'>;
  last!: TypedEnvelope;
  title?: number;
  #messages = 0;
  #summaries = 0;
  /** The keys of all actions but those that were settled before the revision `#since`. */
  #unsettled = new Set<string>();
  #since = 0;

  static async of(records: Records, stream: string): Promise<ConversationOutline> {
    const outline = new ConversationOutline();
    for await (const page of records.source(stream).events({ bodies: false }))
      for (const { envelope } of page as Stored[]) outline.#take(envelope);
    const open = outline.traces.get(outline.state.open ?? -1);
    if (open) outline.#noteKept(open);
    return outline;
  }

  get now(): Milestone {
    const { revision } = this.last;
    return { revision, messages: this.#messages, summaries: this.#summaries, issued: this.issued.length };
  }

  #take(event: TypedEnvelope): void {
    this.last = event;
    if (event.type === 'conversation.started') this.started = event;
    else if (event.type === 'conversation.titled') this.title = event.revision;
    else if (event.type === 'message.appended') this.#messages++;
    else if (event.type === 'signature.withdrawn') this.withdrawals.set(event.meta.signed, event);
    else if (event.type === 'branch.rolled-back') this.#rollBack(event);
    else if (event.type === 'compaction.opened' || event.type === 'compaction.ungated') this.#begin(event);
    else if (event.type === 'action.advanced' && event.outcome === 'issued') this.issued.push(event.revision);
    else if (event.type === 'fact.retired' && event.outcome === 'dismissed') this.dismissals.push(event);
    else if (event.type === 'fact.recorded' && event.outcome === 'confirmed' && !event.meta.disputed) {
      if (event.meta.supersedes !== undefined) this.corrections.push(event);
    }
    if (event.type.startsWith('action.'))
      this.#unsettled.add((event as TypedEnvelope<'action.intended'>).meta.key);
    const trace = this.traces.get((event as { meta?: { compaction?: number } }).meta?.compaction ?? -1);
    if (trace) this.#follow(trace, event);
    this.#evolve(event);
  }

  /** The rules alone decide what voids a signature, so it is seen in what they drop. */
  #evolve(event: TypedEnvelope): void {
    const open = this.state.compactions[this.state.open ?? -1];
    const candidate = open && liveCandidate(open);
    const before = candidate ? signaturesOf(candidate) : [];
    conversation.evolve(this.state, event);
    if (!candidate || before.length === 0) return;
    const after = signaturesOf(candidate);
    for (const signed of before)
      if (!after.includes(signed) && !this.withdrawals.has(signed)) this.voidings.set(signed, event);
  }

  #begin(first: CompactionTrace['first']): void {
    const { state } = this;
    const { covers } = first.meta;
    const trace: CompactionTrace = {
      number: this.traces.size + 1,
      first,
      events: [],
      configuration: state.configuration,
      evidence: Object.values(state.evidence).map(({ revision }) => revision),
      earlier: state.replacements.findLast(({ revision }) => revision === covers.summary)?.compaction,
      kept: first.type === 'compaction.ungated' ? first.meta.kept : emptyBranch(),
      attemptsUsed: state.attemptsUsed,
      inventories: new Map(),
    };
    this.traces.set(first.revision, trace);
    if (first.type === 'compaction.opened') return this.#noteKept(trace);
    this.#takeInventory(trace, first.revision);
    this.#start(trace);
  }

  #follow(trace: CompactionTrace, event: TypedEnvelope): void {
    trace.events.push(event);
    // A check after the fact holds the summary to what its inventory has added.
    if (event.type === 'compaction.screened' && event.meta.check !== undefined)
      this.#takeInventory(trace, trace.first.revision);
    if (this.state.open !== trace.first.revision) return;
    this.#noteKept(trace);
    if (event.type === 'compaction.attempted') trace.attemptsUsed++;
    // A repair may add to the record what the inventory had missed.
    if (event.type === 'compaction.screened' || event.type === 'compaction.repaired')
      this.#takeInventory(trace, event.meta.candidate ?? -1);
    if (event.type === 'compaction.committed') this.#start(trace);
  }

  /** A snapshot that has gone stale keeps the tail that it last had. */
  #noteKept(trace: CompactionTrace): void {
    const { context, branch } = this.state;
    if (context < trace.first.revision) trace.kept = tailOf(branch, trace.first.meta.covers);
  }

  #start(trace: CompactionTrace): void {
    this.#summaries++;
    trace.start = this.now;
  }

  #takeInventory(trace: CompactionTrace, candidate: number): void {
    const { state } = this;
    const cut = cutOf(trace.first.meta.covers);
    const ungated = trace.first.type === 'compaction.ungated' ? trace.first.revision : undefined;
    const owed = factsFor(state, { ungated }).filter((fact) => isOwed(state, fact, cut));
    // Actions that were settled before the covered turns concern an earlier summary.
    const since = trace.first.meta.covers.spans[0]?.[0] ?? 0;
    const keys = since < this.#since ? Object.keys(state.actions) : [...this.#unsettled];
    const kept = keys.filter((key) => {
      const action = state.actions[key];
      return (
        action && action.revision < (ungated ?? Infinity) && (isPending(action) || action.changed >= since)
      );
    });
    [this.#unsettled, this.#since] = [new Set(kept), since];
    const actions = kept.flatMap((key) => state.actions[key] ?? []).sort((a, b) => a.revision - b.revision);
    trace.inventories.set(candidate, {
      facts: owed.map(({ versions }) => [...versions]),
      disputes: new Map(
        owed
          .filter(({ dispute }) => dispute)
          .map(({ versions, proposal }) => [versions.at(-1)?.revision, proposal]),
      ),
      actions: actions.map((action) => ({ ...action })),
    });
  }

  #rollBack(event: TypedEnvelope<'branch.rolled-back'>): void {
    for (const trace of this.traces.values()) {
      if (trace.end || (trace.start?.revision ?? -1) < event.meta.replacement) continue;
      trace.end = this.now;
      trace.events.push(event);
    }
  }
}

export const isPending = ({ state }: Action): boolean => state !== 'committed' && state !== 'cancelled';

export const eventsInTrace = <T extends EventType>(
  { events }: CompactionTrace,
  ...types: T[]
): TypedEnvelope<T>[] =>
  events.filter(({ type }) => types.includes(type as T)) as unknown as TypedEnvelope<T>[];
