import { join } from 'node:path';
import { accessibilityFaults } from '../../support/browser.js';

const LAPTOP = { width: 1280, height: 768 };
const PHONE = { width: 375, height: 700 };

/** A folder that gets a picture of each screen at both widths, for a person to look through. */
const PICTURES = process.env.PALIMPSEST_TEST_PICTURES;

export const picture = (page, name) =>
  PICTURES && page.screenshot({ path: join(PICTURES, `${name}.png`), fullPage: true });

/** Whatever is wrong with a screen once it has loaded: a failure, a finding of axe, or sideways scrolling. */
export async function faultsOf(page, path, text, base = '') {
  await page.goto(base + path);
  await page.getByRole('main').getByText(text).filter({ visible: true }).first().waitFor();
  await page.waitForFunction(() => !document.querySelector('.loading'));
  // A page may be about a failure, as a report card is, and then its alert is the text that was awaited.
  const alerts = await page.getByRole('alert').filter({ hasNotText: text }).allInnerTexts();
  const faults = [...alerts, ...(await accessibilityFaults(page))];
  for (const size of [PHONE, LAPTOP]) {
    await page.setViewportSize(size);
    if (await page.evaluate(() => document.documentElement.scrollWidth > innerWidth))
      faults.push(`Wider than ${size.width}`);
    await picture(page, `${size.width}${base && '-verifier'}${path.replace(/\W+/g, '-')}`);
  }
  return faults.map((fault) => `${path}: ${fault}`);
}
