import { authenticate } from '@palimpsest/service/access/authenticate.js';
import { createToken, revokeToken } from '@palimpsest/service/access/tokens.js';
import { Background } from '@palimpsest/service/background/background.js';
import { operator } from '@palimpsest/service/caller.js';
import { Engine } from '@palimpsest/service/sparql/engine.js';
import { LIMITS } from '@palimpsest/service/sparql/protocol.js';
import { openWorkspace } from '@palimpsest/service/workspace.js';
import Database from 'better-sqlite3';
import { fork } from 'node:child_process';
import { getPriority } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchCli } from '../../support/cli.js';
import { converse, said } from '../../support/conversations.js';

vi.mock('node:child_process', { spy: true });

async function ledgerOf(messages) {
  const cli = scratchCli();
  const workspace = await openWorkspace({ data: cli.data, keys: cli.keys, create: {} });
  onTestFinished(() => workspace.close());
  const stream = await converse(workspace.ledger, 'one', { events: Array(messages).fill(said('x')) });
  return { cli, workspace, stream };
}

test('a background process that dies cuts its download short, and the next job gets another', async () => {
  const { workspace, stream } = await ledgerOf(2000);
  const background = new Background(workspace);
  onTestFinished(() => background.close());
  const { body } = await background.run('provenance', operator, stream, { format: 'turtle' });
  const child = fork.mock.results.at(-1).value;
  expect(getPriority(child.pid)).toBeGreaterThan(0);
  child.kill('SIGKILL');
  await expect(text(body)).rejects.toMatchObject({ code: 'work-stopped' });

  const answer = await background.run('question', operator, 'ungated', {}, false);
  expect(JSON.parse(await text(answer.body)).status).toBe('answered');
  await expect(background.run('provenance', operator, 'absent', { format: 'turtle' })).rejects.toMatchObject({
    kind: 'not-found',
  });
});

test('every job refuses, before its first byte, a caller whose token was revoked during the request', async () => {
  const { workspace, stream } = await ledgerOf(2);
  const background = new Background(workspace);
  onTestFinished(() => background.close());
  const { id, token } = await createToken(workspace, operator, { role: 'inspector', name: 'inspection' });
  const caller = await authenticate(workspace, token);
  await revokeToken(workspace, operator, id);
  const jobs = {
    packet: [{ conversations: [stream] }],
    provenance: [stream, { format: 'turtle' }],
    question: ['touched', {}, false],
    sparql: [{ query: 'ASK {}' }],
    trail: [{}],
  };
  for (const [name, values] of Object.entries(jobs))
    await expect(background.run(name, caller, ...values), name).rejects.toMatchObject({
      code: 'account-changed',
    });
});

test('a query that a shutdown signal ends is to be sent again, and is not blamed on memory', async () => {
  const checking = new Engine(LIMITS).check('ASK {}');
  fork.mock.results.at(-1).value.kill('SIGTERM');
  await expect(checking).rejects.toMatchObject({ kind: 'unavailable', code: 'query-stopped' });
});

test("the second thread that checks a large ledger's projections finds an edit", async () => {
  const { cli, workspace } = await ledgerOf(20_000);
  await workspace.projections.catchUp();
  await workspace.close();
  new Database(join(cli.data, 'ledger.db')).exec('UPDATE conversations SET messages = 1').close();
  expect(JSON.parse(cli.run('verify', '--json').stdout).findings).toMatchObject([
    { code: 'projection-differs' },
  ]);
});
