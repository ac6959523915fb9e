import { classifyAttempt, instructionsToRestate, type Message, notOverridden } from '@palimpsest/claude';
import {
  type Body,
  type Branch,
  type Compaction,
  type ConversationState,
  type Examination,
  tailOf,
} from '@palimpsest/domain';
import type { RawJson } from '@palimpsest/json';
import type { Ledger } from '@palimpsest/ledger';
import { bodyAt, type EventSource, recallBody } from '@palimpsest/runtime';
import { contentOf, type History, recallMessages } from './branch-messages.js';
import { pendingInstructions } from './instructions.js';

export type ConversationHistory = History & { state: ConversationState };
/** A conversation, and the ledger that holds its contract. */
export type HistoryInLedger = ConversationHistory & { ledger: Ledger };

type AnswerType = 'compaction.attempted' | 'compaction.answered';

export const answerAt = async (source: EventSource, revision: number) =>
  answerIn(await bodyAt<AnswerType>(source, revision));

function answerIn(body: RawJson<Body<AnswerType>>) {
  const { status, retryAfter } = body.value;
  return { status, retryAfter, response: body.get('response') };
}

/** The candidate as it would stand first on the branch: Claude's block or the app's message, exactly as it was given. */
export async function candidateMessage(source: EventSource, attempt: number): Promise<Message> {
  const body = await recallBody<AnswerType>(source, attempt);
  const supplied = body.get('message');
  if (supplied) return supplied as Message;
  const classified = classifyAttempt(answerIn(body));
  if (classified.outcome !== 'candidate')
    throw new Error(`The attempt at revision ${attempt} holds no candidate.`);
  return classified.message;
}

export const coveredMessages = async (history: History, { covers }: Examination): Promise<Message[]> =>
  contentOf(await recallMessages(history, covers));

export const keptBranch = ({ state }: ConversationHistory, { covers, kept }: Examination): Branch =>
  kept ?? tailOf(state.branch, covers);

export const keptMessages = async (
  history: ConversationHistory,
  compaction: Compaction,
): Promise<Message[]> => contentOf(await recallMessages(history, keptBranch(history, compaction)));

/** Returns the branch that a commit of this attempt's candidate would make. */
export const candidateBranch = async (
  history: ConversationHistory,
  compaction: Compaction,
  attempt: number,
): Promise<[Message, ...Message[]]> => [
  await candidateMessage(history, attempt),
  ...(await keptMessages(history, compaction)),
];

/** The system instructions that a candidate's branch would drop, with any that an earlier commit still owes. */
export async function droppedInstructions(
  history: ConversationHistory,
  compaction: Examination,
  [summary, ...kept]: readonly Message[],
): Promise<Message[]> {
  const covered = await coveredMessages(history, compaction);
  const owed = await pendingInstructions(history, history.state, covered);
  // What is still owed follows the earlier summary, whose own tool changes it overrides.
  const start = compaction.covers.summary === null ? 0 : 1;
  return notOverridden(instructionsToRestate(covered.toSpliced(start, 0, ...owed), summary), kept);
}
