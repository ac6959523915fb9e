import { expect, test, vi } from 'vitest';
import { PASSWORD as password, scratchServer } from '../../support/server.js';
import { contractNamed, eventsOf, storyOf } from './story.js';

const codeOf = async (reply) => (await reply).body.code;

async function setUp() {
  const server = await scratchServer();
  const [admin, owner, app] = await Promise.all([
    server.person('admin'),
    server.person('validation-owner'),
    server.as('app'),
  ]);
  const story = storyOf(server, app);
  const stranger = server.client();
  const signIn = async (username, given = password) =>
    server.client((await stranger.ok('/v1/sessions', { username, password: given })).token);
  /** The admin makes an invitation, and whoever holds it sets the password. */
  async function reset(username, chosen) {
    const { secret } = await admin.ok(`/v1/accounts/${username}/invitations`, {});
    await stranger.ok('/v1/invitations/accept', { secret, password: chosen });
    return secret;
  }
  async function confirm(second, username) {
    const [{ request }] = (await admin.ok(`/v1/accounts/${username}`)).pending;
    return second.post(`/v1/accounts/${username}/confirmations`, { request, password });
  }
  async function waiting() {
    await story.approve(owner, contractNamed('intake', { signatures: ['reviewer'] }));
    const { id, review } = await story.judged('intake');
    const decision = { decision: 'approve', reason: 'Checked.', digest: review.digest };
    return (signer, more, headers) =>
      signer.post(`/v1/compactions/${id}/decisions`, { ...decision, ...more }, headers);
  }
  return { server, admin, owner, app, story, stranger, signIn, reset, confirm, waiting };
}

test('an invited reviewer signs once a second person has confirmed the role', async () => {
  const { admin, owner, stranger, signIn, reset, confirm, waiting } = await setUp();
  const approve = await waiting();
  await admin.ok('/v1/accounts', {
    username: 'Łucja',
    name: 'Sample Reviewer 山田',
    grants: [{ role: 'reviewer' }],
  });
  expect(await codeOf(confirm(owner, 'Łucja'))).toBe('no-password');
  const secret = await reset('Łucja', password);
  expect(await codeOf(stranger.post('/v1/invitations/accept', { secret, password }))).toBe(
    'invalid-invitation',
  );

  const reviewer = await signIn('łucja');
  expect(await codeOf(approve(reviewer, { password }))).toBe('role-required');
  expect(await codeOf(confirm(admin, 'Łucja'))).toBe('own-work');
  await confirm(owner, 'Łucja');
  const { body } = await approve(reviewer, { password, zone: 'Asia/Tokyo' });
  expect(body).toMatchObject({
    state: 'validated',
    candidate: {
      signatures: [
        { name: 'Sample Reviewer 山田', role: 'reviewer', method: 'password', zone: 'Asia/Tokyo' },
      ],
    },
  });

  await reviewer.ok('/v1/sessions/end', {});
  expect((await reviewer.get('/v1/me')).status).toBe(401);
});

test('an admin who resets a signer can neither read nor sign as them', async () => {
  const { server, admin, owner, signIn, reset, confirm, waiting } = await setUp();
  const approve = await waiting();
  const reviewer = await server.person('reviewer');
  const session = await signIn(reviewer.username);
  const known = 'a password that the admin knows';
  await reset(reviewer.username, known);
  for (const earlier of [reviewer, session]) expect((await earlier.get('/v1/me')).status).toBe(401);

  const impostor = await signIn(reviewer.username, known);
  expect((await impostor.get('/v1/conversations')).status).toBe(403);
  expect((await approve(impostor, { password: known })).status).toBe(403);
  expect(await codeOf(confirm(admin, reviewer.username))).toBe('own-work');
  await confirm(owner, reviewer.username);
  expect((await approve(impostor, { password: known })).status).toBe(201);
});

test("an admin cannot take a business role, make a person's token, or make a second admin alone", async () => {
  const { admin } = await setUp();
  expect(await codeOf(admin.post(`/v1/accounts/${admin.username}/grants`, { role: 'inspector' }))).toBe(
    'roles-apart',
  );
  const { username: watcher } = await admin.ok('/v1/accounts', {
    username: 'watcher',
    grants: [{ role: 'monitor' }],
  });
  expect(await codeOf(admin.post('/v1/tokens', { role: 'monitor', name: 'mine', user: watcher }))).toBe(
    'own-work',
  );
  expect(await codeOf(admin.post('/v1/tokens', { role: 'admin', name: 'mine' }))).toBe(
    'second-person-required',
  );
  const second = await admin.ok('/v1/accounts', { username: 'second', grants: [{ role: 'admin' }] });
  expect(second).toMatchObject({ grants: [], pending: [{ role: 'admin' }] });
});

