// The project `browser` runs the specs that damage packets with this file in the place of verify-packet.ts. So
// each packet that they check is also dropped on verify.html, from file:// with no network, which must say the same.
import { statSync } from 'node:fs';
import { expect } from 'vitest';
import { verifyPacket as verifyInNode } from '../../libs/packet/src/verify-packet.ts';
import { launchChromium } from './chromium.js';
import { VERIFIER_URL, verifyInPage } from './verifier-page.js';

const VERDICTS = ['FAILED', 'CONSISTENT, SIGNER NOT CHECKED', 'VERIFIED'];

let opened;
export let compared = 0;

async function open() {
  const browser = await launchChromium();
  const page = await (await browser.newContext({ offline: true })).newPage();
  await page.goto(VERIFIER_URL);
  return { browser, page };
}

export async function closeBrowser() {
  await (await opened)?.browser.close();
  [opened, compared] = [undefined, 0];
}

export async function verifyPacket(source, options = {}) {
  // The page takes only a zip.
  if (typeof source === 'string' && !statSync(source, { throwIfNoEntry: false })?.isFile())
    return verifyInNode(source, options);
  const shown = await verifyInPage((await (opened ??= open())).page, source, options);
  compared++;
  const result = await verifyInNode(source, options).catch((error) => {
    expect(shown).toEqual({ refusal: error.message });
    throw error;
  });
  expect(shown).toEqual({
    verdict: VERDICTS[result.ok + result.trusted],
    findings: result.findings.map(({ code, message }) => message + code),
    mayRead: result.ok,
    result: JSON.parse(JSON.stringify(result)),
  });
  return result;
}
