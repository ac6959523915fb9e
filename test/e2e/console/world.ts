import { parseContract } from '@palimpsest/checks';
import { runSample, SampleClock } from '@palimpsest/jobs';
import { readFileSync } from 'node:fs';
import { CONSOLE_FOLDER, fill, press } from '../../support/browser.js';
import { PASSWORD, scratchServer } from '../../support/server.js';
import { contractNamed, storyOf } from '../http/story.js';

export const CONTRACT_FILE = new URL('../../../contracts/pharmacovigilance-intake.yaml', import.meta.url);
export const [CORRECTED_CASE, WAITING_CASE] = ['PV-2026-004417', 'PV-2026-004502'];

export const consoleServer = (options) => scratchServer({ consoleFolder: CONSOLE_FOLDER, ...options });

/** A server whose contract `intake` is approved with this policy. */
export async function gateWorld(policy) {
  const server = await consoleServer();
  const app = await server.as('app');
  const story = storyOf(server, app);
  const [owner, reviewer] = [await server.person('validation-owner'), await server.person('reviewer')];
  await story.approve(owner, contractNamed('intake', policy));
  return { server, app, story, owner, reviewer };
}

/** A server that holds the sample cases. `agent` calls the API as their app. */
export async function sampleWorld({ history = false, ...options } = {}) {
  const clock = history ? new SampleClock() : undefined;
  const server = await consoleServer({ create: { sample: true }, clock: clock?.now, ...options });
  const sample = await runSample(
    server.workspace,
    parseContract(readFileSync(CONTRACT_FILE, 'utf8'), 'contract'),
    clock,
  );
  return { server, url: server.url, ...sample, agent: server.client(sample.appToken) };
}

export async function submitSignIn(page, { username, password = PASSWORD }) {
  await fill(page, { Username: username, Password: password });
  await press(page, 'Sign in');
}

/** Opens the address, and signs in there. */
export async function signIn(page, person, path = '/') {
  await page.goto(path);
  await submitSignIn(page, person);
  await page.getByRole('button', { name: 'Sign out', includeHidden: true }).waitFor({ state: 'attached' });
  return page;
}

/** Signs in the open dialog. */
export async function sign(page, { password = PASSWORD }, fields = {}) {
  const dialog = page.getByRole('dialog');
  await fill(dialog, { ...fields, 'Your password': password });
  await press(dialog, 'Sign');
  return dialog;
}

export const closed = (dialog) => dialog.waitFor({ state: 'detached' });

/** Judges the waiting case's one deviation, as far as the signing dialog. */
export async function judge(page) {
  await page.getByRole('radio', { name: /^Equivalent/ }).check();
  await fill(page, { Reason: 'Both say that a link is possible.' });
  await press(page, 'Sign your judgement…');
}
