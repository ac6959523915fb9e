// npm run bench -- [NAME...] [--quick] [--json]
// With --json, use `npm run -s`: npm otherwise prints its own banner on stdout.
import { fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { bundle } from './bundle.js';

const FOLDER = 'test/bench';
const SUFFIX = '.bench.ts';
const PEERS = Object.keys(JSON.parse(readFileSync(`${FOLDER}/package.json`, 'utf8')).dependencies);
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

function needsPeers(chunks, file) {
  const files = new Set([file]);
  for (const each of files) {
    const { imports = [], dynamicImports = [] } = chunks.find(({ fileName }) => fileName === each) ?? {};
    for (const imported of [...imports, ...dynamicImports]) files.add(imported);
  }
  return PEERS.some((name) => files.has(name));
}

/** If it fails, so does each benchmark that needs a peer. */
async function installPeers() {
  if (PEERS.every((name) => existsSync(`${FOLDER}/node_modules/${name}`))) return;
  console.error('Installing the peers. Their SQLite driver may take a minute to compile.');
  // Shallow, so that the peers' own dependencies do not stand in for the product's.
  const flags = '--install-strategy=shallow --legacy-peer-deps --no-package-lock --no-audit --no-fund';
  const npm = spawn(`npm install --prefix . ${flags}`, { cwd: FOLDER, shell: true, stdio: PROGRESS_ONLY });
  await once(npm, 'close');
}

/** The bundles lie in the peers' package, whose `imports` reach the product's files through these links. */
function linkProduct() {
  for (const [name, target] of Object.entries({ workers: 'dist', queries: 'prov-ontology/queries' })) {
    rmSync(`${FOLDER}/dist/${name}`, { force: true });
    symlinkSync(resolve(target), `${FOLDER}/dist/${name}`, 'junction');
  }
}

async function runAlone(name, quick) {
  console.error(`Running ${name}, at ${process.uptime().toFixed()} s`);
  const child = fork(`${FOLDER}/dist/run.js`, [name, ...(quick ? ['--quick'] : [])], {
    stdio: [...PROGRESS_ONLY, 'ipc'],
  });
  let results = [{ name, ratio: null, target: null, holds: false, detail: 'did not finish' }];
  child.on('message', (message) => (results = message));
  await once(child, 'close');
  return results;
}

function printTable(results, print) {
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
    print(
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

// Those that need no peer run while the peers are installed.
const withPeers = names.filter((name) => needsPeers(output, `${name}.bench.js`));
const installed = withPeers.length > 0 && installPeers();
const results = [];
for (const name of names) if (!withPeers.includes(name)) results.push(...(await runAlone(name, quick)));
await installed;
for (const name of withPeers) results.push(...(await runAlone(name, quick)));

printTable(results, json ? console.error : console.log);
if (json) console.log(JSON.stringify(results, ['name', 'ratio', 'target', 'holds'], 2));
process.exitCode = results.every(({ holds }) => holds) ? 0 : 1;
