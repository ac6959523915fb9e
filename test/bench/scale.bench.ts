import { join } from 'node:path';
import { bareLoop, writePlainRows } from './bare-audit.js';
import { inScratchFolder, measureCommand, timeNode } from './command.js';
import { atMost, median, ratiosOf, type Result, spread, timed } from './measure.js';
import { growth } from './scale/growth.js';
import { buildLedger, workspaceIn } from './scale/large-ledger.js';
import { latency } from './scale/latency.js';
import { commandStart, serverStart } from './scale/start-up.js';

const MOST_MEGABYTES = 400;
const MOST_OVER_BARE = 2.5;
const ROUNDS = 3;

async function wholeLedger(folder: string, size: string): Promise<Result[]> {
  const plain = join(folder, 'plain.db');
  const workspace = await workspaceIn(folder);
  await writePlainRows(workspace.ledger, plain).finally(() => workspace.close());
  const rebuild = [measureCommand(folder, 'rebuild')];
  const bare: number[] = [];
  const runs = { verify: [], 'verify --log-only': [] };
  // Each command is a new process, and both files were just written, so no round is needed to warm up.
  for (let round = 0; round < ROUNDS; round++) {
    // The loop, too, would have to start Node.
    bare.push((await timed(() => bareLoop(plain))).wall / 1000 + timeNode(['-e', '0']).seconds);
    for (const [command, each] of Object.entries(runs))
      each.push(measureCommand(folder, ...command.split(' ')));
  }
  const all = (each, figure: string): number[] => each.map((run) => run[figure]);
  const times = (each) =>
    `${median(all(each, 'seconds')).toFixed(1)} s (${median(all(each, 'cpuSeconds')).toFixed(1)} of CPU)`;
  return [
    ...Object.entries(runs).map(([command, each]) => {
      const ratios = ratiosOf(all(each, 'seconds'), bare);
      const detail = `${spread(ratios)}: ${times(each)} against ${median(bare).toFixed(1)} s`;
      return atMost(
        `palimpsest ${command}, ${size}, over a bare loop`,
        median(ratios),
        MOST_OVER_BARE,
        detail,
      );
    }),
    ...Object.entries({ ...runs, rebuild }).map(([command, each]) =>
      atMost(
        `palimpsest ${command}, ${size}: memory over ${MOST_MEGABYTES} MB`,
        median(all(each, 'megabytes')) / MOST_MEGABYTES,
        1,
        `${spread(all(each, 'megabytes'), ' MB', 0)}, ${times(each)}`,
      ),
    ),
  ];
}

export const run = ({ quick }: { quick: boolean }): Promise<Result[]> =>
  inScratchFolder(async (root) => {
    const [large, small, empty] = ['large', 'small', 'empty'].map((name) => join(root, name));
    const share = quick ? 0.1 : 1;
    const { token, events, ...history } = await buildLedger(large, {
      conversations: 100_000 * share,
      exchanges: 3,
      rounds: 500 * share,
    });
    const size = `${Number(events.toPrecision(2)).toLocaleString('en')} events`;
    await buildLedger(small, { conversations: 20, exchanges: 1, rounds: 1 });
    return [
      ...(await wholeLedger(large, size)),
      await commandStart('palimpsest --help', empty, '--help', 3),
      await commandStart('palimpsest list, a small ledger', small, 'list', 6),
      await commandStart(`palimpsest list, ${size}`, large, 'list', 6),
      await serverStart(`The server's start, ${size} against none`, large, empty, quick ? 1 : 3),
      ...(await growth(large, token, history)),
      ...(await latency(large, token, quick ? 1500 : 5000)),
    ];
  });
