import { describe, expect, it } from 'vitest';
import { accessibilityFaults, follow, hasChromium, press, shows, useBrowser } from '../../support/browser.js';
import { LOSSY } from '../../support/gate.js';
import { PASSWORD as password } from '../../support/server.js';
import { configuration, eventsOf, summaryOf } from '../http/story.js';
import { consoleServer, gateWorld, signIn } from './world.js';

const region = (page, name) => page.getByRole('region', { name, exact: true });
const row = (place, text) => place.getByRole('row').filter({ hasText: text });

describe.skipIf(!hasChromium)('an open page', () => {
  const open = useBrowser();

  it('follows the log, and an answer says when it is outdated', async () => {
    const { server, app, story, reviewer } = await gateWorld();
    const page = await signIn(await open(server.url), reviewer, '/conversations');
    await shows(page, 'No conversations yet');
    await app.ok('/v1/conversations', { id: 'intake', configuration });
    await follow(page, 'intake');
    const path = '/v1/conversations/intake';
    const changes = {
      Branch: ['messages', { messages: [{ role: 'user', content: 'A late word.' }] }, 'A late word.'],
      Actions: ['actions', { key: 'k', tool: 'dispense' }, 'dispense'],
      Facts: ['facts', { field: 'dose', value: '15 mg' }, '15 mg'],
      Timeline: ['facts', { field: 'dose', value: '25 mg' }, '25 mg'],
    };
    for (const [tab, [what, body, text]] of Object.entries(changes)) {
      const isRead = page.waitForResponse(new RegExp(`/${tab.toLowerCase()}`));
      await follow(page.getByRole('navigation', { name: 'Views of the conversation' }), tab);
      await isRead;
      await app.ok(`${path}/${what}`, body);
      await shows(page.getByRole('main'), text);
    }
    // Another conversation's events, and the page's own readings, make it read nothing again.
    const readings = async () =>
      (await eventsOf(server, 'content.read')).filter(({ meta }) => meta.view === 'timeline').length;
    const before = await readings();
    const isListed = page.waitForResponse(/parent=/);
    await story.conversation();
    await isListed;
    expect(await readings()).toBe(before);

    await page.goto('/questions/touched?scope=default');
    await shows(page, '2 conversations');
    await story.conversation();
    await shows(page, 'Events have been recorded since');
    expect(await accessibilityFaults(page)).toEqual([]);
    await press(page, 'Show it as it is now');
    await shows(page, '3 conversations');
  });

  it("shows a compaction's actions and facts as they were, beside how they are", async () => {
    const { server, app, story, reviewer } = await gateWorld();
    const path = await story.conversation('intake');
    const act = (body) => app.ok(`${path}/actions`, body);
    await act({ key: 'k', tool: 'notify', authorization: { by: 'policy' }, state: 'issued' });
    const { next } = await story.snapshot('intake', path);
    const view = await story.probed(await app.ok(next.postTo, summaryOf()));
    await app.ok(view.next.postTo, {});
    const page = await signIn(await open(server.url), reviewer, `/compactions/${view.id}`);
    const actions = region(page, 'Pending actions');
    await shows(actions, '1 action now.');
    await act({ key: 'k', state: 'completed', result: 'Sent.' });
    await act({ key: 'k', state: 'committed' });
    await shows(actions, 'None now.');
    const cells = await row(actions, 'notify').getByRole('cell').allInnerTexts();
    expect(cells.slice(1)).toEqual([expect.stringMatching(/Issued/), expect.stringMatching(/Committed/)]);
    await act({ key: 'later', tool: 'archive' });
    await shows(row(actions, 'archive'), 'Not pending then');
    await app.ok(`${path}/facts`, { field: 'dose', value: '7 mg' });
    await shows(row(region(page, 'Facts'), '5 mg'), 'Now: 7 mg');
  });

  it('marks an approval that was voided or withdrawn, with who did it and why', async () => {
    const { server, app, story, owner, reviewer } = await gateWorld({ signatures: ['reviewer'] });
    const { id, conversation, review } = await story.judged('intake');
    const approval = { decision: 'approve', reason: 'Right.', digest: review.digest, zone: 'Asia/Tokyo' };
    await reviewer.ok(`/v1/compactions/${id}/decisions`, { ...approval, password });
    const page = await signIn(await open(server.url), reviewer, `/compactions/${id}`);
    await shows(region(page, 'History'), '(Asia/Tokyo)');
    await app.ok(`/v1/conversations/${conversation}/facts`, { field: 'causality', value: 'unrelated' });
    const signatures = region(page, 'Signatures');
    await shows(signatures, /^Void$/);
    await shows(signatures, /because app-1 changed what was signed.*unrelated/);
    await shows(region(page, 'History'), /unrelated.*This voided the approval by Sample reviewer/);
    expect(await signatures.getByRole('button').count()).toBe(0);
    expect(await page.locator('.progress').innerText()).not.toMatch(/^Approved$/m);

    const { stream, versions } = await owner.ok('/v1/contracts/intake');
    await page.goto(`/contracts/${stream}`);
    await shows(page, 'In force');
    const { revision } = versions[0].approval;
    await owner.ok('/v1/withdrawals', { stream, revision, reason: 'The wrong file.', password });
    await shows(page, 'Approval withdrawn');
    await shows(page, /Withdrawal by Sample validation-owner.*The wrong file/);
    await page.goto(`/conversations/${conversation}`);
    await shows(page, '(Asia/Tokyo)');
  });

  it('opens a quarantined candidate at its own attempt, with its own status', async () => {
    const { server, app, story, reviewer } = await gateWorld();
    const path = await story.conversation('intake');
    let view = await story.probed(await app.ok(`${path}/compactions`, { pins: false }));
    for (const text of [LOSSY, undefined])
      view = await story.probed(await app.ok(view.next.postTo, summaryOf(text)));
    await app.ok(view.next.postTo, {});
    const page = await signIn(await open(server.url), reviewer, path.replace('/v1', ''));
    await follow(page, 'Candidate quarantined');
    await shows(region(page, 'Summary'), LOSSY);
    await shows(page.locator('.notice.attention'), 'Attempt 1. Quarantined');
    expect(await page.locator('.notice.good').count()).toBe(0);
    await follow(page, 'its last attempt');
    await shows(page.locator('.notice.good'), 'Committed');
  });

  it('dates a compaction that was recorded late by when it happened', async () => {
    const { server, app, story, reviewer } = await gateWorld();
    const path = await story.conversation();
    const request = { ...configuration, messages: [{ role: 'user', content: `Summary: ${LOSSY}` }] };
    const response = { role: 'assistant', content: [{ type: 'text', text: 'Going on.' }] };
    await app.ok(`${path}/exchanges`, { request, status: 200, response, occurredAt: '2025-11-03T10:00:00Z' });
    const [{ id }] = (await app.ok('/v1/compactions')).compactions;
    const page = await signIn(await open(server.url), reviewer);
    const of = path.replace('/v1', '');
    for (const address of [`/compactions/${id}`, of, `${of}/provenance`, '/trail?type=compaction']) {
      await page.goto(address);
      await shows(page.getByRole('main'), /3 Nov 2025, 11:00:00 CET\s*Recorded /);
    }
    for (const question of ['touched', 'ungated']) {
      await page.goto(`/questions/${question}?scope=default`);
      await shows(page.getByRole('main'), '3 Nov 2025');
    }
  });

  it('shows a role, a request and a token as ended, and the request cannot be confirmed', async () => {
    let ahead = 0;
    const server = await consoleServer({ clock: () => new Date(Date.now() + ahead) });
    const [admin, second] = [await server.person('admin'), await server.person('admin')];
    const { account } = await server.person('reviewer');
    const grants = [{ role: 'monitor', expires: '1h' }];
    const service = await admin.ok('/v1/accounts', { username: 'watcher', kind: 'service', grants });
    await admin.ok(`/v1/accounts/${account}/grants`, { role: 'inspector', scope: 'default', expires: '1h' });
    const probe = await admin.ok('/v1/tokens', { name: 'probe', role: 'monitor' });
    ahead = 2 * 3_600_000;

    const [{ request }] = (await admin.ok(`/v1/accounts/${account}`)).pending;
    const { status, body } = await second.post(`/v1/accounts/${account}/confirmations`, {
      request,
      password,
    });
    expect([status, body.detail]).toEqual([409, expect.stringContaining('has passed')]);
    const page = await signIn(await open(server.url), second, `/users/${account}`);
    await shows(page, 'ended before anyone confirmed it');
    expect(await page.getByRole('button', { name: 'Confirm…' }).count()).toBe(0);
    await page.goto(`/users/${service.id}`);
    await shows(page, 'No role in force');
    await shows(region(page, 'Roles'), 'Ended');
    await page.goto('/tokens');
    await row(page, 'probe').waitFor();
    expect(await page.getByText('it allows nothing').count()).toBe(0);
    await admin.ok(`/v1/accounts/${probe.account}/revocations`, { role: 'monitor' });
    await shows(row(page, 'probe'), 'Ended: it allows nothing');
  });
});
