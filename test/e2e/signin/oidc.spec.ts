import { createAccount, invite } from '@palimpsest/identity';
import { verifyLedger } from '@palimpsest/operations';
import { operator } from '@palimpsest/runtime';
import { expect, test } from 'vitest';
import { scratchCli } from '../../support/cli.js';
import { answered, softPasskey } from '../../support/passkey.js';
import { PASSWORD as password } from '../../support/server.js';
import { contractNamed, eventsOf } from '../http/story.js';
import { browserOf } from './browser.js';
import { personAt, startProvider } from './provider.js';
import { outcomeOf, twoServers } from './scene.js';

/** The balancer's address. Nothing is sent to it: each flow begins on one server and ends on the other. */
const PUBLIC_URL = 'https://ledger.example.org';

async function linked() {
  const provider = await startProvider(PUBLIC_URL);
  const scene = await twoServers(provider.options);
  const { server, other } = scene;
  const back = async (browser, path) => (await browser.visit(other.url + path)).location;
  const start = async (browser) => (await browser.visit(`${server.url}/v1/sign-in/oidc`)).location;
  const signIn = async (browser, who) => back(browser, await who.authorize(await start(browser)));
  async function link(browser, who, secret) {
    const { url } = await browser.ok('/v1/invitations/oidc', { secret });
    return back(browser, await who.authorize(url));
  }
  const [browser, person] = [browserOf(server.url), personAt('subject-1')];
  async function reauthenticate({ path, body }, who = person, alter = (url) => url) {
    const { url } = await browser.ok('/v1/me/reauthentications', { path, body });
    return back(browser, await who.authorize(alter(url)));
  }
  const proofFor = async (signing) => (await reauthenticate(signing)).replace('/sign-in#proof=', '');

  await createAccount(server.workspace, operator, {
    username: 'owner',
    grants: [{ role: 'validation-owner' }],
  });
  const { secret } = await invite(server.workspace, operator, 'owner');
  expect(await link(browser, person, secret)).toBe('/');
  return { ...scene, provider, browser, person, secret, back, start, signIn, link, reauthenticate, proofFor };
}

test('an invitation links one identity, which then signs in; a stranger gets no account', async () => {
  const { server, person, secret, signIn, link, start } = await linked();
  const [browser, stranger] = [browserOf(server.url), browserOf(server.url)];
  expect([...new URL(await start(browser)).searchParams.keys()]).toEqual(
    expect.arrayContaining(['code_challenge', 'state', 'nonce']),
  );
  expect(await signIn(browser, person)).toBe('/');
  expect(await browser.ok('/v1/me')).toMatchObject({ username: 'owner', signsWith: 'oidc', pending: [] });
  expect(person.logins).toBe(1);

  const accounts = await eventsOf(server, 'account.created');
  expect(await signIn(stranger, personAt('owner'))).toBe('/sign-in?error=not-linked');
  expect(stranger.jar.size).toBe(0);
  await expect(link(stranger, personAt('subject-2'), secret)).rejects.toThrow('invalid-invitation');
  expect(await eventsOf(server, 'account.created')).toEqual(accounts);
  expect(await eventsOf(server, 'authentication.failed')).toMatchObject([{ outcome: 'not-linked' }]);

  await createAccount(server.workspace, operator, { username: 'second' });
  const second = await invite(server.workspace, operator, 'second');
  expect(await link(stranger, person, second.secret)).toBe('/sign-in?error=identity-taken');
});

test('someone with single sign-on enrols a passkey, after which the provider can no longer sign for them', async () => {
  const { server, browser, proofFor } = await linked();
  const begin = { path: '/v1/me/passkeys/challenge', body: {} };
  const { ticket, options } = await browser.ok(begin.path, { proof: await proofFor(begin) });
  const passkey = softPasskey(PUBLIC_URL);
  const { revision: request } = await browser.ok('/v1/me/passkeys', {
    ticket,
    response: passkey.create(options),
  });
  await (await server.person('admin')).ok('/v1/accounts/owner/confirmations', { request, password });

  const { id, digest } = await (await server.as('app')).ok('/v1/contracts', contractNamed('keyed'));
  const [path, body] = [`/v1/contracts/${id}/approvals`, { digest }];
  const byProvider = await browser.post(path, { ...body, proof: await proofFor({ path, body }) });
  expect(byProvider.body.code).toBe('passkey-required');
  await browser.ok(path, await answered(browser, passkey, path, body));
  const { signatures } = await verifyLedger(server.folders, { passkeys: [passkey.fingerprint] });
  expect(signatures.at(-1)).toMatchObject({ type: 'contract.approved', trusted: true });
});

test('a callback counts once, in the browser that began it, with its state and nonce, and in time', async () => {
  const { server, clock, person, back, start } = await linked();
  const failed = '/sign-in?error=oidc-failed';
  const browser = browserOf(server.url);
  const callback = await person.authorize(await start(browser));
  const copy = browserOf(server.url, new Map(browser.jar));
  expect(await back(browserOf(server.url), callback)).toBe(failed);
  expect([await back(browser, callback), await back(copy, callback)]).toEqual(['/', failed]);

  for (const name of ['state', 'nonce', 'code_challenge']) {
    const url = new URL(await start(copy));
    url.searchParams.set(name, 'x'.repeat(43));
    expect(await back(copy, await person.authorize(url))).toBe(failed);
  }
  const late = await person.authorize(await start(copy));
  clock.pass(11 * 60);
  expect([await back(copy, late), copy.jar.size]).toEqual([failed, 0]);
});

