import { messageOf } from '@palimpsest/claude';
import {
  appendMessages,
  readSummary,
  readTimelinePage,
  recordAttempt,
  startConversation,
  takeSnapshot,
} from '@palimpsest/gate';
import { openWorkspace } from '@palimpsest/operations';
import { readBranchPage, readQueue } from '@palimpsest/review';
import { operator, Workspace } from '@palimpsest/runtime';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { answerProbes, scriptedSummary } from '../support/scripted.js';
import { appendTo, converse, said } from '../support/conversations.js';
import { atMost, compareTimes, type Result, timed } from './measure.js';

const [FEW, MANY, PAGE] = [100, 10_000, 50];
const TARGET = 2;

/** A candidate that waits for a person, by the gate's own commands. */
async function refer(workspace, name) {
  const configuration = { model: 'claude-sonnet-5-5' };
  const { id } = await startConversation(workspace, operator, { subjects: [name], configuration });
  const messages = [messageOf('user', `Take in ${name}.`), messageOf('assistant', 'Done.')];
  await appendMessages(workspace, operator, id, { messages });
  const snapshot = await takeSnapshot(workspace, operator, id, { keep: 0 });
  await answerProbes(workspace, operator, snapshot);
  const view = await recordAttempt(
    workspace,
    operator,
    snapshot.id,
    scriptedSummary(`${name} was taken in.`),
  );
  await answerProbes(workspace, operator, view);
}

const HIGH_STAKES = {
  type: 'action.intended',
  meta: { key: 'k', context: 0, highStakes: true },
  body: { key: 'k', tool: 'submit_report' },
};

/** `size` conversations that each need a person, and one more of `size` messages. */
async function fill(root, size) {
  const workspace = await openWorkspace({
    data: join(root, `data-${size}`),
    keys: join(root, 'keys'),
    create: {},
  });
  const { ledger } = workspace;
  const hundred = (each) => Array.from({ length: FEW }, (_, index) => each(index));
  await Promise.all(hundred((n) => refer(workspace, `CASE-${n}`)));
  const long = await converse(ledger, 'long', { subject: 'LONG' });
  for (let done = 0; done < size; done += FEW) {
    await appendTo(
      ledger,
      long,
      hundred((n) => said(`Turn ${done + n}. ${'Some words. '.repeat(80)}`)),
    );
    if (done === 0) continue;
    await Promise.all(
      hundred((n) => converse(ledger, `${done + n}`, { subject: `CASE-${done + n}`, events: [HIGH_STAKES] })),
    );
  }
  await workspace.projections.catchUp();
  return { workspace, long };
}

const SCREENS = {
  async "the queue's first page, 10,000 conversations against 100"(workspace) {
    const { items } = await readQueue(workspace, operator, { limit: PAGE });
    if (items.length !== PAGE) throw new Error(`The page has ${items.length} items.`);
  },
  async "a conversation's first screen, 10,000 messages against 100"(workspace, long) {
    await readSummary(workspace, operator, long);
    await readTimelinePage(workspace, operator, long, { limit: PAGE });
    const { messages } = await readBranchPage(workspace, operator, long, { limit: PAGE });
    if (messages.length !== PAGE) throw new Error(`The page has ${messages.length} messages.`);
  },
};

export async function run({ quick }): Promise<Result[]> {
  const root = mkdtempSync(join(tmpdir(), 'palimpsest-bench-'));
  const [few, many] = [await fill(root, FEW), await fill(root, MANY)];
  const results = [];
  for (const [name, show] of Object.entries(SCREENS)) {
    // Each is timed in a new workspace, which has no state in memory, as after a restart.
    const timeIn =
      ({ workspace, long }) =>
      () =>
        timed(() => show(new Workspace(workspace.ledger), long));
    const { ratio, detail } = await compareTimes(quick ? 15 : 61, 'wall', timeIn(many), timeIn(few));
    results.push(atMost(name, ratio, TARGET, detail));
  }
  await Promise.all([few.workspace.close(), many.workspace.close()]);
  rmSync(root, { recursive: true });
  return results;
}
