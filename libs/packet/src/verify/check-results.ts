import { readLines } from '../archive/archive.js';
import type { Bag } from '../bag/bag.js';
import { PacketDamage } from '../findings.js';
import { RESULTS } from '../layout.js';
import { MAX_CONTENTS_BYTES } from '../limits.js';
import { resultLines, type Results, RESULTS_VERSION } from '../results/results.js';

/** Compares the packet's file of results, line by line, with those that were worked out from its events. */
export async function checkResults(bag: Bag, results: Results): Promise<void> {
  const expected = resultLines(results);
  let number = 0;
  for await (const lines of readLines(bag.file(RESULTS), MAX_CONTENTS_BYTES)) {
    for (const line of lines) {
      const text = `${line.toString()}\n`;
      if (++number === 1) checkVersion(text);
      if (text !== expected.next().value) throw differs(`Line ${number} is not what they give.`);
    }
  }
  if (!expected.next().done) throw differs(`It ends after ${number} lines, and they give more.`);
}

function checkVersion(line: string): void {
  const version = Number(/^\{"record":"results","version":(\d{1,9})\b/.exec(line)?.[1]);
  if (!(version > RESULTS_VERSION)) return;
  const message = `The results follow version ${version}, which this release cannot work out again. Use a later release.`;
  throw new PacketDamage('version-unsupported', message, { file: RESULTS });
}

const differs = (how: string): PacketDamage =>
  new PacketDamage('results-differ', `${RESULTS} does not hold the results of the events. ${how}`, {
    file: RESULTS,
  });
