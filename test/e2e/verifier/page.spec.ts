import { askPacket, describeQuestions, lineageQuestion, questionNamed } from '@palimpsest/inspection';
import { readPacket } from '@palimpsest/packet';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { describe, expect, it, onTestFinished } from 'vitest';
import { FROZEN } from '../../formats/frozen.js';
import { fill, follow, hasChromium, press, shows, useBrowser } from '../../support/browser.js';
import { appendTo, converse, said } from '../../support/conversations.js';
import { packetBytes, Unpacked } from '../../support/packets.js';
import { scratchServer } from '../../support/server.js';
import { slow } from '../../support/tiers.js';
import { TRUST_LABELS, VERIFIER_URL } from '../../support/verifier-page.js';
import { faultsOf } from '../console/faults.js';
import { CORRECTED_CASE, sampleWorld } from '../console/world.js';

const { path, expected } = FROZEN.at(-1);
const frozen = readFileSync(path('packet.zip'));

const choose = (page, buffer, name = 'case.zip') =>
  page.getByLabel('Drop a packet here').setInputFiles({ name, mimeType: 'application/zip', buffer });
const go = (page, address) => page.goto(`${VERIFIER_URL}#${address}`);
const screenFaults = (page, address, text) => faultsOf(page, address, text, `${VERIFIER_URL}#`);
const menuOf = (page) => page.getByRole('navigation', { name: 'Pages' }).getByRole('link').allInnerTexts();

