import { commitCompaction, configureConversation, openCall, recordExchange } from '@palimpsest/gate';
import { importPaths } from '@palimpsest/ingest';
import { RawJson } from '@palimpsest/json';
import { readCases, readOverview } from '@palimpsest/overview';
import { compareProjections } from '@palimpsest/projections';
import { conversationCost } from '@palimpsest/reporting';
import { operator } from '@palimpsest/runtime';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FAITHFUL, gateFixture, LOSSY, user } from '../../support/gate.js';
import { scene } from '../retention/scene.js';
import { entriesIn, figuresOf, rawEvents, waitsIn } from './recount.js';

const DAY = 86_400;
const model = 'claude-sonnet-5-5';
const overviewOf = (gate, query = {}) => readOverview(gate.workspace, operator, query);

async function call(gate, id, messages, usage, more = {}) {
  const response = { role: 'assistant', content: [{ type: 'text', text: 'Done.' }], usage };
  const exchange = RawJson.of({ request: { model, messages }, status: 200, response });
  await recordExchange(gate.workspace, gate.app, id, { exchange, ...more });
}
const turn = async (gate, id, usage, more) =>
  call(gate, id, [...(await gate.branch(id)), user('Go on.')], usage, more);

/** A commit that is drawn for review at random would join the queue. */
const UNSAMPLED = { policy: { samplePercent: 0 } };

async function expectRecount(gate) {
  const events = await rawEvents(gate.ledger);
  const counted = { entries: entriesIn(events), waits: waitsIn(events) };
  const overview = await overviewOf(gate, { from: '2026-03-08' });
  const now = gate.workspace.clock();
  for (const period of overview.periods) expect(period.figures).toEqual(figuresOf(counted, period, {}, now));
  for (const { key, figures } of overview.groups)
    expect(figures).toEqual(figuresOf(counted, overview, { model: key }, now));
  expect(await compareProjections(gate.ledger)).toEqual([]);
  return overview;
}

test('counts a call as a gap of the day it was sent, until its answer is recorded', async () => {
  const gate = await gateFixture(UNSAMPLED);
  const id = await gate.start();
  const messages = [...(await gate.branch(id)), user('Go on.')];
  for (const callId of ['one', 'two'])
    await openCall(gate.workspace, gate.app, id, { callId, request: RawJson.of({ model, messages }) });
  expect((await overviewOf(gate)).figures.gaps).toBe(2);
  gate.advance(DAY);
  await call(gate, id, messages, undefined, { callId: 'two' });
  expect((await expectRecount(gate)).periods.map(({ figures }) => figures.gaps)).toEqual([0, 1, 0]);
});

test('counts an ungated summary that fails its screen, and a request that leaves the branch', async () => {
  const gate = await gateFixture(UNSAMPLED);
  await call(gate, await gate.start(), [user(`Summary: ${LOSSY}`), user('Go on.')]);
  const id = await gate.start();
  const before = await gate.branch(id);
  await commitCompaction(gate.workspace, gate.app, (await gate.judged(id)).id);
  await call(gate, id, [...(await gate.branch(id)), ...before, user('Go on.')]);
  expect((await expectRecount(gate)).figures).toMatchObject({
    ungated: 1,
    ungatedFailed: 1,
    deviations: 1,
    waiting: 1,
  });
});

test('estimates the saving at the price of the cache, less what filling it again cost', async () => {
  const gate = await gateFixture(UNSAMPLED);
  const id = await gate.start();
  const usage = (read, written) => ({
    input_tokens: 10,
    output_tokens: 0,
    cache_read_input_tokens: read,
    cache_creation_input_tokens: written,
  });
  await turn(gate, id, usage(100_000, 0));
  await commitCompaction(gate.workspace, gate.app, (await gate.judged(id)).id);
  await turn(gate, id, usage(0, 10_000));
  // 100,000 tokens read at $0.10 a million, against 10,000 written at $2.50.
  expect((await overviewOf(gate)).figures.savedUsd).toBe(-0.015);
  await turn(gate, id, usage(10_000, 500));
  expect((await overviewOf(gate)).figures.savedUsd).toBe(-0.006);
});