test('an admin alone gets no token that reads: an application owner makes it, for a service that the admin added', async () => {
  const { server, admin, app } = await setUp();
  for (const terms of [
    { role: 'app' },
    { role: 'validator' },
    { role: 'inspector' },
    { role: 'app', user: app.username },
  ])
    expect(await codeOf(admin.post('/v1/tokens', { name: 'mine', ...terms }))).toBe('second-person-required');

  const owner = await server.person('application-owner');
  const wanted = { role: 'app', name: 'agent', user: 'agent' };
  expect((await owner.post('/v1/tokens', { ...wanted, user: undefined })).body.field).toBe('user');
  await admin.ok('/v1/accounts', { username: 'agent', kind: 'service', grants: [{ role: 'app' }] });
  const outsider = await server.person('application-owner', { scope: 'elsewhere' });
  expect(await codeOf(outsider.post('/v1/tokens', wanted))).toBe('role-required');
  const { token } = await owner.ok('/v1/tokens', wanted);
  expect((await server.client(token).get('/v1/conversations')).status).toBe(200);
  expect(await codeOf(owner.post(`/v1/tokens/${admin.id}/revoke`, {}))).toBe('role-required');
});

test('an admin cannot read as an inspector whom they invented or reset', async () => {
  const { server, admin, owner, signIn, reset, confirm } = await setUp();
  await admin.ok('/v1/accounts', { username: 'invented', grants: [{ role: 'inspector' }] });
  for (const username of ['invented', (await server.person('inspector')).username]) {
    await reset(username, password);
    const session = await signIn(username);
    expect((await session.get('/v1/conversations')).status).toBe(403);
    await confirm(owner, username);
    expect((await session.get('/v1/conversations')).status).toBe(200);
    const [{ expiresAt }] = (await admin.ok(`/v1/accounts/${username}`)).grants;
    expect((Date.parse(expiresAt) - Date.now()) / 86_400_000).toBeCloseTo(90, 0);
  }
});

test("a person's correction of a fact needs a reason", async () => {
  const { server, app } = await setUp();
  await app.ok('/v1/conversations', { id: 'c', configuration: { model: 'm' } });
  const reviewer = await server.as('reviewer');
  const record = (value, reason) =>
    reviewer.post('/v1/conversations/c/facts', { facts: [{ field: 'dose', value, reason }] });
  expect((await record('5 mg')).status).toBe(201);
  expect((await record('50 mg')).body.field).toBe('facts[0].reason');
  expect((await app.ok('/v1/conversations/c/facts')).facts).toMatchObject([{ value: '5 mg' }]);
  expect((await record('50 mg', 'The letter says so.')).status).toBe(201);
});

test('a username is never used again, in any letter case, even once it is disabled', async () => {
  const { admin } = await setUp();
  await admin.ok('/v1/accounts', { username: 'leaver' });
  await admin.ok('/v1/accounts/leaver/disable', {});
  for (const username of ['leaver', 'LEAVER', ' leaver '])
    expect(await codeOf(admin.post('/v1/accounts', { username }))).toBe('account-exists');
  expect(await codeOf(admin.post('/v1/accounts/leaver/invitations', {}))).toBe('account-disabled');
});

test('a signing that is sent again gets its first result, and its key signs nothing else', async () => {
  const { server, waiting } = await setUp();
  const [approve, reviewer] = [await waiting(), await server.person('reviewer')];
  const key = { 'idempotency-key': 'once' };
  await approve(reviewer, { password }, key);
  const size = await server.workspace.ledger.size();
  expect((await approve(reviewer, { password, code: '000000' }, key)).status).toBe(201);
  expect(await codeOf(approve(reviewer, { password: 'wrong', decision: 'reject' }, key))).toBe(
    'idempotency-conflict',
  );
  expect(await server.workspace.ledger.size()).toBe(size);
});