describe.skipIf(!hasChromium)('verify.html, from file:// with no network', slow, () => {
  const open = useBrowser();

  async function opened(zip, key, options = { offline: true }) {
    const page = await open(undefined, options);
    await page.goto(VERIFIER_URL);
    if (key) await fill(page, { [TRUST_LABELS.key]: key });
    if (zip) await choose(page, zip);
    if (zip) await page.locator('.verdict').waitFor();
    return page;
  }

  it('leads an inspector from the verdict through a case, on screens that pass axe', async () => {
    const { workspace } = (await sampleWorld()).server;
    const page = await opened();
    const faults = await screenFaults(page, '/', 'Drop a packet here');
    const look = async (text) => faults.push(...(await screenFaults(page, page.url().split('#')[1], text)));
    await fill(page, { [TRUST_LABELS.key]: workspace.ledger.verifierKey });
    await choose(page, await packetBytes(workspace, { subject: CORRECTED_CASE }));
    await look(/^VERIFIED$/);

    for (const [link, text] of [
      ['Read the packet', CORRECTED_CASE],
      [/^intake/, 'What happened'],
      ['Facts', 'Corrected from'],
      ['Branch', 'Summary, in place of the earlier turns'],
      ['Actions', 'submit_report'],
      ['Provenance', 'Gave:'],
      ['Show as a graph', 'Round: records'],
      ['Transcript', 'Calls'],
      [/^Summary.* committed/, 'Signatures'],
      ['Attempt 1', 'The compaction now'],
      ['Questions', 'Show all attempts'],
      ['Show all attempts', '2 attempts'],
      [/^Event/, 'Envelope'],
      ['Lineage', 'Name something to trace'],
      ['About', 'certutil'],
    ]) {
      await follow(page, link);
      await look(text);
      expect(await page.getByRole('link', { name: /Export|queue/ }).count()).toBe(0);
    }
    expect(faults).toEqual([]);

    await follow(page, 'Questions');
    await follow(page, 'Show all attempts');
    await follow(page, /^Event/);
    await shows(page, 'Envelope');
    await page.goBack();
    await follow(page.getByRole('table'), 'Compaction');
    await page.getByText('Configuration and request').click();
    await follow(page, /, version 1$/);
    await shows(page, 'Electronic signature');
  });

  it('answers each question as `ask` does, and saves an answer as CSV', async () => {
    const [page, packet] = [
      await opened(frozen, expected.key),
      await readPacket(frozen, { key: expected.key }),
    ];
    const headline = (name) => page.getByRole('heading', { level: 2, name, exact: true }).waitFor();
    for (const { name } of describeQuestions()) {
      await go(page, `/questions/${name}`);
      await headline((await askPacket(packet, questionNamed(name), {})).headline);
    }
    // The packet says "5 mg", so this needs the library of units.
    const traced = await askPacket(packet, lineageQuestion, { value: '0.005 g' });
    expect(traced.rows).not.toEqual([]);
    await follow(page, 'Lineage');
    await fill(page, { Which: '0.005 g' });
    await press(page, 'Trace');
    await headline(traced.headline);
    const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Download CSV')]);
    expect(readFileSync(await download.path(), 'utf8')).toContain(`,${traced.rows[0].evidence.position},`);
  });

  it('says VERIFIED only for the key that is given now, and shows nothing of a packet that failed', async () => {
    const page = await opened(frozen);
    await follow(page, 'Read the packet');
    await shows(page.getByRole('complementary'), 'CONSISTENT, SIGNER NOT CHECKED');
    expect(await page.getByText(/VERIFIED/).count()).toBe(0);

    await follow(page, 'Verify');
    const buffer = Buffer.from(`\ufeff${expected.key}\r\n`, 'utf16le');
    await page
      .getByLabel(`From a file: ${TRUST_LABELS.key}`)
      .setInputFiles({ name: 'key.txt', mimeType: '', buffer });
    await press(page, 'Check it again');
    await shows(page, /^VERIFIED$/);
    expect(await menuOf(page)).toContain('Cases');

    const expectClosed = async (text) => {
      await shows(page, text);
      expect(await menuOf(page)).toEqual(['Verify', 'Glossary', 'About']);
      await go(page, '/conversations');
      await page.waitForURL(`${VERIFIER_URL}#/`);
      expect(await page.getByText(/VERIFIED/).count()).toBe(0);
    };
    await fill(page, { [TRUST_LABELS.key]: expected.key.slice(0, -2) });
    await expectClosed('has not been checked against');
    await press(page, 'Check it again');
    await expectClosed('cut short or mistyped');
    await fill(page, { [TRUST_LABELS.key]: expected.key });
    const files = (await Unpacked.from(frozen)).edit('data/bodies.jsonl', (text) =>
      text.replace('5 mg', '9 mg'),
    );
    await choose(page, await files.rebag().zip());
    await expectClosed('body-altered');
    expect(await screenFaults(page, '/', /^FAILED/)).toEqual([]);
  });

  it('holds signers to the fingerprints that are given', async () => {
    const page = await opened();
    const [first, ...others] = expected.passkeys;
    await page.getByText('More to check it against').click();
    await fill(page, {
      [TRUST_LABELS.key]: expected.key,
      [TRUST_LABELS.passkeys]: `${first}\n\n ${others.join('\n')}\n`,
    });
    await choose(page, frozen);
    await shows(page.getByRole('row', { name: first }), 'You gave this fingerprint');
    expect(await screenFaults(page, '/?passkeys', /^VERIFIED$/)).toEqual([]);
    await page.getByLabel('Only these passkeys').check();
    await press(page, 'Check it again');
    await shows(page, 'passkey-untrusted');
  });

  it('says what a redacted packet withholds', async () => {
    const page = await opened(readFileSync(path('redacted.zip')), expected.key);
    await follow(page, 'Read the packet');
    await page.getByRole('row').filter({ hasNotText: 'Erased' }).getByRole('link').last().click();
    await follow(page, 'Transcript');
    await shows(page, 'The packet withholds this content');
    await shows(page.getByRole('complementary'), 'Redacted');
  });

  it('can reach no server even with the network on, and shows markup as text', async () => {
    const asked = [];
    const listener = createServer((request, response) => (asked.push(request.url), response.end()));
    await once(listener.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void listener.close().closeAllConnections());
    const url = `http://127.0.0.1:${listener.address().port}`;
    const { workspace } = await scratchServer();
    const markup = `<img src="${url}/image"><script>document.title = 'run'</script>`;
    const id = await converse(workspace.ledger, 'marked', { events: [said(markup)] });
    const page = await opened(await packetBytes(workspace, { conversations: [id] }), undefined, {});
    await go(page, `/conversations/${id}/transcript`);
    await shows(page, markup);

    // The policy's complaints are what this test wants, so it asks from a context that does not count them as faults.
    const context = await page.context().browser().newContext();
    const probe = await context.newPage();
    await probe.goto(VERIFIER_URL);
    const [worker] = await Promise.all([probe.waitForEvent('worker'), choose(probe, Buffer.from('no zip'))]);
    await shows(probe, 'FAILED');
    const ask = (to) =>
      fetch(to, { mode: 'no-cors' }).then(
        () => 'sent',
        () => 'refused',
      );
    expect([await probe.evaluate(ask, `${url}/page`), await worker.evaluate(ask, `${url}/worker`)]).toEqual([
      'refused',
      'refused',
    ]);
    await probe.goto(`${url}/control`);
    await context.close();
    expect(asked.filter((each) => each !== '/favicon.ico')).toEqual(['/control']);
  });

  it('stays usable while it verifies, and lets a second packet take the place of the first', async () => {
    const { workspace } = await scratchServer();
    const id = await converse(workspace.ledger, 'long');
    for (let n = 0; n < 3; n++)
      await appendTo(
        workspace.ledger,
        id,
        Array.from({ length: 1000 }, () => said('More.')),
      );
    const long = await packetBytes(workspace, { conversations: [id] });
    const page = await opened();
    // A page that did the work itself could not run this between two steps of the check.
    await page.evaluate(() => {
      window.seen = new Set();
      setInterval(() => window.seen.add(document.querySelector('progress')?.value));
    });
    await choose(page, long, 'first.zip');
    await choose(page, long, 'second.zip');
    await shows(page.locator('.verdict'), 'second.zip');
    expect(await page.evaluate(() => [...window.seen].filter((share) => share > 0 && share < 1))).not.toEqual(
      [],
    );
    expect(page.workers()).toHaveLength(1);
    await go(page, `/conversations/${id}/transcript`);
    await press(page, 'Show later messages');
    await expect.poll(() => page.locator('.message').count()).toBe(200);
  });
});
