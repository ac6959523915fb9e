import { createToken, revokeToken } from '@palimpsest/identity';
import { openWorkspace } from '@palimpsest/operations';
import { verifyPacket } from '@palimpsest/packet';
import { operator } from '@palimpsest/runtime';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchServer } from '../../support/server.js';
import { configuration, contractNamed, eventsOf, storyOf, TURNS } from './story.js';

const EVENTS = '/v1/streams/audit/events';
const noted = (data, more = {}) => ({ type: 'noted', data, ...more });
const KINDS = [
  [EVENTS, noted, 'app.recorded'],
  [
    '/v1/conversations/chat/messages',
    (content) => ({ messages: [{ role: 'user', content }] }),
    'message.appended',
  ],
];

async function setUp(options) {
  const server = await scratchServer(options);
  const app = await server.as('app');
  await app.ok('/v1/conversations', { id: 'chat', configuration });
  return { server, app, story: storyOf(server, app) };
}

test.each(KINDS)(
  '%s: a key gives one event across races and restarts, and refuses other content',
  async (path, bodyOf, type) => {
    const { server, app } = await setUp();
    const key = { 'idempotency-key': 'first' };
    const [first, ...raced] = await Promise.all(
      Array.from({ length: 8 }, () => app.ok(path, bodyOf('a'), key)),
    );
    await server.stop();
    await server.start();
    expect([...raced, await app.ok(path, bodyOf('a'), key)]).toEqual(Array(8).fill(first));
    expect(await app.post(path, bodyOf('b'), key)).toMatchObject({
      status: 409,
      body: { code: 'idempotency-conflict' },
    });
    expect(await eventsOf(server, type)).toHaveLength(1);

    await (await server.as('app')).ok(path, bodyOf('b'), key);
    expect(await eventsOf(server, type)).toHaveLength(2);
  },
);

test.each(KINDS)('%s: of the writers that hold one ETag, one wins', async (path, bodyOf) => {
  const { app } = await setUp();
  const headers = { 'if-match': (await app.post(path, bodyOf('a'))).headers.get('etag') };
  const replies = await Promise.all(Array.from({ length: 8 }, () => app.post(path, bodyOf('b'), headers)));
  expect(replies.map(({ status }) => status).sort()).toEqual([201, ...Array(7).fill(412)]);
});

test("new turns do not move a compaction's ETag, and of 32 racing commits one wins", async () => {
  const { server, app, story } = await setUp();
  await story.approve(await server.person('validation-owner'), contractNamed('intake'));
  const { id, conversation, next } = await story.judged('intake');
  const etag = (await app.get(`/v1/compactions/${id}`)).headers.get('etag');
  const meanwhile = { role: 'user', content: 'One more thing.' };
  await app.ok(`/v1/conversations/${conversation}/messages`, { messages: [meanwhile] });
  expect((await app.get(`/v1/compactions/${id}`)).headers.get('etag')).toBe(etag);

  const replies = await Promise.all(Array.from({ length: 32 }, () => app.post(next.postTo)));
  expect(replies.map(({ status }) => status).sort()).toEqual([201, ...Array(31).fill(409)]);
  const { messages } = await app.ok(`/v1/conversations/${conversation}/branch`);
  expect(messages).toMatchObject([{ content: [{ type: 'compaction' }] }, meanwhile]);
});

test("Claude's retry-after sets the wait before the next attempt", async () => {
  const { story } = await setUp();
  expect((await story.overloaded(undefined, { retryAfter: 90 })).next.retryAfter).toBeGreaterThan(80);
});

test('an abandoned compaction expires without anyone asking', async () => {
  let ahead = 0;
  const { server, story } = await setUp({ clock: () => new Date(Date.now() + ahead) });
  await story.snapshot();
  ahead = 30 * 86_400_000;
  await expect
    .poll(() => eventsOf(server, 'compaction.recovered'), { timeout: 30_000 })
    .toMatchObject([{ outcome: 'expired' }]);
});

test('a good trace context is kept, and a malformed one is ignored', async () => {
  const { server, app } = await setUp();
  const traceparent = `00-${'ab'.repeat(16)}-${'cd'.repeat(8)}-01`;
  await app.ok(EVENTS, noted(1), { traceparent });
  await app.ok(EVENTS, noted(2), { traceparent: 'CASE-1' });
  expect((await eventsOf(server, 'app.recorded')).map(({ trace }) => trace)).toEqual([
    traceparent,
    undefined,
  ]);
});

test.each([
  [
    'another token is issued',
    201,
    (workspace, { username }) =>
      createToken(workspace, operator, { role: 'app', name: 'next', user: username }),
  ],
  ['its token is revoked', 401, (workspace, { id }) => revokeToken(workspace, operator, id)],
])('if %s while a request is under way, it gets %i', async (_name, status, change) => {
  const { server, app } = await setUp();
  const { ledger } = server.workspace;
  vi.spyOn(ledger, 'append').mockImplementationOnce(async (append) => {
    await change(server.workspace, app);
    return ledger.append(append);
  });
  expect((await app.post(EVENTS, noted(1))).status).toBe(status);
  expect(await eventsOf(server, 'app.recorded')).toHaveLength(status === 201 ? 1 : 0);
});

