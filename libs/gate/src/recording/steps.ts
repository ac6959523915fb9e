import { holdsThinking, type Message, rawBlocksOf, type Step } from '@palimpsest/claude';
import {
  type Branch,
  type ConversationState,
  type Draft,
  holds,
  type Marks,
  type OriginalRequest,
  select,
  unsummarised,
} from '@palimpsest/domain';
import type { RawJson } from '@palimpsest/json';
import type { Workspace } from '@palimpsest/runtime';
import { screenUngated } from '../checks/screen-ungated.js';
import { noteDroppedPins, pinMarks } from '../compactions/deliver-pins.js';
import { branchRevisions, messageEnvelopes } from '../conversations/branch-messages.js';
import { configured } from '../conversations/configuration.js';
import type { ConversationTransaction } from '../conversations/resolve.js';
import { mappingStart, recordMappedFacts } from './mapped-facts.js';

export type Original = OriginalRequest & { lead?: RawJson[] };

type StepOf<Kind> = Extract<Step, { kind: Kind }>;

export const appended = (
  message: Message,
  meta: object = {},
  occurredAt?: string,
): Draft<'message.appended'> => ({
  type: 'message.appended',
  meta: { role: message.value.role, thinking: holdsThinking(message) || undefined, ...meta },
  body: { message },
  occurredAt,
});

/** Records what a source says happened, as events, with the facts that the contract maps from its tool calls. */
export async function recordSteps(
  workspace: Workspace,
  transaction: ConversationTransaction,
  steps: readonly Step[],
  {
    inferred,
    overtaken,
    call,
    original,
    closes,
    ...marks
  }: Marks & { inferred?: true; overtaken?: boolean; call?: string; original?: Original },
): Promise<void> {
  let exchange: number | undefined;
  const marksOf = await pinMarks(transaction);
  let unmapped = mappingStart(transaction);
  // A call that is no turn leaves only a note.
  const closing = steps.find(({ kind }) => kind === 'exchange') ?? steps[0];
  for (const step of steps) {
    // A summary is screened against the facts of the turns before it.
    if (step.kind === 'compaction') {
      await recordMappedFacts(workspace, transaction, unmapped);
      unmapped = mappingStart(transaction);
    }
    if (step.kind === 'message') unmapped.messages.push(step.message);
    // A call that was in flight during the commit was made on the full history.
    const isReply = step.kind === 'exchange' && step.purpose === 'turn' && step.outcome === 'answered';
    if (isReply && !overtaken) noteDroppedPins(transaction);
    const draft = await draftFor(transaction, step, exchange);
    if (overtaken && draft.type === 'exchange.recorded')
      draft.meta.sent = beforeCommit(transaction.state, draft.meta.sent);
    if (original && draft.type === 'exchange.recorded') {
      const { count, head, from, lead } = original;
      draft.meta.original = { count, head, from };
      draft.body.lead = lead;
    }
    const pins = step.kind === 'message' && marksOf(step.message);
    const meta = {
      ...draft.meta,
      ...marks,
      ...pins,
      ...(step.kind === 'exchange' && { inferred, call }),
      ...(step === closing && { closes }),
    };
    const revision = transaction.record({ ...draft, meta, occurredAt: step.occurredAt } as Draft);
    if (step.kind === 'exchange') exchange = revision;
    if (step.kind === 'compaction' && step.summary && !step.resumed)
      await screenUngated(workspace, transaction, revision);
  }
  await recordMappedFacts(workspace, transaction, unmapped);
}

/** A call that was in flight during the last commit carried the history that the summary now stands for. */
function beforeCommit({ replacements, context }: ConversationState, sent: Branch): Branch {
  const last = replacements.at(-1);
  return last?.revision === context ? unsummarised(sent, last.covered) : sent;
}

