import { openWorkspace } from '@palimpsest/operations';
import { verifyPacket } from '@palimpsest/packet';
import { exportPacket, writeFileAtomically } from '@palimpsest/reporting';
import { operator } from '@palimpsest/runtime';
import { deepStrictEqual } from 'node:assert';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { launchChromium } from '../support/chromium.js';
import { fillLedger, foldersIn } from './large-case.js';
import { atMost, type Result, timed } from './measure.js';

/** A page that answers within this time does not feel frozen. */
const MAX_PAUSE_MS = 500;

/** Each link that an inspector follows, and what shows that its page has loaded. */
const READING = [
  ['Read the packet', 'table'],
  [/^0$/, '.timeline'],
  ['Transcript', '.message'],
  ['Provenance', '.empty, .notice'],
  ['Questions', '.questions'],
  [/attempts/, 'main h2'],
];

async function exportCase(root, events) {
  await fillLedger(root, events);
  const [workspace, file] = [await openWorkspace(foldersIn(root)), join(root, 'packet.zip')];
  await writeFileAtomically(file, {}, (output) =>
    exportPacket(workspace, operator, { subject: 'CASE-1' }, output),
  );
  const key = workspace.ledger.verifierKey;
  await workspace.close();
  return { file, key };
}

async function inBrowser(browser, { file, key }) {
  const page = await (await browser.newContext({ offline: true })).newPage();
  page.setDefaultTimeout(900_000);
  await page.goto(pathToFileURL('dist/verifier/verify.html').href);
  await page.evaluate(() => {
    let last = performance.now();
    window.longestPause = 0;
    setInterval(() => {
      window.longestPause = Math.max(window.longestPause, performance.now() - last);
      last = performance.now();
    }, 10);
  });
  await page.getByLabel("The ledger's key", { exact: true }).fill(key);
  const verifying = await timed(async () => {
    await page.getByLabel('Drop a packet here').setInputFiles(file);
    await page.locator('.verdict').waitFor();
  });
  const [saved] = await Promise.all([
    page.waitForEvent('download'),
    page.getByText('Save this result').click(),
  ]);
  const reading = await timed(async () => {
    for (const [name, loaded] of READING) {
      await page.getByRole('link', { name }).first().click();
      await page.locator(loaded).first().waitFor();
    }
  });
  const result = JSON.parse(readFileSync(await saved.path(), 'utf8'));
  return { verifying, reading, result, pause: await page.evaluate('longestPause') };
}

export async function run({ quick }): Promise<Result[]> {
  const events = quick ? 20_000 : 100_000;
  const root = mkdtempSync(join(tmpdir(), 'palimpsest-bench-'));
  const browser = await launchChromium();
  try {
    const packet = await exportCase(root, events);
    let result;
    const command = await timed(async () => (result = await verifyPacket(packet.file, { key: packet.key })));
    const { verifying, reading, pause, ...page } = await inBrowser(browser, packet);
    deepStrictEqual(page.result, { ...JSON.parse(JSON.stringify(result)), trusted: true });
    const seconds = ({ wall }) => `${(wall / 1000).toFixed(1)} s`;
    const label = `${events.toLocaleString('en')} events`;
    return [
      atMost(
        `verify.html: longest pause over ${MAX_PAUSE_MS} ms`,
        pause / MAX_PAUSE_MS,
        1,
        `${label}: ${pause.toFixed(0)} ms, while verifying and then reading ${READING.length} pages in ${seconds(reading)}`,
      ),
      atMost(
        'verify.html: time over that of verify',
        verifying.wall / command.wall,
        5,
        `${label}: ${seconds(verifying)} against ${seconds(command)}`,
      ),
    ];
  } finally {
    await browser.close();
    rmSync(root, { recursive: true, force: true });
  }
}