test.each(KINDS)(
  '%s: a token that another process revoked learns nothing more',
  async (path, bodyOf, type) => {
    const server = await scratchServer();
    const other = await openWorkspace(server.folders);
    onTestFinished(() => other.close());
    await (await server.as('app')).ok('/v1/conversations', { id: 'chat', configuration });
    const key = { 'idempotency-key': 'first' };
    const requests = {
      'a new event': (app) => app.post(path, bodyOf('b')),
      'a repeat': (app) => app.post(path, bodyOf('a'), key),
      'its key with other content': (app) => app.post(path, bodyOf('b'), key),
      'a wrong revision': (app) => app.post(path, bodyOf('b'), { 'if-match': '"999"' }),
      'a malformed body': (app) => app.post(path, { unknown: 1 }),
      'an unknown conversation': (app) => app.post('/v1/conversations/none/messages', { messages: TURNS }),
    };
    for (const [name, send] of Object.entries(requests)) {
      const app = await server.as('app');
      await app.ok(path, bodyOf('a'), key);
      await revokeToken(other, operator, app.id);
      expect(await send(app), name).toMatchObject({ status: 401, body: { code: 'invalid-token' } });
    }
    expect(await eventsOf(server, type)).toHaveLength(Object.keys(requests).length);
  },
);

test.each(KINDS)(
  '%s: a token goes on after another process has changed its account',
  async (path, bodyOf, type) => {
    const { server, app } = await setUp();
    const other = await openWorkspace(server.folders);
    onTestFinished(() => other.close());
    const key = { 'idempotency-key': 'first' };
    const first = await app.ok(path, bodyOf('a'), key);
    await createToken(other, operator, { role: 'app', name: 'second', user: app.username });
    expect(await app.ok(path, bodyOf('a'), key)).toEqual(first);
    await createToken(other, operator, { role: 'app', name: 'third', user: app.username });
    await app.ok(path, bodyOf('b'));
    expect(await eventsOf(server, type)).toHaveLength(2);
  },
);

test('writers that name one new case at once all succeed, and register it once', async () => {
  const { server, app } = await setUp();
  await Promise.all(
    ['CASE-1', 'case-1', ' Case-1'].map((name) => app.ok(EVENTS, noted(1, { subjects: [name] }))),
  );
  expect(await eventsOf(server, 'subject.registered')).toHaveLength(1);
});

test("an app's event relies on what it was derived from, which its packet takes in", async () => {
  const { server, app } = await setUp();
  const turn = await app.ok('/v1/conversations/chat/messages', { messages: TURNS });
  const source = await app.ok('/v1/streams/documents/events', noted('source'));
  const derivedFrom = [turn, source.position, 'chat'];
  await app.ok(EVENTS, { type: 'compaction.committed', data: {}, subjects: ['CASE-1'], derivedFrom });
  const { relies } = (await eventsOf(server, 'app.recorded')).at(-1);
  expect(relies).toEqual([turn, source].map(({ stream, revision }) => ({ stream, revision })));
  expect(await eventsOf(server, 'compaction.committed')).toEqual([]);

  const { bytes } = await (await server.as('inspector')).post('/v1/packets', { subject: 'CASE-1' });
  expect(await verifyPacket(bytes, { key: (await app.ok('/v1/key')).key })).toMatchObject({
    trusted: true,
    findings: [],
  });
});

test('it cannot rely on what does not exist, on an account, or on another scope', async () => {
  const { server, app } = await setUp();
  const own = await app.ok(EVENTS, noted(1));
  const foreign = await (await server.as('app', { scope: 'elsewhere' })).ok(EVENTS, noted(1));
  const { stream } = own;
  for (const source of [
    foreign,
    10 ** 9,
    { stream, revision: 1 },
    { stream: app.account, revision: 0 },
    'nothing',
    true,
  ]) {
    const reply = await app.post(EVENTS, noted(2, { derivedFrom: [own, source] }));
    expect(reply).toMatchObject({ status: 400, body: { field: 'derivedFrom[1]' } });
  }
});

test('a list pages by cursor, whatever is added meanwhile', async () => {
  const { app } = await setUp();
  const start = (id) => app.ok('/v1/conversations', { id, configuration });
  for (const id of ['b', 'c', 'd']) await start(id);
  const first = await app.ok('/v1/conversations?limit=2');
  await start('e');
  const second = await app.ok(`/v1/conversations?limit=2&cursor=${first.next}`);
  expect([...first.conversations, ...second.conversations].map(({ name }) => name)).toEqual([
    'd',
    'c',
    'b',
    'chat',
  ]);
  expect(second.next).toBeNull();
});