async function draftFor(
  transaction: ConversationTransaction,
  step: Step,
  exchange: number | undefined,
): Promise<Extract<Draft, { meta: Marks }>> {
  const { state } = transaction;
  switch (step.kind) {
    case 'title':
      return { type: 'conversation.titled', meta: {}, body: { title: step.title } };
    case 'note':
      return {
        type: 'conversation.noted',
        meta: { holds: step.holds },
        body: { about: step.about, record: step.record },
      };
    case 'configuration': {
      const draft = configured(step.configuration, state.contract);
      return {
        ...draft,
        body: { ...draft.body, agent: step.agent, asOf: step.asOf, isUpdate: step.isUpdate },
      };
    }
    case 'message': {
      const { message, via, billing, source } = step;
      const { lastReply: reply, lastMessage, context } = state;
      if (step.joins && reply !== null && reply === lastMessage && reply > context)
        return {
          type: 'message.extended',
          meta: { message: reply },
          body: { blocks: rawBlocksOf(message), source },
        };
      return { ...appended(message, { via, exchange }), body: { message, billing, source } };
    }
    case 'extension': {
      const { blocks, billing } = step;
      return { type: 'message.extended', meta: { message: state.lastReply ?? 0 }, body: { blocks, billing } };
    }
    case 'fork': {
      const kept = (await split(transaction, step.kept)).chosen;
      const envelopes = await messageEnvelopes(transaction, kept);
      const bound = envelopes.filter(
        ({ meta, revision }) => meta.thinking && !holds(state.unbound, revision),
      );
      const lastThinking = bound.at(-1)?.revision ?? null;
      return { type: 'branch.forked', meta: { kept, lastThinking }, body: {} };
    }
    case 'compaction':
      return ungated(transaction, step, exchange);
    case 'restore': {
      const meta = { replacement: state.replacements.at(-1)?.revision ?? 0, observed: true as const };
      return {
        type: 'branch.rolled-back',
        meta,
        body: { reason: 'The client went on with the full history.' },
      };
    }
    case 'deviation': {
      const compaction =
        step.deviation === 'candidate-used-early' ? state.open : state.replacements.at(-1)?.compaction;
      const meta = { compaction: compaction ?? undefined };
      return { type: 'deviation.recorded', outcome: step.deviation, meta, body: { detail: step.detail } };
    }
    case 'exchange': {
      const { purpose, outcome, status, requestId, betas, parameters, response } = step;
      const first = () => split(transaction, [...Array(step.sent).keys()]);
      const sent = step.sent >= state.branch.count ? state.branch : (await first()).chosen;
      const meta = { purpose, sent, configuration: state.configuration };
      return {
        type: 'exchange.recorded',
        outcome,
        meta,
        body: { status, requestId, betas, parameters, response },
      };
    }
  }
}

async function ungated(
  transaction: ConversationTransaction,
  { mode, summary, kept: indexes, resumed, trigger, tokensBefore }: StepOf<'compaction'>,
  exchange: number | undefined,
): Promise<Draft<'compaction.ungated'>> {
  const { branch, setAside } = transaction.state;
  // A new summary always replaces the one before it.
  const { chosen, rest } = await split(
    transaction,
    indexes.filter((index) => index > 0 || branch.summary === null || !summary),
  );
  const meta = {
    covers: rest,
    kept: chosen,
    summarised: Boolean(summary),
    exchange,
    resumes: resumed ? setAside : undefined,
  };
  return {
    type: 'compaction.ungated',
    outcome: mode,
    meta,
    body: { message: summary, trigger, tokensBefore },
  };
}

/** Parts the branch into the messages at these indexes, and the rest. */
export async function split(
  transaction: ConversationTransaction,
  indexes: number[],
): Promise<{ chosen: Branch; rest: Branch }> {
  const { branch } = transaction.state;
  if (indexes.length === 0) return { chosen: select(branch, [], []), rest: branch };
  const revisions = await branchRevisions(transaction, branch);
  const isChosen = new Set(indexes);
  const others = [...revisions.keys()].filter((index) => !isChosen.has(index));
  return { chosen: select(branch, revisions, indexes), rest: select(branch, revisions, others) };
}