test('each signing takes a fresh login, which is good for that request alone, and once', async () => {
  const { server, other, browser, person, proposal, proofFor } = await linked();
  const [one, two] = [await proposal(), await proposal()];
  const sign = ({ path, body }, more, url = server.url) =>
    outcomeOf(browser.at(url).post(path, { ...body, ...more }));
  expect((await browser.post(one.path, one.body)).body).toMatchObject({ status: 400, field: 'proof' });
  expect(await sign(one, { password })).toBe('single-sign-on');

  const proof = await proofFor(one);
  expect(person.logins).toBe(2);
  expect(await sign(two, { proof })).toBe('invalid-proof');
  expect(await sign(one, { proof, reason: 'Other words.' })).toBe('invalid-proof');
  const colleague = await server.person('validation-owner');
  expect(await outcomeOf(colleague.post(one.path, { ...one.body, proof }))).toBe('invalid-proof');
  const twice = [server.url, other.url].map((url) => sign(one, { proof, zone: 'Asia/Tokyo' }, url));
  expect((await Promise.all(twice)).sort()).toEqual([201, 'invalid-proof']);

  expect(await sign(two, { proof: await proofFor(two) })).toBe(201);
  expect(person.logins).toBe(3);
  const methods = (await eventsOf(server, 'contract.approved')).map(({ meta }) => meta.signature.method);
  expect(methods).toEqual(['oidc', 'oidc']);
  expect(await verifyLedger(server.folders)).toMatchObject({ findings: [] });
});

test("someone else's login, an old login and an old proof do not sign", async () => {
  const { browser, person, clock, proposal, reauthenticate, proofFor } = await linked();
  const signing = await proposal();
  expect(await reauthenticate(signing, personAt('subject-2'))).toBe('/sign-in?error=not-own-account');
  const proof = await proofFor(signing);
  clock.pass(3 * 60);
  expect(await outcomeOf(browser.post(signing.path, { ...signing.body, proof }))).toBe('invalid-proof');
  // As a provider would answer that ignores the request to log in again.
  const lenient = (url) => url.replace('&prompt=login', '').replace('&max_age=1', '&max_age=3600');
  expect(await reauthenticate(signing, person, lenient)).toBe('/sign-in?error=stale-authentication');
});

test('a provider that acts only on a max_age above 0 can sign, and a missing auth_time is named', async () => {
  const { person, proposal, reauthenticate } = await linked();
  const signing = await proposal();
  const ignoringZero = (url) => url.replace('&prompt=login', '').replace('&max_age=0', '');
  expect(await reauthenticate(signing, personAt('subject-1'), ignoringZero)).toMatch(/^\/sign-in#proof=/);
  const withoutClaim = (url) => url.replace(/&(prompt|max_age)=\w+/g, '');
  expect(await reauthenticate(signing, person, withoutClaim)).toBe('/sign-in?error=no-auth-time');
});

test("an admin who links their own identity to a signer cannot sign, then or after the holder's return", async () => {
  const { server, browser, person, link, signIn, proposal } = await linked();
  const [admin, second] = [await server.person('admin'), await server.person('workflow-owner')];
  const invitation = async () => (await admin.ok('/v1/accounts/owner/invitations', {})).secret;
  const [desk, intruder] = [browserOf(server.url), personAt('the-admin')];
  expect(await link(desk, intruder, await invitation())).toBe('/');
  expect(await desk.ok('/v1/me')).toMatchObject({ carries: [], pending: [{ kind: 'reset' }] });
  expect(await outcomeOf(browser.get('/v1/me'))).toBe('invalid-token');
  expect(await signIn(browser, person)).toBe('/sign-in?error=not-linked');

  await server.client().ok('/v1/invitations/accept', { secret: await invitation(), password });
  const [{ request }] = (await admin.ok('/v1/accounts/owner')).pending;
  const confirm = (who) => outcomeOf(who.post('/v1/accounts/owner/confirmations', { request, password }));
  expect([await confirm(admin), await confirm(second)]).toEqual(['own-work', 201]);
  expect(await outcomeOf(desk.get('/v1/me'))).toBe('invalid-token');
  expect(await signIn(desk, intruder)).toBe('/sign-in?error=not-linked');
  const { path, body } = await proposal();
  await browser.ok('/v1/sign-in', { username: 'owner', password });
  await browser.ok(path, { ...body, password });
});

test('guessed passwords do not lock out someone who has none, and a disabled account stays out', async () => {
  const { server, person, signIn } = await linked();
  const browser = browserOf(server.url);
  for (let guess = 0; guess < 6; guess++)
    expect(await outcomeOf(browser.post('/v1/sign-in', { username: 'owner', password }))).toBe(
      'sign-in-failed',
    );
  expect(await signIn(browser, person)).toBe('/');
  await (await server.as('admin')).ok('/v1/accounts/owner/disable', {});
  expect(await signIn(browser, person)).toBe('/sign-in?error=not-linked');
});

test('a provider that is down, or half configured, is named as the cause', async () => {
  const { options, stop } = await startProvider(PUBLIC_URL);
  stop();
  const { server } = await twoServers(options);
  const { location } = await browserOf('').visit(`${server.url}/v1/sign-in/oidc`);
  expect(location).toBe('/sign-in?error=provider-unavailable');
  expect(server.logged).toMatchObject([{ event: 'oidc-failed', code: 'provider-unavailable' }]);

  const half = ['--oidc-issuer', options.oidcIssuer, '--oidc-client-id', 'palimpsest'];
  expect(scratchCli().run('serve', '--port', '0', ...half)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--public-url'),
  });
});
