// What a conversation has on record that a contract could be drafted from or tried on.
import { type Call, CallReader, type OwedFact } from '@palimpsest/checks';
import { type ConversationState, emptyBranch, type Fact } from '@palimpsest/domain';
import {
  branchMessages,
  type ConversationRef,
  describeFacts,
  type History,
  MAPPED_SOURCE,
  resolveConversation,
} from '@palimpsest/gate';
import { type Caller, type EventSource, storedEvents, type Workspace } from '@palimpsest/runtime';

export interface Recorded extends History {
  target: ConversationRef;
  state: ConversationState;
}

/** Reads from a copy of the state, so that the conversation's appends do not wait. */
export async function readRecorded(workspace: Workspace, caller: Caller, id: string): Promise<Recorded> {
  const target = await resolveConversation(workspace, caller, id);
  const fold = await workspace.streams.read(target, ({ state, revision }) =>
    structuredClone({ state, revision }),
  );
  return { ...storedEvents(workspace.ledger, target.stream), ...fold, target };
}

/** The successful tool calls from a revision on, each with the revision of its result. */
export async function* recordedCalls(history: History, from = 0): AsyncIterable<Call & { message: number }> {
  const reader = new CallReader();
  const branch = { ...emptyBranch(), spans: [[from, history.revision] as [number, number]] };
  for await (const { revision, message } of branchMessages(history, branch))
    for (const call of reader.read(message)) yield { ...call, message: revision };
}

/** Returns the governing value of each fact, and whether a contract's mapping gave it. */
export async function recordedFacts(
  source: EventSource,
  facts: Fact[],
): Promise<(OwedFact & { isMapped: boolean })[]> {
  const described = await describeFacts(
    source,
    facts.filter(({ versions }) => versions.length > 0),
  );
  return described.map(({ source: origin, ...latest }) => ({
    ...latest,
    isMapped: origin?.startsWith(MAPPED_SOURCE) ?? false,
  }));
}
