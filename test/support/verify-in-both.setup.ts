import { afterAll, beforeEach, expect } from 'vitest';
import { hasChromium } from './chromium.js';
import { closeBrowser, compared } from './verify-in-both.js';

beforeEach(({ skip }) => skip(!hasChromium, 'Chromium is not installed'));

afterAll(async () => {
  const count = compared;
  await closeBrowser();
  if (hasChromium) expect(count, 'packets that were dropped on verify.html').toBeGreaterThan(0);
});
