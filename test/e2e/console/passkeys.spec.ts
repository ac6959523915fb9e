import { findAccount } from '@palimpsest/identity';
import { verifyPacket } from '@palimpsest/packet';
import { describe, expect, it } from 'vitest';
import { accessibilityFaults, fill, hasChromium, press, shows, useBrowser } from '../../support/browser.js';
import { packetBytes } from '../../support/packets.js';
import { originOf } from '../../support/passkey.js';
import { forgerOf } from '../passkeys/forger.js';
import { faultsOf, picture } from './faults.js';
import { closed, consoleServer, judge, sampleWorld, sign, signIn, WAITING_CASE } from './world.js';

/** Gives the page a device with a passkey store. It returns a switch for whether the device recognises its user. */
async function addDevice(page) {
  const session = await page.context().newCDPSession(page);
  await session.send('WebAuthn.enable');
  const { authenticatorId } = await session.send('WebAuthn.addVirtualAuthenticator', {
    options: {
      protocol: 'ctap2',
      transport: 'internal',
      hasResidentKey: true,
      hasUserVerification: true,
      isUserVerified: true,
    },
  });
  return (isUserVerified) => session.send('WebAuthn.setUserVerified', { authenticatorId, isUserVerified });
}

async function expectAccessible(page, name) {
  await picture(page, name);
  expect(await accessibilityFaults(page)).toEqual([]);
}

describe.skipIf(!hasChromium)("with Chromium's virtual authenticator", () => {
  const open = useBrowser();

  it('a person enrols a passkey, signs in and signs, and the packet shows that it was they', async () => {
    const { server, reviewer, waiting } = await sampleWorld();
    const url = originOf(server);
    const page = await open(url);
    const recognises = await addDevice(page);
    await signIn(page, reviewer, '/account');
    await press(page, 'Add a passkey');
    await fill(page, { Name: 'Work laptop', 'Your password': reviewer.password });
    await expectAccessible(page, 'add-passkey');
    await press(page, 'Continue');
    const fingerprint = await page.locator('.fingerprint').innerText();
    expect(await faultsOf(page, '/account', 'Waits for a second person')).toEqual([]);

    const admin = await signIn(await open(url), await server.person('admin'));
    expect(await faultsOf(admin, `/users/${reviewer.username}`, 'A new passkey waits')).toEqual([]);
    await press(admin, 'Confirm…');
    await shows(admin.getByRole('dialog'), fingerprint);
    await expectAccessible(admin, 'confirm-passkey');
    await closed(await sign(admin, {}, { Reason: 'Compared by telephone.' }));
    await shows(admin, 'In force');

    await press(page, 'Sign out');
    await shows(page, 'Sign in with a passkey');
    await page.goto(`/compactions/${waiting}`);
    await shows(page, 'Sign in with a passkey');
    await expectAccessible(page, 'sign-in-by-passkey');
    await press(page, 'Sign in with a passkey');
    await judge(page);
    const dialog = page.getByRole('dialog');
    await recognises(false);
    await press(dialog, 'Sign');
    await shows(dialog, 'No passkey answered');
    await expectAccessible(page, 'sign-by-passkey');
    await recognises(true);
    await press(dialog, 'Sign');
    await closed(dialog);
    const whose = `The signer's own signature, by the passkey ${fingerprint}`;
    expect(await faultsOf(page, `/compactions/${waiting}`, whose)).toEqual([]);

    const exported = () => packetBytes(server.workspace, { subject: WAITING_CASE });
    const buffer = await exported();
    await page.goto('/verify');
    await fill(page, { "Signers' fingerprints": fingerprint });
    await page
      .locator('input[type=file]')
      .setInputFiles({ name: 'case.zip', mimeType: 'application/zip', buffer });
    await shows(page, 'You gave this fingerprint.');
    await expectAccessible(page, 'verify-by-passkey');

    // The operator now adds a key of their own, and approves the summary with it.
    const { stream: signer } = await findAccount(server.workspace, reviewer.username);
    const forger = forgerOf(server);
    await forger.approve(waiting, {
      signer,
      name: 'Sample Reviewer',
      passkey: await forger.plantKey(signer),
    });
    const [forged, key] = [await exported(), server.workspace.ledger.verifierKey];
    expect((await verifyPacket(forged, { key })).findings).toEqual([]);
    expect((await verifyPacket(forged, { key, passkeys: [fingerprint] })).findings).toMatchObject([
      {
        code: 'passkey-untrusted',
        message: expect.stringContaining('the approval in the name of Sample Reviewer'),
      },
    ]);
  });

  it('the console at an IP address leads to where passkeys work', async () => {
    const server = await consoleServer();
    const page = await signIn(await open(server.url), await server.person('reviewer'), '/account');
    const link = page.getByRole('link', { name: originOf(server) });
    expect(await link.getAttribute('href')).toBe(`${originOf(server)}/account`);
    expect(await page.getByRole('button', { name: 'Add a passkey' }).count()).toBe(0);
  });
});
