import { createAccount, invite, sampleLinkSecret } from '@palimpsest/identity';
import { operator } from '@palimpsest/runtime';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { describe, expect, it } from 'vitest';
import { fill, follow, hasChromium, press, shows, useBrowser } from '../../support/browser.js';
import { originOf } from '../../support/passkey.js';
import { PASSWORD } from '../../support/server.js';
import { codeOf, movableClock } from '../signin/browser.js';
import { startProvider } from '../signin/provider.js';
import {
  closed,
  consoleServer,
  judge,
  sampleWorld,
  sign,
  signIn,
  submitSignIn,
  WAITING_CASE,
} from './world.js';

async function freePort() {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address();
  await once(listener.close(), 'close');
  return port;
}

describe.skipIf(!hasChromium)('getting in', () => {
  const open = useBrowser();

  it("by the demo's link, until the session has been idle too long", async () => {
    const clock = movableClock();
    const { server, url, reviewer } = await sampleWorld({ clock, idleMinutes: 5 });
    const page = await open(url);
    await page.goto(`/sign-in#link=${sampleLinkSecret(server.workspace, reviewer.username)}`);
    await shows(page, WAITING_CASE);
    expect(page.url()).toBe(`${url}/queue`);
    expect(await page.evaluate(() => document.cookie + localStorage.length + sessionStorage.length)).toBe(
      '00',
    );

    clock.pass(10 * 60);
    await follow(page, WAITING_CASE);
    await shows(page, 'Your session has ended');
    expect(await page.locator('body').innerText()).not.toContain(WAITING_CASE);
    await submitSignIn(page, reviewer);
    await shows(page, 'Your judgement');
  });

  it('with an authenticator, which signing then asks for too', async () => {
    const clock = movableClock();
    const { url, reviewer, waiting } = await sampleWorld({ clock });
    const page = await signIn(await open(url), reviewer, '/account');
    await press(page, 'Add an authenticator');
    await fill(page, { 'Your password': reviewer.password });
    await press(page, 'Continue');
    const secret = await page.locator('.copyable code').innerText();
    const nextCode = () => {
      clock.pass(30);
      return { 'Code from your authenticator': codeOf(secret, clock()) };
    };
    await fill(page, nextCode());
    await press(page, 'Finish');
    await shows(page, 'Replace your authenticator');

    const later = await open(url);
    await later.goto(`/compactions/${waiting}`);
    await submitSignIn(later, reviewer);
    await fill(later, nextCode());
    await press(later, 'Sign in');
    await judge(later);
    await closed(await sign(later, reviewer, nextCode()));
    await shows(later, 'gave their password and a one-time code');
  });

  it('by single sign-on, with a fresh authentication to sign', async () => {
    const port = await freePort();
    const provider = await startProvider(`http://127.0.0.1:${port}`);
    const { server, url, waiting } = await sampleWorld({
      port,
      ...provider.options,
      oidcName: 'Staff login',
    });
    await createAccount(server.workspace, operator, {
      username: 'federated',
      grants: [{ role: 'reviewer' }],
    });
    const { secret } = await invite(server.workspace, operator, 'federated');
    async function logIn(at) {
      await at.locator('[name=login]').fill('subject-1');
      await at.locator('[name=password]').fill('any');
      await at.locator('[type=submit]').click({ noWaitAfter: true });
    }

    const page = await open(url);
    await page.goto(`/invitation#${secret}`);
    await press(page, 'Use Staff login instead');
    await logIn(page);
    await press(page, 'Continue');
    await press(page, 'Sign out');
    await shows(page, 'Sign in with Staff login');
    await page.goto(`/compactions/${waiting}`);
    await follow(page, 'Sign in with Staff login');
    await judge(page);
    const [popup] = await Promise.all([
      page.context().waitForEvent('page'),
      press(page.getByRole('dialog'), 'Sign'),
    ]);
    await logIn(popup);
    await shows(page, 'signed in again by single sign-on');
  });

  it('after an admin has added the person; and a token works until it is revoked', async () => {
    const server = await consoleServer();
    const page = await signIn(await open(server.url), await server.person('admin'), '/users');
    await press(page, 'Add a person');
    await page.getByLabel('Role').selectOption('inspector');
    await fill(page, {
      'Full name': 'Sample Inspector',
      Username: 'inspector',
      Expires: '30d',
      Reason: 'An inspection.',
    });
    await press(page, 'Add');
    await press(page, 'Invite');
    await fill(page, { Reason: 'First password.' });
    await press(page, 'Make the link');

    const invited = await open(originOf(server));
    await invited.goto(await page.locator('.copyable code').innerText());
    expect(new URL(invited.url()).origin).toBe(originOf(server));
    await shows(invited, 'Welcome, Sample Inspector');
    await fill(invited, { 'New password': PASSWORD, 'New password again': `${PASSWORD}!` });
    await press(invited, 'Set password');
    await shows(invited, 'The two new passwords differ');
    await fill(invited, { 'New password again': PASSWORD });
    await press(invited, 'Set password');
    await shows(invited, 'Your password is set');
    const owner = await server.person('application-owner');
    const [{ request }] = (await owner.ok('/v1/accounts/inspector')).pending;
    await owner.ok('/v1/accounts/inspector/confirmations', { request, password: PASSWORD });
    await submitSignIn(invited, { username: 'inspector' });
    await shows(invited, 'No conversations yet');
    expect(await invited.getByRole('link', { name: /^(Queue|Tokens)/ }).count()).toBe(0);

    await follow(page, 'Tokens');
    await press(page, 'Add a service');
    await page.getByLabel('Role').selectOption('app');
    await fill(page, { Username: 'intake-agent' });
    await press(page, 'Add');
    await closed(page.getByRole('dialog'));
    const owners = await signIn(await open(server.url), owner, '/tokens');
    await press(owners, 'Make a token');
    await owners.getByLabel('Role').selectOption('app');
    await fill(owners, { Name: 'intake-agent', Service: 'intake-agent' });
    await press(owners, 'Make');
    const agent = server.client(await owners.locator('.copyable code').innerText());
    await page.reload();
    expect((await agent.get('/v1/conversations')).status).toBe(200);
    await press(page.getByRole('row', { name: 'intake-agent' }), 'Revoke');
    await fill(page, { Reason: 'No longer used.' });
    await press(page.getByRole('dialog'), 'Revoke');
    await closed(page.getByRole('dialog'));
    expect((await agent.get('/v1/conversations')).status).toBe(401);
  });
});
