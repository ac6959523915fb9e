// npm run bench -- [NAME...] [--quick] [--json]
import { execSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { bundle } from './bundle.js';

const FOLDER = 'test/bench';
const SUFFIX = '.bench.ts';
const PROGRESS_ONLY = ['ignore', 2, 2];

const known = readdirSync(FOLDER)
  .filter((file) => file.endsWith(SUFFIX))
  .map((file) => file.slice(0, -SUFFIX.length));

function readArguments() {
  try {
    const options = { quick: { type: 'boolean' }, json: { type: 'boolean' } };
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const unknown = positionals.find((name) => !known.includes(name));
    if (unknown) throw new Error(`There is no benchmark "${unknown}".`);
    return { ...values, names: positionals.length > 0 ? positionals : known };
  } catch (error) {
    console.error(`${error.message}\nUsage: npm run bench -- [${known.join('|')}]... [--quick] [--json]`);
    process.exit(2);
  }
}

/** Installs the peers if any is missing, unless the chosen benchmarks import none. */
function installPeers(chunks) {
  const { dependencies } = JSON.parse(readFileSync(`${FOLDER}/package.json`, 'utf8'));
  const peers = Object.keys(dependencies);
  if (peers.every((name) => existsSync(`${FOLDER}/node_modules/${name}`))) return;
  const imported = chunks.flatMap(({ imports = [], dynamicImports = [] }) => [...imports, ...dynamicImports]);
  if (!peers.some((name) => imported.includes(name))) return;
  console.error('Installing the peers. Their SQLite driver may take a few minutes to compile.');
  // Shallow, so that the peers' own dependencies do not stand in for the product's.
  const flags =
    '--install-strategy=shallow --legacy-peer-deps --no-package-lock --no-audit --no-fund --loglevel=error';
  execSync(`npm install --prefix . ${flags}`, {
    cwd: FOLDER,
    stdio: PROGRESS_ONLY,
  });
}

/** The bundles lie in the peers' package, whose `imports` reach the product's files through these links. */
function linkProduct() {
  for (const [name, target] of Object.entries({ workers: 'dist', queries: 'prov-ontology/queries' })) {
    rmSync(`${FOLDER}/dist/${name}`, { force: true });
    symlinkSync(resolve(target), `${FOLDER}/dist/${name}`, 'junction');
  }
}

async function runAlone(name, quick) {
  console.error(`Running ${name}`);
  const child = fork(`${FOLDER}/dist/run.js`, [name, ...(quick ? ['--quick'] : [])], {
    stdio: [...PROGRESS_ONLY, 'ipc'],
  });
  let results = [{ name, ratio: null, target: null, holds: false, detail: 'did not finish' }];
  child.on('message', (message) => (results = message));
  await once(child, 'close');
  return results;
}

function printTable(results) {
  const times = (value) => (typeof value === 'number' ? `${Number(value.toPrecision(3))}x` : (value ?? '-'));
  const rows = [
    ['Benchmark', 'Ratio', 'Target', 'Holds', ''],
    ...results.map((row) => [
      row.name,
      times(row.ratio),
      times(row.target),
      row.holds ? 'yes' : 'NO',
      row.detail ?? '',
    ]),
  ];
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => String(row[column]).length)));
  for (const row of rows)
    console.log(
      row
        .map((cell, column) => String(cell).padEnd(widths[column]))
        .join('  ')
        .trimEnd(),
    );
}

const { names, quick, json } = readArguments();
const entries = Object.fromEntries(names.map((name) => [`${name}.bench`, `${FOLDER}/${name}${SUFFIX}`]));
const { output } = await bundle({ run: `${FOLDER}/run.ts`, ...entries }, `${FOLDER}/dist`);
linkProduct();
installPeers(output);

const results = [];
for (const name of names) results.push(...(await runAlone(name, quick)));
if (json) console.log(JSON.stringify(results, null, 2));
else printTable(results);
process.exitCode = results.every(({ holds }) => holds) ? 0 : 1;
