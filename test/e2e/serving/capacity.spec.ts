import { once } from 'node:events';
import { expect, test } from 'vitest';
import { scratchServer } from '../../support/server.js';
import { holdUp, metricOf, openRequest, patiently } from './scene.js';

const PATH = '/v1/streams/audit/events';
const eventOf = (bytes) => ({ type: 'noted', data: 'x'.repeat(bytes) });

async function setUp(options) {
  const server = await scratchServer(options);
  const [app, metric] = [await server.as('app'), metricOf(await server.as('monitor'))];
  const holds = (writes, bytes = 0) =>
    expect
      .poll(async () => [await metric('writes_held'), await metric('body_bytes_held')], patiently)
      .toEqual([writes, bytes]);
  return { server, app, metric, holds, ledger: server.workspace.ledger };
}

function expectOverloaded({ status, headers, body }) {
  expect([status, headers.get('retry-after'), body.code]).toEqual([503, '1', 'overloaded']);
}

test('past the bound a write is refused while the store stalls, and nothing of it is recorded', async () => {
  const { server, app, metric, holds, ledger } = await setUp({ maxWrites: 3 });
  const before = await ledger.size();
  const store = holdUp(ledger, 'append');
  const admitted = [1, 2, 3].map(() => app.post(PATH, eventOf(1)));
  await holds(3);

  const again = () => app.post(PATH, eventOf(1), { 'idempotency-key': 'fourth' });
  expectOverloaded(await again());
  expect((await app.get('/v1/key')).status).toBe(200);
  store.resume();
  expect((await Promise.all(admitted)).map(({ status }) => status)).toEqual([201, 201, 201]);
  expect(await ledger.size()).toBe(before + 3);
  expect((await again()).status).toBe(201);
  expect(
    await metric('request_seconds_count{method="POST",route="/v1/streams/:name/events",status="503"}'),
  ).toBe(1);
  expect(server.logged).toEqual([]);
});

test('a write whose sender gave up keeps its place until the store has answered', async () => {
  const { server, app, holds, ledger } = await setUp({ maxWrites: 1 });
  const store = holdUp(ledger, 'append');
  const body = JSON.stringify(eventOf(1));
  const socket = await openRequest(server, app, `POST ${PATH}`, { 'content-length': body.length });
  socket.write(body);
  await expect.poll(store.waiting, patiently).toBe(1);
  await once(socket.destroy(), 'close');
  expectOverloaded(await app.post(PATH, eventOf(1)));
  store.resume();
  await holds(0);
});

test('large bodies share the room for bytes, and do not crowd out small ones', async () => {
  const { server, app, holds } = await setUp({ maxHeldMib: 1 });
  const slow = await openRequest(server, app, `POST ${PATH}`, { 'content-length': 1_040_000 });
  await holds(1, 1_040_000);
  expectOverloaded(await app.post(PATH, eventOf(3_000_000)));
  expect((await app.post(PATH, eventOf(15_000))).status).toBe(201);

  const chunked = await openRequest(server, app, `POST ${PATH}`, { 'transfer-encoding': 'chunked' });
  await new Promise((sent) => chunked.write(`800000\r\n${' '.repeat(0x800000)}\r\n0\r\n\r\n`, sent));
  expect(String(await once(chunked, 'data'))).toMatch(/^HTTP\/1.1 503.*overloaded/s);

  slow.destroy();
  await holds(0);
  expect((await app.post(PATH, eventOf(3_000_000))).status).toBe(201);
});

test('every way in which a request can end gives its room back', async () => {
  const { server, app, holds, ledger } = await setUp();
  const start = (headers) => openRequest(server, app, `POST ${PATH}`, headers);
  const statusOf = async (socket) => String(await once(socket, 'data')).split(' ')[1];
  expect((await app.post(PATH, '{'.padEnd(50_000))).status).toBe(400);
  expect((await app.post(PATH, {})).status).toBe(400);
  expect((await app.post(PATH, 'text', { 'content-type': 'text/plain' })).status).toBe(415);
  expect(await statusOf(await start({ 'content-length': 2 ** 30 }))).toBe('413');

  const [whole, broken] = [
    await start({ 'transfer-encoding': 'chunked' }),
    await start({ 'transfer-encoding': 'chunked' }),
  ];
  const chunk = JSON.stringify(eventOf(0)).padEnd(0x8000);
  whole.write(`8000\r\n${chunk}\r\n0\r\n\r\n`);
  expect(await statusOf(whole)).toBe('201');
  broken.write(`8000\r\n${chunk}\r\n`);
  await holds(1, 0x8000);
  broken.destroy();

  const tokenCheck = holdUp(ledger, 'streamHead');
  // Only a large body waits for its token to be read.
  const early = await openRequest(server, app, `POST ${PATH}`, { 'content-length': 500_000 });
  await expect.poll(tokenCheck.waiting, patiently).toBeGreaterThan(0);
  await once(early.destroy(), 'close');
  await server.client().ok('/healthz');
  tokenCheck.resume();
  await holds(0);
  expect(server.logged).toEqual([]);
});
