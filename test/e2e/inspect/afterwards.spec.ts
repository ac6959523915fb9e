import { authenticateSigner } from '@palimpsest/identity';
import { withdrawSignature } from '@palimpsest/review';
import { operator } from '@palimpsest/runtime';
import { expect, test } from 'vitest';
import { appendTo } from '../../support/conversations.js';
import { packetBytes, Unpacked } from '../../support/packets.js';
import { scratchServer } from '../../support/server.js';
import { CORRECTED_CASE, sampleWorld } from '../console/world.js';
import { configuration } from '../http/story.js';

const LITERALS = 'SELECT DISTINCT ?text { ?s ?p ?text FILTER isLiteral(?text) }';

test('once its signature is withdrawn, no answer and no account calls a commit simply validated', async () => {
  const { server, agent, reviewer, conversation, compaction } = await sampleWorld();
  const { workspace } = server;
  const [{ revision }] = (await agent.ok(`/v1/review/compactions/${compaction}`)).signatures;
  const signer = await authenticateSigner(workspace, operator, reviewer);
  await withdrawSignature(workspace, signer, { stream: conversation, revision, reason: 'The wrong case.' });

  for (const name of ['touched', 'attempts']) {
    const { rows } = await agent.ok(`/v1/questions/${name}?subject=${CORRECTED_CASE}`);
    expect(rows.at(-1).cells.detail).toContain('a signature was withdrawn since');
  }
  const packet = await Unpacked.from(await packetBytes(workspace, { conversations: [conversation] }));
  const printed = String(packet.get('data/report.html'));
  expect(printed).toContain('1 summary was used on a signature that has since been withdrawn.');
  expect(printed).toContain('What follows was open or in doubt');
});

test("the words of a review of every scope stay out of one scope's answers and graph; reading them is recorded", async () => {
  const server = await scratchServer();
  await (await server.as('app')).ok('/v1/conversations', { subjects: ['PV-1'], configuration });
  const auditor = await server.person('reviewer', { scope: '*' });
  const { from, to, digest } = await auditor.ok('/v1/review/trail/range?scope=*');
  const { password } = auditor;
  const review = { scope: '*', from, to, digest, conclusion: 'issues-found', password };
  const { reviews } = await auditor.ok('/v1/review/trail/reviews', {
    ...review,
    statement: 'Study B is unblinded.',
  });
  const { stream, revision } = reviews[0].signature;
  await auditor.ok('/v1/withdrawals', { stream, revision, password, reason: 'It was Study C.' });

  const [wide, narrow] = [await server.as('inspector', { scope: '*' }), await server.as('inspector')];
  for (const path of [
    '/v1/questions/reviews',
    '/v1/questions/signings',
    `/sparql?query=${encodeURIComponent(LITERALS)}`,
  ]) {
    expect((await wide.get(path)).text, path).toMatch(/Study [BC]/);
    const { status, text } = await narrow.get(path);
    expect(status).toBe(200);
    expect(text, path).not.toMatch(/Study [BC]|gone/);
  }
  await wide.ok('/v1/review/trail/coverage?scope=*');
  expect((await wide.ok('/v1/review/trail?type=content')).entries[0].text).toBe('Read the trail reviews');
});

test("a kept graph lets go of an app's event once its content is erased", async () => {
  const server = await scratchServer();
  const { ledger } = server.workspace;
  const app = await server.as('app');
  await app.ok('/v1/conversations', { subjects: ['PV-1'], configuration });
  const { position } = await app.ok('/v1/streams/calls/events', {
    type: 'rang.kowalska',
    data: {},
    subjects: ['PV-1'],
  });
  const labels = async () => (await app.post('/sparql?subject=PV-1', { query: LITERALS })).text;
  expect(await labels()).toContain('kowalska');

  for await (const [{ envelope }] of ledger.read({ from: position, to: position + 1 })) {
    const { stream, revision } = envelope;
    await appendTo(ledger, stream, [{ type: 'bodies.erased', meta: { revisions: [[revision, revision]] } }]);
  }
  await ledger.parts.store.eraseBodies([position]);
  const after = await labels();
  expect(after).toContain('PV-1');
  expect(after).not.toContain('kowalska');
});

test('a person who allows an action does so in their own name, not in one that they give', async () => {
  const { server, agent, conversation } = await sampleWorld();
  const actions = `/v1/conversations/${conversation}/actions`;
  await agent.ok(actions, { key: 'k', tool: 'submit_report' });
  const person = await server.person('reviewer', { name: 'Sample Locum' });
  await person.ok(actions, { key: 'k', authorization: { by: 'person', name: 'Sample Reviewer' } });
  expect((await agent.ok(`${actions}?key=k`)).actions[0].authorization.name).toBe('Sample Locum');
});
