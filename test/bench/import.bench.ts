import { join } from 'node:path';
import { inScratchFolder, measureCommand } from './command.js';
import { times, writeTranscript } from './features/content.js';
import { atMost, median, type Result, spread } from './measure.js';

const MEMORY_LIMIT_MB = 400;
const ROUNDS = 3;

export async function run({ quick }: { quick: boolean }): Promise<Result[]> {
  const size = quick ? 20 : 300;
  const shapes = [
    ['8 KB results, compacted every 100 calls', 8000, 100],
    ['1 KB results, compacted once at the end', 1000, Infinity],
  ] as const;
  const results: Result[] = [];
  for (const [shape, resultBytes, compactEvery] of shapes) {
    await inScratchFolder((folder) => {
      const path = join(folder, 'transcript.jsonl');
      writeTranscript(path, size * 1e6, resultBytes, compactEvery);
      const runs = times(quick ? 1 : ROUNDS, (round) =>
        measureCommand(join(folder, `${round}`), 'import', path, '--json'),
      );
      const events = JSON.parse(runs[0].stdout).conversations[0].added;
      const peaks = runs.map(({ megabytes }) => megabytes);
      const detail = [
        spread(peaks, ' MB', 0),
        `${events} events at ${spread(
          runs.map(({ seconds }) => events / seconds),
          '/s',
          0,
        )}`,
        `${spread(
          runs.map(({ cpuSeconds }) => (1e6 * cpuSeconds) / events),
          ' µs',
          0,
        )} of CPU each`,
      ];
      const name = `Import ${size} MB (${shape}): memory / ${MEMORY_LIMIT_MB} MB`;
      results.push(atMost(name, median(peaks) / MEMORY_LIMIT_MB, 1, detail.join('; ')));
    });
  }
  return results;
}
