/** @module-tag slow */
import { findAccount } from '@palimpsest/identity';
import { restore } from '@palimpsest/operations';
import { describe, expect, it } from 'vitest';
import { scratchCli } from '../../support/cli.js';
import { answered, enrolPasskey, FLAGS, originOf, softPasskey } from '../../support/passkey.js';
import { PASSWORD as password } from '../../support/server.js';
import { serverProcess } from '../../support/server-process.js';
import { contractNamed, eventsOf, TURNS } from '../http/story.js';
import { browserOf, movableClock } from '../signin/browser.js';
import { passkeyWorld, reason } from './world.js';

const codeOf = async (reply) => (await reply).body.code;
const confirm = (by, { account }, request) =>
  by.post(`/v1/accounts/${account}/confirmations`, { request, password });
const remove = (by, { account, passkey }) =>
  by.post(`/v1/accounts/${account}/passkeys/removals`, { passkey: passkey.id });

async function signInBy(server, passkey, changes) {
  const browser = browserOf(server.url);
  const { ticket, options } = await browser.ok('/v1/sign-in/passkey/challenge', {});
  const answer = { ticket, response: passkey.get(options, changes) };
  return { browser, answer, code: await codeOf(browser.post('/v1/sign-in/passkey', answer)) };
}

/** What a browser or a device could say that must not be accepted. */
const UNSOUND = [
  { flags: FLAGS.present },
  { flags: FLAGS.verified },
  { origin: 'http://localhost:1' },
  { rpId: 'elsewhere.example' },
  { challenge: 'AAAA' },
  { type: 'payment.get' },
];

describe('enrolling', () => {
  it('takes the password again, a verified user at this origin, and each challenge once', async () => {
    const { server, reviewer, app } = await passkeyWorld();
    const begin = (by, body) => by.post('/v1/me/passkeys/challenge', body);
    expect((await begin(reviewer, {})).body.field).toBe('password');
    expect(await codeOf(begin(reviewer, { password: 'not the password' }))).toBe('wrong-password');
    expect(await codeOf(begin(app, { password }))).toBe('not-a-person');

    const { ticket, options } = (await begin(reviewer, { password })).body;
    expect(options.authenticatorSelection).toMatchObject({
      userVerification: 'required',
      residentKey: 'required',
    });
    const finish = (changes, by = reviewer) =>
      by.post('/v1/me/passkeys', {
        ticket,
        response: softPasskey(originOf(server)).create(options, changes),
      });
    for (const changes of [...UNSOUND, { format: 'apple' }])
      expect((await finish(changes)).body, JSON.stringify(changes)).toMatchObject({
        status: 400,
        field: 'response',
      });
    expect(await codeOf(finish({}, await server.person('reviewer')))).toBe('enrolment-lapsed');
    expect([(await finish()).status, await codeOf(finish())]).toEqual([201, 'enrolment-lapsed']);
  });

  it('gives no power until a second person confirms, for a replacement too', async () => {
    const w = await passkeyWorld();
    const { server, owner } = w;
    const second = await server.person('application-owner');
    for (const round of ['first', 'replacement']) {
      const passkey = await enrolPasskey(server, owner);
      expect((await second.ok(`/v1/accounts/${owner.account}`)).pending, round).toMatchObject([
        { kind: 'passkey', request: passkey.id, fingerprint: passkey.fingerprint },
      ]);
      expect((await signInBy(server, passkey)).code).toBe('invalid-assertion');
      expect(await codeOf(confirm(owner, owner, passkey.id))).toBe('own-work');
      expect(await codeOf(confirm(w.reviewer, owner, passkey.id))).toBe('role-required');
      expect((await confirm(second, owner, passkey.id)).status).toBe(201);
      expect((await signInBy(server, passkey)).code).toBeUndefined();
    }
    expect((await w.verify()).findings).toEqual([]);
  });

  it('is not confirmed by the admin who could have accepted the invitation', async () => {
    const { server } = await passkeyWorld();
    const [admin, anyone] = [await server.person('admin'), server.client()];
    const { id: account } = await admin.ok('/v1/accounts', {
      username: 'new',
      grants: [{ role: 'reviewer' }],
    });
    await anyone.ok('/v1/invitations/accept', {
      secret: (await admin.ok('/v1/accounts/new/invitations', {})).secret,
      password,
    });
    const person = server.client((await anyone.ok('/v1/sessions', { username: 'new', password })).token);
    expect(await codeOf(confirm(admin, { account }, (await enrolPasskey(server, person)).id))).toBe(
      'own-work',
    );
  });

  it('says what to do where the public URL is an IP address', async () => {
    const { reviewer } = await passkeyWorld({ publicUrl: 'https://192.0.2.1' });
    expect(await codeOf(reviewer.post('/v1/me/passkeys/challenge', { password }))).toBe('wrong-origin');
  });
});

