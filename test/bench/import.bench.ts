import { join } from 'node:path';
import { inScratchFolder, measureCommand } from './command.js';
import { writeTranscript } from './features/content.js';
import { atMost, type Result } from './measure.js';

const MEMORY_LIMIT_MB = 400;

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
      const { megabytes, seconds, stdout } = measureCommand(folder, 'import', path, '--json');
      const detail = `${megabytes} MB, ${seconds.toFixed(1)} s, ${JSON.parse(stdout).conversations[0].added} events`;
      results.push(
        atMost(
          `Import ${size} MB (${shape}): memory / ${MEMORY_LIMIT_MB} MB`,
          megabytes / MEMORY_LIMIT_MB,
          1,
          detail,
        ),
      );
    });
  }
  return results;
}