test('flags a change of model on the day that it is made', { tags: ['slow'] }, async () => {
  const gate = await gateFixture(UNSAMPLED);
  const next = 'a-model-with-no-price';
  for (const name of [model, next]) {
    for (let count = 0; count < 8; count++) {
      const id = await gate.start();
      await configureConversation(gate.workspace, gate.app, id, { configuration: { model: name } });
      await gate.judged(id, { summary: name === model ? FAITHFUL : LOSSY });
    }
  }
  const change = {
    before: { model: { key: model }, firstPassed: 8 },
    after: { model: { key: next }, firstFailed: 8 },
    shift: 'worse',
  };
  expect((await overviewOf(gate)).changes).toMatchObject([change]);
  expect((await overviewOf(gate, { model: next })).changes).toMatchObject([change]);
  expect((await overviewOf(gate, { model: 'another' })).changes).toEqual([]);
  gate.advance(200 * DAY);
  expect((await overviewOf(gate)).changes).toEqual([]);
});

test("keeps an erased conversation's outcomes, and drops its model, its cost and the names of its facts", async () => {
  const gate = await scene({ policy: { signatures: ['reviewer'] } });
  const [kept, erased] = [await gate.start(), await gate.start()];
  for (const id of [kept, erased]) {
    await turn(gate, id, { input_tokens: 1000, output_tokens: 0 });
    await gate.judged(id, { summary: LOSSY, pins: true });
  }
  gate.advance(DAY);
  const before = await expectRecount(gate);
  expect(before.figures).toMatchObject({ turnsUsd: 0.004, waiting: 2, repairs: 2 });
  await gate.erase({ conversations: [erased] });
  const after = await expectRecount(gate);
  expect(after.figures).toMatchObject({ turnsUsd: 0.002, waiting: 1, repairs: 2 });
  expect(after.groups.map(({ name }) => name)).toEqual([model, 'Model not on record']);
  expect(after.lost.map(({ item }) => item)).toEqual(['caseId', 'erased fact']);
  const { entries } = await readCases(gate.workspace, operator, { topic: 'repairs', model: '-' });
  expect(entries).toMatchObject([{ stream: erased, erased: true }]);
});

/** A transcript with one reply a day from 1 March. Each comes in two lines, of which the second has the whole usage. */
function transcript(sessionId, replies) {
  const lines = Array.from({ length: replies }, (_, at) => {
    const line = (uuid, parentUuid, type, message) => ({
      sessionId,
      timestamp: `2026-03-0${at + 1}T10:00:00.000Z`,
      uuid,
      parentUuid,
      type,
      message,
    });
    const reply = (output_tokens) => ({
      id: `msg_${at}`,
      role: 'assistant',
      model,
      usage: { input_tokens: 1_000_000, output_tokens },
      content: [{ type: 'text', text: `Part ${output_tokens}.` }],
    });
    return [
      line(`u${at}`, at ? `b${at - 1}` : null, 'user', { role: 'user', content: 'Go on.' }),
      line(`a${at}`, `u${at}`, 'assistant', reply(1)),
      line(`b${at}`, `a${at}`, 'assistant', reply(100_000)),
    ];
  });
  return lines
    .flat()
    .map((line) => `${JSON.stringify(line)}\n`)
    .join('');
}

test("prices an import on the days it happened, and a resumed session's calls once", async () => {
  const gate = await scene();
  for (const [session, replies] of [
    ['first', 2],
    ['resumed', 3],
  ]) {
    const path = join(gate.ledger.folders.data, '..', `${session}.jsonl`);
    writeFileSync(path, transcript(session, replies));
    await importPaths(gate.workspace, operator, [path], {});
  }
  const costs = async () =>
    (await overviewOf(gate, { from: '2026-03-01', to: '2026-03-04' })).periods.map(
      ({ figures }) => figures.turnsUsd,
    );
  expect(await costs()).toEqual([3, 3, 3, 0]);
  expect((await conversationCost(gate.workspace, operator, {})).total.usd).toBe(9);
  // The resumed session then holds the only record of the first one's calls.
  await gate.erase({ conversations: ['first'] });
  expect(await costs()).toEqual([3, 3, 3, 0]);
  expect(await compareProjections(gate.ledger)).toEqual([]);
});

test.each([
  [{ from: '2026-02-30' }, /from must be a day/],
  [{ from: '2026-03-02', to: '2026-03-01' }, /later than to/],
  [{ from: '2020-01-01', step: 'day' }, /more than 400 days/],
  [{ app: 'a\0b' }, /app must be the key/],
])('refuses %j', async (query, message) => {
  await expect(overviewOf(await gateFixture({ policy: null }), query)).rejects.toThrow(message);
});
