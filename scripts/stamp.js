// Lets a build be skipped while nothing that went into the last one has changed.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { relative } from 'node:path';

function digestOf(files) {
  const hash = createHash('sha256');
  for (const file of files) hash.update(existsSync(file) ? readFileSync(file) : '').update('\0');
  return hash.digest('hex');
}

/**
 * Returns what `build` returned, now or when it last ran. `build` is given a bundler's plugin that notes each of
 * the project's files that is read. `others` are the further files that the result depends on.
 */
export async function unlessCurrent(stamp, others, build) {
  const last = existsSync(stamp) && JSON.parse(readFileSync(stamp, 'utf8'));
  if (last && last.digest === digestOf(last.files)) return last.result;
  const inputs = new Set(['package.json', 'package-lock.json', 'scripts/libraries.js', ...others]);
  const result = await build({
    name: 'note-input',
    enforce: 'pre',
    load: {
      filter: { id: { exclude: /node_modules|^\0/ } },
      handler: (id) => void inputs.add(relative('.', id.split('?')[0])),
    },
  });
  const files = [...inputs];
  writeFileSync(stamp, JSON.stringify({ files, digest: digestOf(files), result }));
  return result;
}
