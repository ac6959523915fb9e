// Every feature through every interface that it has, in a ledger of a usual size and in one of ten times that.
//
// A row gives its work for each interface. `prepare` makes that work's input, and is not timed. A row that
// `grows` has a job ten times as large in the larger ledger; any other has the same job in both. `wall` marks work
// that is done in a further process, whose CPU time cannot be had.
import { mapInSeries } from '@palimpsest/runtime';
import { join } from 'node:path';
import { FAITHFUL } from '../e2e/qualify/model.js';
import { hasChromium, launchChromium } from '../support/browser.js';
import { startClaudeDouble } from '../support/claude/server.js';
import { inScratchFolder } from './command.js';
import { interfacesWith } from './features/interfaces.js';
import { OUTSIDE, startReceivers } from './features/outside.js';
import { OVERSIGHT } from './features/oversight.js';
import { READING } from './features/reading.js';
import { buildWorld } from './features/world.js';
import { WRITING } from './features/writing.js';
import {
  atMost,
  describeTimings,
  median,
  ratiosOf,
  type Result,
  spread,
  timed,
  type Timing,
} from './measure.js';

const GROWTH = 10;
/** How much longer the larger ledger may take: for the same job, and for each item of a job that grows. */
const TARGET = { same: 2, each: 1.5 };
/** Short work is noisier and cheaper to repeat, so it gets as many rounds as fit in this time. */
const ROUNDS = { least: 3, most: 11, milliseconds: 500 };

/** Times both worlds in turns. The number of rounds follows from how long the first took, never from a ratio. */
async function timeInTurns(worlds, timeIn, quick: boolean): Promise<Timing[][]> {
  const rounds = [];
  const { wall } = await timed(async () => rounds.push(await mapInSeries(worlds, timeIn)));
  const count = Math.min(Math.max(ROUNDS.milliseconds / wall, quick ? 1 : ROUNDS.least), ROUNDS.most);
  while (rounds.length < count) rounds.push(await mapInSeries(worlds, timeIn));
  return worlds.map((_, at) => rounds.map((round) => round[at]));
}

function judge(name: string, [large, usual]: Timing[][], clock: keyof Timing, grows: boolean): Result {
  const on = (timings: Timing[]) => timings.map((timing) => timing[clock]);
  const ratios = ratiosOf(on(large), on(usual)).map((ratio) => ratio / (grows ? GROWTH : 1));
  const detail = `${spread(ratios)}; ${describeTimings(usual)}, then ${describeTimings(large)}`;
  return grows
    ? atMost(`${name}: time for each item at ten times as many`, median(ratios), TARGET.each, detail)
    : atMost(`${name}: time at ten times the size`, median(ratios), TARGET.same, detail);
}

/** BENCH_FEATURES, a regular expression, chooses rows by name. */
async function measureAll(worlds, interfaces, quick: boolean): Promise<Result[]> {
  const chosen = new RegExp(process.env.BENCH_FEATURES ?? '');
  const results = [];
  for (const [feature, row] of Object.entries({ ...READING, ...OVERSIGHT, ...WRITING, ...OUTSIDE })) {
    for (const [way, time] of Object.entries(interfaces)) {
      const name = `${feature} (${way})`;
      if (!row[way] || !chosen.test(name)) continue;
      // At the quick sizes the console's pages are not yet full.
      const grows = row.grows || (quick && way === 'console');
      const timeIn = async (world) => {
        const input = await row.prepare?.(world);
        await world.workspace.projections.catchUp();
        const { wall, cpu } = await time(row[way], world, input);
        return row.wall ? { wall } : { wall, cpu };
      };
      // The server hands long work to other processes, so only the clock sees all that a request costs.
      const clock = row.wall || way === 'HTTP' || way === 'console' ? 'wall' : 'cpu';
      const result = await timeInTurns(worlds, timeIn, quick).then(
        (timings) => judge(name, timings, clock, grows),
        ({ message }) => ({ name, ratio: null, target: null, holds: false, detail: message }),
      );
      results.push(result);
      console.error(`${result.name}: ${result.detail}`);
    }
  }
  return results;
}

export const run = ({ quick }: { quick: boolean }): Promise<Result[]> =>
  inScratchFolder(async (folder) => {
    if (!hasChromium) console.error('Skipped the console: no Chromium is on the PATH.');
    const [browser, claude, receivers] = await Promise.all([
      hasChromium && launchChromium(),
      startClaudeDouble(FAITHFUL),
      startReceivers(folder),
    ]);
    const usual = quick ? 2 : 10;
    const worlds = [];
    try {
      const build = async (size: number, index: number) =>
        (worlds[index] = Object.assign(await buildWorld(join(folder, `${size}`), size), {
          claude: claude.url,
          receivers,
        }));
      await Promise.all([GROWTH * usual, usual].map(build));
      return await measureAll(worlds, interfacesWith(browser), quick);
    } finally {
      await Promise.all([browser, claude, receivers, ...worlds].map((part) => part && part.close()));
    }
  });
