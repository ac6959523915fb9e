// Each runs a row's work on a world, and gives its Timing.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { fill, press } from '../../support/browser.js';
import { ledgerIn, REPORT_USAGE, usageIn } from '../command.js';
import { timed } from '../measure.js';
import { PASSWORD } from './world.js';

const inProcess = (work, world, input) => timed(() => work(world, input));

/** Runs the built command. `work` gives its arguments. `input` may give its `stdin`, and `check` its output. */
async function cli(work, world, input) {
  const args = work(world, input).map(String);
  const began = performance.now();
  const running = promisify(execFile)(
    process.execPath,
    ['--import', REPORT_USAGE, 'dist/palimpsest.js', ...args],
    {
      env: { ...ledgerIn(world.folder), ANTHROPIC_API_KEY: 'none', PALIMPSEST_TOKEN: world.token },
      maxBuffer: 2 ** 30,
    },
  );
  running.child.stdin.on('error', () => {}).end(input?.stdin ?? PASSWORD);
  // A card that misses a criterion, or a check that finds a fault, exits 1, and has done all its work.
  const isCard = ({ code, stdout }) =>
    code === 1 && ['qualify', 'report', 'check'].includes(args[0]) && stdout;
  const { stdout, stderr } = await running.catch((error) => (isCard(error) ? error : Promise.reject(error)));
  const wall = performance.now() - began;
  input?.check?.(stdout);
  return { wall, cpu: 1000 * usageIn(stderr).cpuSeconds };
}

/** Where the console rests between rows: an open page would read again whatever they change. */
const REST = '/account';

/** Moves within the console, as its links do, and waits until the new page has all that it reads. */
async function visit(page, address) {
  const left = await page.evaluate((to) => [document.title, history.pushState(null, '', to)][0], address);
  await page.waitForFunction(
    (title) => document.title !== title && !document.querySelector('.loading'),
    left,
  );
}

async function signedIn(browser, url) {
  const page = await (await browser.newContext({ baseURL: url })).newPage();
  page.setDefaultTimeout(120_000);
  await page.goto(REST);
  await fill(page, { Username: 'reviewer', Password: PASSWORD });
  await press(page, 'Sign in');
  return { page, seen: new Set() };
}

/** Wall time. `work` gives the address to open and, if there is more to do there, a function of the page. */
const inConsole = (browser) => async (work, world, input) => {
  const { page, seen } = (world.tab ??= await signedIn(browser, world.url));
  const [address, use] = work(world, input);
  // The console keeps what it has read.
  if (seen.has(address)) await page.reload();
  seen.add(address);
  await page.locator('.page-head').waitFor();
  const refused = [];
  const note = (response) => response.status() >= 400 && refused.push(response.url());
  page.on('response', note);
  const { wall } = await timed(() => visit(page, address).then(() => use?.(page)));
  page.off('response', note);
  await visit(page, REST);
  if (refused.length > 0) throw new Error(`${address} was refused ${refused}`);
  return { wall };
};

export const interfacesWith = (browser) => ({
  library: inProcess,
  HTTP: inProcess,
  CLI: cli,
  ...(browser && { console: inConsole(browser) }),
});
