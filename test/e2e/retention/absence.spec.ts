import { commitCompaction, startConversation } from '@palimpsest/gate';
import { recordSession } from '@palimpsest/ingest';
import { askLedger, SparqlService, questionNamed } from '@palimpsest/inspection';
import { RawJson } from '@palimpsest/json';
import { applyKnownErasures, cancelErasure } from '@palimpsest/retention';
import { operator } from '@palimpsest/runtime';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Unpacked } from '../../support/packets.js';
import { packetOf, scene } from './scene.js';

test('erased, withheld and missing content are told apart', async () => {
  const gate = await scene();
  const { workspace, ledger } = gate;
  const [erased, whole, damaged] = [
    await gate.about('A-1'),
    await gate.about('B-1'),
    await gate.about('C-1'),
  ];
  const { position } = await ledger.streamHead(damaged);
  await gate.snapshot(damaged);
  for (const id of [erased, whole]) await commitCompaction(workspace, gate.app, (await gate.judged(id)).id);
  await gate.erase({ conversations: [erased] });
  await ledger.parts.store.eraseBodies([position]);

  async function gapsIn(id, redact) {
    const { bytes } = await packetOf(workspace, { conversations: [id], redact });
    const report = (await Unpacked.from(bytes)).get('data/report.html');
    const body = report.slice(0, report.search(/<h3 id="(withheld|erased)"/));
    return [...new Set(body.match(/(?<=>)(Withheld|Erased)(?=<)/g))];
  }
  expect([await gapsIn(erased, false), await gapsIn(whole, true)]).toEqual([['Erased'], ['Withheld']]);

  await expect(gate.branch(erased)).rejects.toMatchObject({ code: 'content-erased' });
  await expect(gate.branch(damaged)).rejects.toMatchObject({ code: 'body-missing' });
  const answer = async (conversation) =>
    JSON.stringify(await askLedger(workspace, operator, questionNamed('original'), { conversation }));
  expect(await answer(erased)).toContain('(erased)');
  expect(await answer(damaged)).toContain('(missing)');
});

test("an erased conversation's id, and a cancellation, bring no name back", async () => {
  const gate = await scene();
  const input = { id: 'talk', subjects: ['CASE-ZEBRA'], configuration: { model: 'claude-sonnet-5-5' } };
  await startConversation(gate.workspace, gate.app, input);
  const { id } = await gate.propose({ subjects: ['CASE-ZEBRA'] });
  await expect(cancelErasure(gate.workspace, operator, id, { reason: 'Not case-zebra.' })).rejects.toThrow(
    'outlive',
  );
  await gate.erase({ subjects: ['CASE-ZEBRA'] });
  await expect(startConversation(gate.workspace, gate.app, input)).rejects.toMatchObject({
    code: 'content-erased',
  });
  expect(await gate.bodies()).not.toMatch(/zebra/i);
});

test('an erased session is not recorded again, in another scope or as a new thread', async () => {
  const gate = await scene();
  const content = [{ type: 'text', text: 'Quillfeather' }];
  let count = 0;
  const next = () => RawJson.of({ id: `sevt_${++count}`, type: 'user.message', content });
  const record = (more) => recordSession(gate.workspace, operator, 'sesn_1', { events: [next()], ...more });
  await gate.erase({ conversations: [(await record()).stream] });
  const thread = RawJson.of({
    id: 'sthr_2',
    type: 'session_thread',
    session_id: 'sesn_1',
    parent_thread_id: 'sthr_1',
  });
  for (const more of [{}, { scope: 'other' }, { thread }])
    await expect(record(more)).rejects.toMatchObject({ code: 'content-erased' });
  expect(await gate.bodies()).not.toContain('Quillfeather');
});

test('a graph that was built between the tombstone and the deletion is not kept', async () => {
  const gate = await scene();
  await gate.about('CASE-ZEBRA');
  const queries = new SparqlService(gate.workspace);
  onTestFinished(() => queries.close());
  const labels = async () => (await queries.run(operator, { query: 'SELECT ?o { ?s ?p ?o }' })).text;
  vi.spyOn(gate.ledger.parts.store, 'eraseBodies').mockRejectedValueOnce(new Error('killed'));
  await expect(gate.erase({ subjects: ['CASE-ZEBRA'] })).rejects.toThrow('killed');
  expect(await labels()).toContain('CASE-ZEBRA');
  await applyKnownErasures(gate.workspace, { routine: true });
  expect(await labels()).not.toContain('CASE-ZEBRA');
});

test('an export that an erasure overtakes says so, and one that meets a lost body does not', async () => {
  const gate = await scene();
  const [erased, damaged] = [await gate.about('A-1'), await gate.about('B-1')];
  const { position } = await gate.ledger.streamHead(damaged);
  function overtaken(id, by) {
    vi.spyOn(gate.ledger, 'checkpoint').mockImplementationOnce(() =>
      by().then(() => gate.ledger.checkpoint()),
    );
    return packetOf(gate.workspace, { conversations: [id] });
  }
  await expect(overtaken(erased, () => gate.erase({ conversations: [erased] }))).rejects.toMatchObject({
    code: 'content-erased',
    message: expect.stringMatching(/erased meanwhile\. Export again/),
  });
  expect((await packetOf(gate.workspace, { conversations: [erased] })).erased).toBeGreaterThan(0);
  await gate.ledger.parts.store.eraseBodies([position]);
  await expect(packetOf(gate.workspace, { conversations: [damaged] })).rejects.toMatchObject({
    code: 'body-missing',
  });
});
