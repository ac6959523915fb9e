// The project `browser` runs each spec whose first line names this file, with this file in the place of
// verify-packet.ts. Each packet is then also dropped on verify.html, from file:// with no network, which must say the same.
// So must the Python verifier.
import { statSync } from 'node:fs';
import { expect } from 'vitest';
import { verifyPacket as verifyAlone } from '../../libs/packet/src/verify-packet.ts';
import { hasChromium, launchChromium } from './chromium.js';
import { withSecondVerifier } from './second-verifier.js';
import { VERIFIER_URL, verifyInPage } from './verifier-page.js';

const verifyInNode = withSecondVerifier(verifyAlone);
const VERDICTS = ['FAILED', 'CONSISTENT, SIGNER NOT CHECKED', 'VERIFIED'];

/** Later releases of V8 add a line and a column to what they say of broken JSON. */
const inAnyV8 = (value) =>
  JSON.parse(JSON.stringify(value).replace(/(?<=position \d+) \(line \d+ column \d+\)/g, ''));

let opened;

async function open() {
  const browser = await launchChromium();
  const page = await (await browser.newContext({ offline: true })).newPage();
  await page.goto(VERIFIER_URL);
  return { browser, page };
}

export async function closeBrowser() {
  await (await opened)?.browser.close();
  opened = undefined;
}

export async function verifyPacket(source, options = {}) {
  const isZip = typeof source !== 'string' || statSync(source, { throwIfNoEntry: false })?.isFile();
  // On the page, an empty field is an option that was not given.
  const canBeTyped = !Object.values(options).includes('');
  // Without Chromium, the page's own specs are skipped, which CI refuses.
  if (!isZip || !canBeTyped || !hasChromium) return verifyInNode(source, options);
  const shown = await verifyInPage((await (opened ??= open())).page, source, options);
  const result = await verifyInNode(source, options).catch((error) => {
    expect(shown).toEqual({ refusal: error.message });
    throw error;
  });
  expect(inAnyV8(shown)).toEqual(
    inAnyV8({
      verdict: VERDICTS[result.ok + result.trusted],
      findings: result.findings.map(({ code, message }) => message + code),
      mayRead: result.ok,
      result,
    }),
  );
  return result;
}
