// Every event is recorded by the real commands, as an app with a token and a new idempotency key for each request.
import { openWorkspace } from '@palimpsest/operations';
import { join } from 'node:path';
import { ACTIONS_A_ROUND, agentOn, enrolAgent } from './agent.js';

export const LONG = 'long';
export const SHORT = 'short';
/** One short conversation in so many has actions and a compaction. */
const COMPACTED = 200;
const CONVERSATIONS_A_CASE = 4;
/** So many of the compacted conversations are in the case SHORT, which makes it a large one. */
const LARGE_CASE = 400;
const WRITERS = 64;
/** Besides those of its turns, the long conversation takes so many actions at once in each round. */
const PARALLEL_ACTIONS = 35;

export const workspaceIn = (folder: string) =>
  openWorkspace({ data: join(folder, 'data'), keys: join(folder, 'keys'), create: {} });

export interface LedgerSize {
  conversations: number;
  /** The exchanges of a question and an answer in each short conversation. */
  exchanges: number;
  /** The rounds of actions and a compaction in the long conversation. */
  rounds: number;
}

/** Records many short conversations, and a long one among them. Gives an app's token, the number of events, and the long one's history. */
export async function buildLedger(folder: string, { conversations, exchanges, rounds }: LedgerSize) {
  const workspace = await workspaceIn(folder);
  const token = await enrolAgent(workspace);
  const agent = await agentOn(workspace, token);
  for (const id of [SHORT, LONG]) {
    await agent.open(id);
    await agent.stateFacts(id);
    await agent.round(id);
  }

  async function converse(number: number) {
    const [id, isCompacted] = [`intake-${number}`, number % COMPACTED === 0];
    const inLargeCase = isCompacted && number < LARGE_CASE * COMPACTED;
    await agent.open(id, inLargeCase ? SHORT : `PV-${Math.floor(number / CONVERSATIONS_A_CASE)}`);
    for (let done = 1; done < exchanges; done++) await agent.exchange(id);
    if (!isCompacted) return;
    await agent.stateFacts(id);
    await agent.round(id);
  }
  let begun = 0;
  const writers = Array.from({ length: WRITERS }, async () => {
    while (begun < conversations) await converse(begun++);
  });
  async function goOn() {
    for (let done = 1; done < rounds; done++) {
      await Promise.all(Array.from({ length: PARALLEL_ACTIONS }, () => agent.act(LONG)));
      await agent.round(LONG);
    }
  }
  await Promise.all([...writers, goOn()]);
  const events = await workspace.ledger.size();
  await workspace.close();
  return { token, events, rounds, actions: rounds * ACTIONS_A_ROUND + (rounds - 1) * PARALLEL_ACTIONS };
}
