import { draftContract, type Recording } from '@palimpsest/checks';
import { describeActions } from '@palimpsest/gate';
import { invalidField } from '@palimpsest/problem';
import type { Caller, Workspace } from '@palimpsest/runtime';
import { readRecorded, recordedCalls, recordedFacts } from './recorded.js';

const MAX_CONVERSATIONS = 100;

/** Returns the YAML of a contract named `id` that these conversations suggest. It records nothing. */
export async function draftFromConversations(
  workspace: Workspace,
  caller: Caller,
  id: string,
  conversations: string[],
): Promise<string> {
  if (conversations.length > MAX_CONVERSATIONS)
    throw invalidField('A draft', `is made from at most ${MAX_CONVERSATIONS} conversations.`);
  const recordings: Recording[] = [];
  for (const conversation of new Set(conversations)) {
    const recorded = await readRecorded(workspace, caller, conversation);
    const calls = [];
    for await (const call of recordedCalls(recorded)) calls.push(call);
    const facts = await recordedFacts(recorded, Object.values(recorded.state.facts));
    const actions = await describeActions(recorded, Object.values(recorded.state.actions));
    recordings.push({ calls, facts: facts.filter(({ isMapped }) => !isMapped), actions });
  }
  return draftContract(id, recordings);
}
