import { readCompaction, recordAttempt } from '@palimpsest/gate';
import { authenticate, createAccount, setPassword } from '@palimpsest/identity';
import { operator } from '@palimpsest/runtime';
import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { FAITHFUL_SUMMARY } from '../../../libs/jobs/src/sample/case.js';
import { answerProbes, scriptedSummary } from '../../support/scripted.js';
import { fill, follow, hasChromium, press, shows, useBrowser } from '../../support/browser.js';
import { PASSWORD } from '../../support/server.js';
import {
  closed,
  consoleServer,
  CONTRACT_FILE,
  judge,
  sampleWorld,
  sign,
  signIn,
  submitSignIn,
  WAITING_CASE,
} from './world.js';

describe.skipIf(!hasChromium)('what the console refuses', () => {
  const open = useBrowser();
  const signaturesOn = async ({ agent, waiting }) =>
    (await agent.ok(`/v1/compactions/${waiting}`)).candidate.signatures;

  it('a wrong password, at the door and at signing, and keeps what was typed', async () => {
    const world = await sampleWorld();
    const page = await open(world.url);
    await page.goto(`/compactions/${world.waiting}`);
    await submitSignIn(page, { ...world.reviewer, password: 'not the password' });
    await shows(page.getByRole('alert'), /password/);
    await submitSignIn(page, { ...world.reviewer, username: ` ${world.reviewer.username} ` });

    await judge(page);
    const dialog = await sign(page, { password: 'not the password' });
    await shows(dialog.getByRole('alert'), /password/);
    expect(await dialog.getByLabel('Your password').inputValue()).toBe('');
    expect(await signaturesOn(world)).toEqual([]);
    await closed(await sign(page, world.reviewer));
    expect(await signaturesOn(world)).toHaveLength(1);
  });

  it('a record that changed while it was read, and shows the change; a new turn is no change', async () => {
    const world = await sampleWorld();
    const { agent, waiting, reviewer } = world;
    const { conversation } = await agent.ok(`/v1/compactions/${waiting}`);
    const page = await signIn(await open(world.url), reviewer, `/compactions/${waiting}`);
    await judge(page);
    await agent.ok(`/v1/conversations/${conversation}/messages`, {
      messages: [{ role: 'user', content: 'Any news?' }],
    });
    await closed(await sign(page, reviewer));

    await press(page, 'Approve…');
    const { facts } = await agent.ok(`/v1/conversations/${conversation}/facts`);
    const { field, subject, message } = facts.find((fact) => fact.field === 'causality');
    await agent.ok(`/v1/conversations/${conversation}/facts`, {
      field,
      subject,
      message,
      value: 'unrelated',
      reason: 'Reassessed.',
    });
    const dialog = await sign(page, reviewer, { Reason: 'Every fact survived.' });
    await shows(dialog, 'This record changed while you were reading it');
    await shows(dialog, 'Causality assessment was “possibly related”, and is now “unrelated”');
    await dialog.getByRole('alert').nth(1).waitFor();
    expect((await signaturesOn(world)).map(({ meaning }) => meaning)).not.toContain('approval');

    await press(dialog, 'Show the current record');
    await closed(dialog);
    await shows(page.getByRole('table', { name: 'Facts' }), 'unrelated');
    await shows(page, 'Being checked');
    expect(await page.getByRole('button', { name: 'Approve…' }).count()).toBe(0);
  });

  it("approving one's own work; a colleague sees the differences and approves", async () => {
    const server = await consoleServer();
    const [author, colleague] = [
      await server.person('validation-owner'),
      await server.person('validation-owner'),
    ];
    const first = readFileSync(CONTRACT_FILE, 'utf8');
    await author.ok('/v1/contracts', { contract: first, reason: 'First version.' });
    const page = await signIn(await open(server.url), author, '/contracts');
    await follow(page, 'Pharmacovigilance case intake');
    await press(page, 'Propose a new version');
    const second = `${first.replace('risk: high', 'risk: medium')}# café\n`;
    const choose = (buffer) =>
      page.getByLabel('Contract file').setInputFiles({ name: 'intake.yaml', mimeType: 'text/yaml', buffer });
    await fill(page, { Reason: 'A lower risk.' });
    await choose(Buffer.from(second, 'latin1'));
    await press(page, 'Propose');
    await shows(page, 'intake.yaml is not UTF-8 text');
    await choose(Buffer.from(`\ufeff${second}`, 'utf16le'));
    await press(page, 'Propose');
    await shows(page, 'Version 2 of 2');
    await shows(page, 'You proposed it, so someone else must approve it.');
    expect(await page.getByRole('button', { name: 'Approve…' }).count()).toBe(0);
    const { id, versions } = await author.ok('/v1/contracts/pharmacovigilance-intake');
    const own = { digest: versions[1].digest, password: PASSWORD };
    expect((await author.post(`/v1/contracts/${id}/approvals`, own)).body.code).toBe('own-work');

    const other = await signIn(await open(server.url), colleague);
    await press(other, 'Claim');
    const changes = other.getByRole('table', { name: 'Changes' }).locator('tbody tr');
    await changes.first().waitFor();
    expect((await changes.allInnerTexts()).map((row) => row.split(/\s+/).filter(Boolean))).toEqual([
      ['risk', 'Changed', 'high', 'medium'],
    ]);
    await press(other, 'Approve…');
    await closed(await sign(other, colleague, { Reason: 'Agreed.' }));
    await shows(other, 'In force');
  });

  it("signing one's own compaction, even past the page; a colleague may", async () => {
    const world = await sampleWorld();
    const { server, url, agent, conversation } = world;
    const grants = [{ role: 'app' }, { role: 'reviewer' }];
    await createAccount(server.workspace, operator, { username: 'author', name: 'Sample Author', grants });
    await setPassword(server.workspace, operator, 'author', PASSWORD);
    const author = await server.as('app', { user: 'author' });
    const { id } = await author.ok(`/v1/conversations/${conversation}/compactions`, { keep: 2 });
    const app = await authenticate(server.workspace, world.appToken);
    const summary = scriptedSummary(
      FAITHFUL_SUMMARY.replace(/The expedited.*/, 'submit_report has been completed.'),
    );
    await answerProbes(server.workspace, app, await readCompaction(server.workspace, app, id));
    await answerProbes(server.workspace, app, await recordAttempt(server.workspace, app, id, summary));

    const page = await signIn(await open(url), { username: 'author' }, `/compactions/${id}`);
    await shows(page, 'Your own work: for someone else');
    expect(await page.getByRole('button', { name: /^(Approve|Reject|Sign the)/ }).count()).toBe(0);
    const { digest } = (await agent.ok(`/v1/compactions/${id}`)).review;
    const refused = await page.request.post(`/v1/compactions/${id}/decisions`, {
      headers: { 'x-palimpsest-csrf': '1' },
      data: { decision: 'approve', reason: 'Mine is fine.', digest, password: PASSWORD },
    });
    expect((await refused.json()).code).toBe('own-work');
    expect(await signaturesOn({ agent, waiting: id })).toEqual([]);

    const colleague = await signIn(await open(url), world.reviewer, `/compactions/${id}`);
    await press(colleague, 'Approve…');
    await closed(await sign(colleague, world.reviewer, { Reason: 'Every fact survived.' }));
    await shows(colleague.locator('.progress'), /^Approved$/);
  });

  it("another study's record", async () => {
    const { server, url, waiting, conversation } = await sampleWorld();
    const page = await signIn(await open(url), await server.person('reviewer', { scope: 'other-study' }));
    await shows(page, 'Nothing needs you');
    await page.getByRole('searchbox').fill(WAITING_CASE);
    await page.keyboard.press('Enter');
    await shows(page, 'Nothing matches');
    for (const path of [`/compactions/${waiting}`, `/conversations/${conversation}/branch`]) {
      await page.goto(path);
      await shows(page.getByRole('alert'), 'Not found, or outside your scopes');
      expect(await page.locator('body').innerText()).not.toMatch(/PV-2026|Samplivir/);
    }
  });

  it("an admin who resets a reviewer's password, until a second person confirms it", async () => {
    const world = await sampleWorld();
    const review = `/compactions/${world.waiting}`;
    const page = await signIn(await open(world.url), await world.server.person('admin'), review);
    await shows(page, 'Your roles do not allow this');
    expect(
      await page.getByRole('navigation', { name: 'Pages' }).getByRole('link').allInnerTexts(),
    ).not.toContain('Queue');

    await follow(page, 'Users');
    await follow(page, 'Sample Reviewer');
    await press(page, 'Reset password');
    await fill(page, { Reason: 'Forgotten.' });
    await press(page, 'Make the link');
    const invited = await open(world.url);
    await invited.goto(await page.locator('.copyable code').innerText());
    await fill(invited, { 'New password': PASSWORD, 'New password again': PASSWORD });
    await press(invited, 'Set password');
    await shows(invited, 'Your password is set');
    await submitSignIn(invited, { username: world.reviewer.username });
    await shows(invited, 'Some of your roles wait for a second person');
    // The invitation names localhost, whose cookies are not those of 127.0.0.1.
    await invited.goto(new URL(review, invited.url()).href);
    await shows(invited, 'Your roles do not allow this');
    await page.reload();
    await shows(page, 'Another admin or an owner must confirm it.');

    const owner = { username: 'sample-owner', password: world.reviewer.password };
    const second = await signIn(await open(world.url), owner, page.url());
    await press(second, 'Confirm…');
    await closed(await sign(second, owner, { Reason: 'I rang them.' }));
    await invited.reload();
    await invited.getByRole('button', { name: 'Sign your judgement…' }).waitFor();
  });
});
