// Each runs a row's work on a world, and gives the milliseconds that it took.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { fill, press } from '../../support/browser.js';
import { ledgerIn } from '../command.js';
import { PASSWORD } from './world.js';

const REPORT_CPU =
  "data:text/javascript,process.on('exit',()=>{const u=process.cpuUsage();console.error('cpu',u.user+u.system)})";

/** CPU time. */
async function library(work, world, input) {
  const before = process.cpuUsage();
  await work(world, input);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

/** The CPU time of the built command. `work` gives its arguments. */
async function cli(work, world, input) {
  const args = work(world, input).map(String);
  const running = promisify(execFile)(
    process.execPath,
    ['--import', REPORT_CPU, 'dist/palimpsest.js', ...args],
    {
      env: { ...ledgerIn(world.folder), ANTHROPIC_API_KEY: 'none' },
      maxBuffer: 2 ** 30,
    },
  );
  running.child.stdin.on('error', () => {}).end(PASSWORD);
  // A report card that misses a criterion exits 1, and has done all its work.
  const isCard = ({ code, stdout }) => code === 1 && ['qualify', 'report'].includes(args[0]) && stdout;
  const { stderr } = await running.catch((error) => (isCard(error) ? error : Promise.reject(error)));
  return Number([...stderr.matchAll(/cpu (\d+)/g)].at(-1)[1]) / 1000;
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
  const taken = await wallTime(() => visit(page, address).then(() => use?.(page)));
  page.off('response', note);
  await visit(page, REST);
  if (refused.length > 0) throw new Error(`${address} was refused ${refused}`);
  return taken;
};

export async function wallTime(work): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export const interfacesWith = (browser) => ({
  library,
  // Wall time, since the server hands long work to other processes.
  HTTP: (work, world, input) => wallTime(() => work(world, input)),
  CLI: cli,
  ...(browser && { console: inConsole(browser) }),
});