describe('signing in', () => {
  it('takes a sound answer once and in time, and lasts while the passkey does', async () => {
    const clock = movableClock();
    const w = await passkeyWorld({ clock });
    const signer = await w.enrol();
    for (const changes of [...UNSOUND, { crossOrigin: true }])
      expect((await signInBy(w.server, signer.passkey, changes)).code, JSON.stringify(changes)).toBe(
        'invalid-assertion',
      );
    const { browser, answer } = await signInBy(w.server, signer.passkey);
    expect((await browser.ok('/v1/me')).id).toBe(signer.account);
    const other = browserOf(w.server.url);
    expect(await codeOf(other.post('/v1/sign-in/passkey', answer))).toBe('invalid-assertion');
    const { ticket, options } = await other.ok('/v1/sign-in/passkey/challenge', {});
    clock.pass(301);
    const late = { ticket, response: signer.passkey.get(options) };
    expect(await codeOf(other.post('/v1/sign-in/passkey', late))).toBe('invalid-assertion');

    expect(await codeOf(remove(w.owner, signer))).toBe('role-required');
    expect((await remove(await w.server.person('admin'), signer)).status).toBe(201);
    expect(await codeOf(browser.get('/v1/me'))).toBe('invalid-token');
    expect((await signInBy(w.server, signer.passkey)).code).toBe('invalid-assertion');
  });
});

describe('signing', () => {
  it('records only the event that the passkey was asked about, once', async () => {
    const w = await passkeyWorld();
    const [signer, compaction, another] = [await w.enrol(), await w.waiting(), await w.waiting()];
    const [path, body] = compaction.request;
    const ask = (changes) => answered(signer, signer.passkey, path, body, changes);
    expect(await codeOf(signer.post(path, { ...body, password }))).toBe('passkey-required');
    for (const changes of UNSOUND)
      expect(await codeOf(signer.post(path, await ask(changes)))).toBe('invalid-assertion');
    for (const change of [{ decision: 'reject' }, { reason: 'Other words.' }, { zone: 'Asia/Tokyo' }])
      expect(await codeOf(signer.post(path, { ...(await ask()), ...change }))).toBe('record-changed');
    const [elsewhere, itsBody] = another.request;
    expect(await codeOf(signer.post(elsewhere, { ...itsBody, passkey: (await ask()).passkey }))).toBe(
      'record-changed',
    );
    const colleague = await w.enrol(await w.server.person('reviewer'));
    expect(await codeOf(colleague.post(path, await ask()))).toBe('invalid-assertion');
    expect(await eventsOf(w.server, 'compaction.decided')).toEqual([]);

    // Being asked for the passkey is no failed signing, of which an account may have 20 a minute.
    for (let asked = 0; asked < 21; asked++) expect((await signer.post(path, body)).status).toBe(428);

    // The conversation may go on while the person finds their key.
    const signed = await ask();
    await w.app.ok(`/v1/conversations/${compaction.conversation}/messages`, { messages: [TURNS[0]] });
    const send = (headers) => signer.post(path, signed, headers);
    const keyed = { 'idempotency-key': 'once' };
    expect([(await send(keyed)).status, (await send(keyed)).status]).toEqual([201, 201]);
    expect(await codeOf(send())).toBe('invalid-assertion');
    expect(await eventsOf(w.server, 'compaction.decided')).toHaveLength(1);
    expect((await w.verify({ passkeys: [signer.passkey.fingerprint] })).findings).toEqual([]);
  });

  it('does not go back to a password when the last passkey is removed', async () => {
    const w = await passkeyWorld();
    const [signer, { request }] = [await w.enrol(), await w.waiting()];
    const begun = await answered(signer, signer.passkey, ...request);
    await remove(signer, signer);
    const [path, body] = request;
    const codes = [begun, body, { ...body, password }].map((each) => codeOf(signer.post(path, each)));
    expect(await Promise.all(codes)).toEqual(['invalid-assertion', 'no-passkey', 'passkey-required']);
  });

  it('never lets a request without credentials confirm anything', async () => {
    const w = await passkeyWorld();
    const owner = await w.enrol(w.owner, await w.server.person('admin'));
    const { id: request } = await enrolPasskey(w.server, w.reviewer);
    const { body } = await owner.post(`/v1/accounts/${w.reviewer.account}/confirmations`, { request });
    expect(body).toMatchObject({ status: 400, field: 'password' });
  });

  it('under a contract that requires passkeys, takes one from its first approval to its last', async () => {
    const w = await passkeyWorld();
    const { story, owner, reviewer, server } = w;
    const version = (requirePasskeys) =>
      contractNamed('keyed', { signatures: ['reviewer'], requirePasskeys });
    await expect(story.approve(owner, version(true))).rejects.toThrow('passkey-required');
    const keyed = await w.enrol(await server.person('validation-owner'));
    const { stream, revision } = await story.approve(keyed, version(true));
    const [path, body] = (await w.waiting('keyed')).request;
    expect(await codeOf(reviewer.post(path, { ...body, password }))).toBe('passkey-required');
    await (await w.enrol()).ok(path, { ...body, password });

    await owner.ok('/v1/withdrawals', { stream, revision, reason, password });
    await expect(story.approve(owner, version(false))).rejects.toThrow('passkey-required');
    await story.approve(keyed, version(false));
    await story.approve(owner, contractNamed('keyed', { maxAttempts: 2 }));
    expect((await w.verify()).findings).toEqual([]);
  });
});

