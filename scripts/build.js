// Builds dist: the command and its workers, the files that they read, the console and the verifier.
import { chmodSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { buildConsole } from './build-console.js';
import { buildVerifier } from './build-verifier.js';
import { bundle, bundlePackage } from './bundle.js';
import { copyAssets } from './copy-assets.js';
import { licencesOf, packagesOf } from './licences.js';

const workers = ['apps', 'libs'].flatMap((folder) =>
  readdirSync(folder, { recursive: true })
    .filter((file) => file.endsWith('.worker.ts'))
    .map((file) => [basename(file, '.ts'), join(folder, file)]),
);

mkdirSync('dist', { recursive: true });
for (const name of readdirSync('dist'))
  if (name !== 'console' && name !== 'verifier') rmSync(join('dist', name), { recursive: true, force: true });
// `run` is the command line as a function, which can be called many times in one process.
const commandLine = { palimpsest: 'apps/cli/src/main.ts', run: 'apps/cli/src/run.ts' };
const entries = { ...commandLine, ...Object.fromEntries(workers) };
const { output } = await bundle(entries, 'dist', { inlineDevDependencies: true });
const ucum = await bundlePackage('@lhncbc/ucum-lhc', 'dist/ucum.cjs');
const included = [
  ...[...output, ...ucum.output].flatMap(({ moduleIds = [] }) => moduleIds),
  ...copyAssets('dist'),
];
writeFileSync('dist/LICENSES.txt', licencesOf(packagesOf(included)));
chmodSync('dist/palimpsest.js', 0o755);
await Promise.all([buildConsole(), buildVerifier()]);