test('a packet that is asked for again under its key is the same export', async () => {
  const { server, app } = await setUp();
  const start = (id) =>
    app.ok('/v1/conversations', { id, subjects: ['PV-1'], configuration: { model: 'm' } });
  const exported = (more) =>
    app.post('/v1/packets', { subject: 'PV-1', ...more }, { 'idempotency-key': 'once' });
  await start('first');
  const replies = await Promise.all([exported(), exported()]);
  await start('second');
  await app.ok('/v1/conversations/first/messages', { messages: [{ role: 'user', content: 'Later.' }] });
  replies.push(await exported());
  const results = [];
  for (const { bytes } of replies)
    results.push((await app.post('/v1/packets/verify', bytes, { 'content-type': 'application/zip' })).body);
  expect(results).toMatchObject(Array(3).fill({ ok: true, counts: results[0].counts }));
  expect(await eventsOf(server, 'packet.exported')).toHaveLength(1);
  expect(await codeOf(exported({ redact: true }))).toBe('idempotency-conflict');
});

test("a token alone, a wrong password or another's password does not sign, and each failure is recorded", async () => {
  const { server, admin, app, waiting } = await setUp();
  const approve = await waiting();
  const [reviewer, colleague] = await Promise.all([server.person('reviewer'), server.person('reviewer')]);
  const { username } = reviewer;
  expect((await approve(reviewer, {})).body.field).toBe('password');
  expect(await codeOf(approve(reviewer, { password: 'not the password' }))).toBe('wrong-password');
  expect(await codeOf(approve(colleague, { username, password }))).toBe('not-own-account');
  for (const other of [app, admin]) expect((await approve(other, { username, password })).status).toBe(403);
  expect(await eventsOf(server, 'compaction.decided')).toEqual([]);
  expect(await eventsOf(server, 'authentication.failed')).toMatchObject([
    { actor: reviewer.account, outcome: 'wrong-password', meta: { purpose: 'signing' } },
    { actor: colleague.account, outcome: 'not-own-account' },
  ]);
});

test('no password or secret reaches the ledger, not even an idempotency fingerprint', async () => {
  const { server, admin, signIn, reset, waiting } = await setUp();
  const approve = await waiting();
  const reviewer = await server.person('reviewer');
  const appends = vi.spyOn(server.workspace.ledger, 'append');
  const key = { 'idempotency-key': 'once' };
  for (let tries = 0; tries < 2; tries++)
    expect((await approve(reviewer, { password }, key)).status).toBe(201);
  const { token } = await admin.ok('/v1/tokens', { role: 'monitor', name: 'agent' }, key);
  expect(await codeOf(admin.post('/v1/tokens', { role: 'monitor', name: 'agent' }, key))).toBe(
    'secret-shown-once',
  );
  await reviewer.ok('/v1/me/password', { password, newPassword: `new ${password}` }, key);
  await server.client().post('/v1/sessions', { username: password, password });
  const secrets = [
    password,
    token,
    await reset(reviewer.username, password),
    (await signIn(reviewer.username)).token,
  ];

  const appended = JSON.stringify(appends.mock.calls);
  expect(appended).toContain('Checked.');
  for (const secret of secrets) expect(appended).not.toContain(secret);
  expect(await eventsOf(server, 'compaction.decided')).toHaveLength(1);
});

test("a person's reading of content is recorded, and an app's is not", async () => {
  const { server, app, story } = await setUp();
  const path = await story.conversation();
  const inspector = await server.as('inspector');
  const { revision } = await inspector.ok('/v1/me');
  for (const reader of [app, inspector]) await reader.ok(`${path}/branch`);
  expect(await eventsOf(server, 'content.read')).toMatchObject([
    { actor: inspector.account, scope: 'default', meta: { view: 'branch', of: path.split('/').at(-1) } },
  ]);
  expect((await inspector.ok('/v1/me')).revision).toBe(revision);
});

test('an app may use only the contracts of its grant', async () => {
  const { server, owner, story } = await setUp();
  for (const id of ['strict', 'lenient']) await story.approve(owner, contractNamed(id));
  const limited = storyOf(server, await server.as('app', { contracts: ['strict'] }));
  await limited.conversation('strict');
  for (const other of ['lenient', undefined])
    await expect(limited.conversation(other)).rejects.toThrow('403');
});

test('bad tokens and failed sign-ins are limited, and a good token still gets in', async () => {
  const server = await scratchServer();
  const app = await server.as('app');
  const refusedOf = async (count, send) =>
    (await Promise.all(Array.from({ length: count }, send))).filter(({ status }) => status === 429).length;
  expect(await refusedOf(65, () => server.client(`${app.token}x`).get('/v1/me'))).toBe(5);
  expect(
    await refusedOf(25, () => server.client().post('/v1/invitations/accept', { secret: 'none', password })),
  ).toBe(5);
  expect((await server.client().post('/v1/sessions', { username: 'anyone', password })).status).toBe(429);
  expect((await app.get('/v1/me')).status).toBe(200);
});
