import { grantRole } from '@palimpsest/identity';
import { operator } from '@palimpsest/runtime';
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
import { PASSWORD as password } from '../../support/server.js';
import { contractNamed, eventsOf } from '../http/story.js';
import { oneTrial, runSuite, starter } from '../qualify/fixture.js';
import { directEndpoint, REWORDING } from '../qualify/model.js';
import { closed, consoleServer, gateWorld, sampleWorld, sign, signIn } from './world.js';

const CHANGED = 'This record changed while you were reading it';
const typed = (place, label = 'Reason') => place.getByLabel(label, { exact: true }).inputValue();
const choose = (place, name) => place.getByRole('radio', { name }).check();

describe.skipIf(!hasChromium)('a decision in the console', () => {
  const open = useBrowser();

  it('on an action is refused once it is amended or denied, and keeps its text', async () => {
    const { server, app, story, reviewer } = await gateWorld();
    const path = await story.conversation();
    await app.ok(`${path}/subjects`, { subjects: ['PV-1', 'PV-2'] });
    const actions = `${path}/actions`;
    await app.ok(actions, { key: 'k', tool: 'dispense', input: { dose: '5 mg' } });
    const page = await signIn(await open(server.url), reviewer, actions.replace('/v1', ''));
    const dialog = page.getByRole('dialog');
    await press(page, 'Allow or deny…');
    await shows(dialog, /PV-1, PV-2/);
    await choose(dialog, /^Allow/);
    await fill(dialog, { Reason: 'A usual dose.' });
    await app.ok(actions, { key: 'k', input: { dose: '500 mg' } });
    await press(dialog, 'Record the decision');
    await shows(dialog.getByRole('alert'), 'Its input became: {"dose":"500 mg"}');
    expect(await accessibilityFaults(page)).toEqual([]);
    expect((await app.post(actions, { key: 'k', state: 'issued' })).body.code).toBe('action-unauthorized');

    await press(dialog, 'Show the current record');
    await press(page, 'Allow or deny…');
    await shows(dialog, '500 mg');
    expect(await typed(dialog)).toBe('A usual dose.');
    expect(await dialog.getByRole('radio', { checked: true }).count()).toBe(0);

    const [{ latest: seen }] = (await app.ok(actions)).actions;
    const colleague = await server.person('reviewer', { name: 'Sample Colleague' });
    await colleague.ok(actions, { key: 'k', seen, authorization: { by: 'person', allowed: false } });
    await choose(dialog, /^Allow/);
    await press(dialog, 'Record the decision');
    await shows(dialog.getByRole('alert'), 'Action denied by a person, Sample Colleague');
    expect((await app.ok(actions)).actions[0].authorized).toBe(false);
  });

  it('stays open, and says what changed, when a colleague approves or a contract is superseded', async () => {
    const { server, app, story, owner, reviewer } = await gateWorld({ signatures: ['reviewer'] });
    const { id, review } = await story.judged('intake');
    const page = await signIn(await open(server.url), reviewer, `/compactions/${id}`);
    await press(page, 'Reject…');
    await fill(page, { Reason: 'The dose is in doubt.' });
    const colleague = await server.person('reviewer', { name: 'Sample Colleague' });
    const approval = { decision: 'approve', reason: 'Fine.', digest: review.digest, password };
    await colleague.ok(`/v1/compactions/${id}/decisions`, approval);
    const dialog = page.getByRole('dialog');
    await shows(dialog, 'Candidate approved as reviewer (Sample Colleague)');
    await shows((await sign(page, reviewer)).getByRole('alert').nth(1), 'approved by Sample Colleague');
    expect(await typed(dialog)).toBe('The dose is in doubt.');
    expect(await eventsOf(server, 'compaction.decided')).toHaveLength(1);

    await app.ok('/v1/contracts', contractNamed('other'));
    const other = await signIn(await open(server.url), owner, '/contracts/other');
    await press(other, 'Approve…');
    await app.ok('/v1/contracts', contractNamed('other', { maxAttempts: 2 }));
    const signing = await sign(other, owner, { Reason: 'As agreed.' });
    await shows(signing.getByRole('alert'), 'Contract version 2 proposed');
    await shows(other, 'There is a newer version');
    await shows(signing, CHANGED);
    expect(await typed(signing)).toBe('As agreed.');
  });

  it('is not offered to someone who has approved already', async () => {
    const { server, story, reviewer } = await gateWorld({ signatures: ['reviewer', 'workflow-owner'] });
    await grantRole(server.workspace, operator, reviewer.username, { role: 'workflow-owner' });
    const page = await signIn(
      await open(server.url),
      reviewer,
      `/compactions/${(await story.judged('intake')).id}`,
    );
    await press(page, 'Approve…');
    await closed(await sign(page, reviewer, { Reason: 'Every fact survived.' }));
    await shows(page, 'It waits for a signature from someone else.');
    expect(await page.getByRole('button', { name: 'Approve…' }).count()).toBe(0);
  });

  it('keeps typed judgements across Back and a reload, and no password, until signing out', async () => {
    const { url, reviewer, waiting } = await sampleWorld();
    const page = await signIn(await open(url), reviewer, `/compactions/${waiting}`);
    await choose(page, /^Equivalent/);
    await fill(page, { Reason: 'Both say that a link is possible.' });
    await follow(page, 'Audit trail');
    await page.goBack();
    expect(await typed(page)).toBe('Both say that a link is possible.');
    await page.reload();
    await press(page, 'Sign your judgement…');
    await shows(page.getByRole('dialog'), 'Equivalent. Both say that a link is possible.');
    await fill(page, { 'Your password': reviewer.password });
    const stored = () => page.evaluate(() => JSON.stringify({ ...sessionStorage }));
    expect(await stored()).not.toContain(reviewer.password);
    await press(page, 'Cancel');
    await press(page, 'Sign out');
    await page.getByRole('heading', { name: 'Sign in' }).waitFor();
    expect(await stored()).toBe('{}');
  });

  it('is sent once for two clicks, needs more than spaces, and shows issues found as bad', async () => {
    const { server, app, story, reviewer } = await gateWorld();
    const { id, next } = await story.judged('intake');
    await app.ok(next.postTo, {});
    const page = await signIn(await open(server.url), reviewer, `/compactions/${id}`);
    const sent = [];
    page.on('request', (request) => request.url().endsWith('/reviews') && sent.push(request));
    await press(page, 'Sign the review…');
    await choose(page, /^Issues found/);
    const dialog = await sign(page, reviewer, { Statement: '  ' });
    const statement = dialog.getByRole('textbox', { name: 'Statement' });
    expect(await statement.evaluate((field) => field.validationMessage)).toBe('Statement must not be blank.');
    await statement.fill('The dose is missing.');
    await dialog.getByRole('button', { name: 'Sign' }).evaluate((button) => [button.click(), button.click()]);
    await closed(dialog);
    expect(sent).toHaveLength(1);
    await shows(page.locator('.notice.bad'), 'a later review found issues');
  });

  it('gives up what it shows when that is erased', async () => {
    const { server, app, story, owner, reviewer } = await gateWorld();
    const path = await story.conversation();
    await app.ok(`${path}/actions`, { key: 'k', tool: 'dispense', input: { patient: 'Sample Patient' } });
    const page = await open(server.url);
    const isLive = page.waitForResponse(/events\/live/);
    await signIn(page, reviewer, `${path.replace('/v1', '')}/actions`);
    await press(page, 'Allow or deny…');
    await shows(page.getByRole('dialog'), 'Sample Patient');
    await isLive;
    const { id, digest } = await owner.ok('/v1/erasures', {
      conversations: [path.split('/').at(-1)],
      reason: 'On request.',
    });
    for (const signer of [owner, await server.person('application-owner')])
      await signer.ok(`/v1/erasures/${id}/signatures`, { digest, password });
    await shows(page.getByRole('dialog'), 'Content was erased while this was open');
    expect(await page.locator('body').innerText()).not.toContain('Sample Patient');
  });

  it("on a run's answer can be withdrawn, after which the run can still be decided", async () => {
    const server = await consoleServer();
    const endpoint = directEndpoint(REWORDING);
    const { run } = (await runSuite(server.workspace, await starter(oneTrial), { endpoint })).card;
    const reviewer = await server.person('reviewer');
    const page = await signIn(await open(server.url), reviewer, `/runs/${run}`);
    await press(page, 'Adjudicate…');
    await choose(page, /^Equivalent/);
    await closed(await sign(page, reviewer, { Reason: 'The same words.' }));
    await press(page, 'Withdraw…');
    await closed(await sign(page, reviewer, { Reason: 'I misread it.' }));
    expect(await page.getByText('The same words.').count()).toBe(0);
    const { release } = (await reviewer.ok(`/v1/runs/${run}/card`)).card;
    expect(release).toMatchObject({ adjudications: [], digest: expect.any(String) });
  });
});