describe('a restore', () => {
  it('brings back no removed passkey, withdrawn signature or signing by password', async () => {
    const w = await passkeyWorld();
    const [signer, later] = [await w.enrol(), await w.server.person('reviewer')];
    const [path, body] = (await w.waiting()).request;
    await signer.ok(path, { ...body, password });
    const backup = await w.backUp();
    const [{ stream, revision }] = await eventsOf(w.server, 'compaction.decided');
    await signer.ok('/v1/withdrawals', { stream, revision, reason, password });
    await remove(signer, signer);
    await w.enrol(later);

    await w.disaster(() => restore(backup, w.folders, {}));
    expect((await signInBy(w.server, signer.passkey)).code).toBe('invalid-assertion');
    expect((await findAccount(w.server.workspace, later.account)).state.password).toBeUndefined();
    const { findings, signatures } = await w.verify({ key: w.key });
    expect(findings).toEqual([]);
    expect(signatures.slice(1).map(({ meaning, passkey }) => [meaning, passkey?.fingerprint])).toEqual([
      ['approval', signer.passkey.fingerprint],
      ['withdrawal', undefined],
    ]);
  });
});

it('the built program enrols a passkey, confirms and removes it by its fingerprint, and signs for no one who has one', async () => {
  const w = await passkeyWorld();
  const { id } = await w.waiting();
  await w.server.stop();
  const cli = scratchCli();
  const { data, keys, store } = w.folders;
  Object.assign(
    cli.env,
    { PALIMPSEST_DATA: data, PALIMPSEST_KEYS: keys },
    store && { PALIMPSEST_STORE: store },
  );
  const { username, token } = w.reviewer;
  const built = await serverProcess(cli).start();
  const passkey = await enrolPasskey(built, built.client(token));
  const { fingerprint } = passkey;
  const users = (command, ...rest) => cli.run('users', command, username, ...rest);
  const listed = () => cli.json('users', 'passkeys', username).passkeys;

  expect(users('confirm').stderr).toContain('give it with --passkey');
  expect(users('confirm', '--passkey', '0'.repeat(64)).stderr).toContain(
    'has no passkey with the fingerprint',
  );
  expect(listed()).toMatchObject([{ fingerprint, waiting: true }]);
  expect(users('confirm', '--passkey', fingerprint).stdout).toContain('signs by passkey');
  expect((await signInBy(built, passkey)).code).toBeUndefined();
  const signing = cli.run('review', 'approve', id, '--user', username, '--reason', reason, '--digest', 'any');
  expect(signing.stderr).toContain('signs in the console');
  users('remove-passkey', '--passkey', fingerprint);
  expect(listed()).toEqual([]);
  await built.kill('SIGTERM');
  await w.server.start();
});
