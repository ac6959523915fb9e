import { createFirstAdmin, firstCredentials } from '@palimpsest/identity';
import { verifyLedger } from '@palimpsest/operations';
import { describe, expect, it } from 'vitest';
import {
  accessibilityFaults,
  fill,
  follow,
  hasChromium,
  press,
  shows,
  useBrowser,
} from '../../support/browser.js';
import { originOf } from '../../support/passkey.js';
import { PASSWORD } from '../../support/server.js';
import { configuration } from '../http/story.js';
import { closed, consoleServer, sign, submitSignIn } from './world.js';

const PHONE = { width: 375, height: 700 };
const DESK = { width: 1280, height: 800 };

describe.skipIf(!hasChromium)('a first start', () => {
  const open = useBrowser();

  it('leads from the link that serve prints to a connected app, in the browser alone', async () => {
    const server = await consoleServer();
    const { invitation } = await firstCredentials(server.workspace, await createFirstAdmin(server.workspace));
    async function accept(link, username) {
      const page = await open(originOf(server), { viewport: DESK });
      await page.goto(link);
      await fill(page, { 'New password': PASSWORD, 'New password again': PASSWORD });
      await press(page, 'Set password');
      await shows(page, 'Your password is set');
      await submitSignIn(page, { username });
      await shows(page, 'Sign out');
      return page;
    }
    async function look(page, text) {
      await shows(page, text);
      expect(await accessibilityFaults(page)).toEqual([]);
      await page.setViewportSize(PHONE);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width);
      await page.setViewportSize(DESK);
    }

    const admin = await accept(`/invitation#${invitation.secret}`, 'admin');
    await look(admin, 'No one yet');
    const people = [];
    // The form offers the next role that is lacking.
    for (const username of ['approver', 'proposer', 'reviewer']) {
      await press(admin, 'Add a person');
      await fill(admin, { 'Full name': `Sample ${username}`, Username: username });
      await press(admin, 'Add and invite');
      await closed(admin.getByRole('dialog'));
      if (username === 'proposer') await look(admin, 'Waiting for the application owner to accept');
      const notice = admin.getByRole('status').filter({ hasText: `Send this link to Sample ${username}` });
      people.push(await accept(await notice.locator('code').innerText(), username));
    }
    const [approver, proposer, reviewer] = people;
    await look(reviewer, 'No role in force');
    await admin.getByText('Has accepted').nth(2).waitFor();
    await press(admin, 'Confirm the first people…');
    await look(admin, 'Sample reviewer (reviewer): reviewer in');
    await closed(await sign(admin, {}, { Reason: 'Asked each in person.' }));
    await press(admin, 'Add an app');
    await fill(admin, { Name: 'intake-agent' });
    await press(admin, 'Add');
    await shows(admin, 'Added: intake-agent');

    await proposer.goto('/');
    await press(proposer, 'Propose a contract');
    await proposer.getByLabel('Start from').selectOption('pharmacovigilance-intake');
    await fill(proposer, { Reason: 'Our first contract.' });
    await press(proposer, 'Propose');
    await proposer.waitForURL(/contracts\/contract_/);
    await approver.goto('/');
    await follow(approver, 'pharmacovigilance-intake');
    await approver.getByRole('button', { name: /^Approve/ }).click();
    await closed(await sign(approver, {}, { Reason: 'It fits our cases.' }));

    await follow(proposer, 'Set-up');
    await press(proposer, 'Make a token for intake-agent');
    await look(proposer, 'Give the app these settings');
    const settings = await proposer.locator('.copyable code').allInnerTexts();
    const [url, token] = settings.map((line) => line.split('=')[1]);
    expect(url).toBe(originOf(server));
    const conversation = { id: 'first', contract: 'pharmacovigilance-intake', configuration };
    await server.client(token).ok('/v1/conversations', conversation);
    await shows(proposer, 'An app has recorded its first conversation');
    expect(await proposer.getByText('Done', { exact: true }).count()).toBe(5);

    await reviewer.goto('/');
    await shows(reviewer, 'Nothing needs you');
    await admin.goto('/');
    await admin.waitForURL('/users');
    await admin.goto('/trail?type=role.granted');
    await shows(admin, 'Role granted in the first set-up');
    expect((await verifyLedger(server.folders)).findings).toEqual([]);
  }, 180_000);
});
