import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { follow, shows, useBrowser } from '../support/browser.js';
import { startKurrentDouble } from '../support/kurrent-double.js';

const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
const DRIVER = join(CHECKOUT, 'node_modules/better-sqlite3');

const root = mkdtempSync(join(tmpdir(), 'palimpsest-install-'));
afterAll(() => rmSync(root, { recursive: true, force: true }));

// `npm run` points these at the checkout, which no user's shell does.
const FROM_NPM_RUN = /^npm_(package_|lifecycle_|config_(local_prefix|allow_scripts)$)/;
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !FROM_NPM_RUN.test(name))),
  PALIMPSEST_KEYS: join(root, 'keys'),
  npm_config_better_sqlite3_local_prebuilds: root,
};
const run = (cwd, command, ...args) => promisify(execFile)(command, args, { cwd, env, maxBuffer: 2 ** 26 });

/** Offers the checkout's SQLite driver as a prebuilt one, which saves compiling it six times. */
function offerDriver() {
  const { version } = JSON.parse(readFileSync(join(DRIVER, 'package.json'), 'utf8'));
  const { versions, platform, arch } = process;
  const name = `better-sqlite3-v${version}-node-v${versions.modules}-${platform}-${arch}.tar.gz`;
  return run(DRIVER, 'tar', 'czf', join(root, name), 'build/Release/better_sqlite3.node');
}

async function tarball() {
  const { stdout } = await run(CHECKOUT, 'npm', 'pack', '--silent', '--pack-destination', root);
  return join(root, stdout.trim().split('\n').at(-1));
}

/** Holds the checkout as it stands, committed or not. */
async function repository() {
  const folder = join(root, 'repository');
  const filter = (path) => !['.git', 'node_modules', 'dist'].includes(basename(path));
  cpSync(CHECKOUT, folder, { recursive: true, filter });
  const git = (line) => run(folder, 'git', ...line.split(' '));
  await git('init -q');
  await git('add -A');
  await git('-c user.name=Test -c user.email=test@example.org -c commit.gpgsign=false commit -qm Checkout');
  return `git+${pathToFileURL(folder)}`;
}

const PLACES = {
  async 'in a project'(folder, source) {
    if (!existsSync(join(folder, 'package.json'))) writeFileSync(join(folder, 'package.json'), '{}');
    await run(folder, 'npm', 'install', '--prefer-offline', source);
    return join(folder, 'node_modules/.bin/palimpsest');
  },
  async globally(folder, source) {
    await run(folder, 'npm', 'install', '--prefer-offline', '--global', '--prefix', folder, source);
    return join(folder, 'bin/palimpsest');
  },
};

async function startDemo(cwd, bin) {
  const args = ['demo', '--json', '--into', 'sample'];
  const demo = spawn(bin, args, { cwd, env, stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(demo, 'exit');
  onTestFinished(() => (demo.kill(), exited));
  for await (const line of createInterface(demo.stdout)) return JSON.parse(line);
  throw new Error('The demo ended without serving.');
}

describe('installed outside the checkout', () => {
  const open = useBrowser();
  const sources = {};
  beforeAll(async () => {
    await offerDriver();
    Object.assign(sources, { tarball: await tarball(), 'git URL': await repository() });
  });

  const ways = ['tarball', 'git URL'].flatMap((from) => Object.keys(PLACES).map((place) => [from, place]));
  test.each(ways)('from a %s, %s, the demo, its console and the self-test work', async (from, place) => {
    const folder = join(root, `${from} ${place}`.replaceAll(' ', '-'));
    mkdirSync(folder);
    const bin = await PLACES[place](folder, sources[from]);
    const palimpsest = (...args) => run(folder, bin, ...args);
    const install = (name) => PLACES[place](folder, name);

    const { url, link, verified, packet, key } = await startDemo(folder, bin);
    expect(verified).toBe(true);
    const page = await open(url);
    await page.goto(link);
    await follow(page, 'PV-2026-004502');
    await shows(page, 'causality');
    expect((await fetch(`${url}/docs`)).status).toBe(200);
    expect((await fetch(`${url}/docs/swagger-ui-bundle.js`)).status).toBe(200);

    // Each of these reads files or starts a worker of the package's own.
    const count = 'SELECT (COUNT(*) AS ?n) { ?s ?p ?o }';
    await palimpsest('query', count, '--packet', packet, '--key', key);
    await palimpsest('qualify', 'init');
    await palimpsest('verifier');
    const { stdout, stderr } = await palimpsest('selftest', '--json');
    expect(JSON.parse(stdout)).toMatchObject({ ok: true });
    expect(stderr).not.toMatch(/Warning/);

    // KurrentDB's client is left out, and the step that the error names is enough.
    const kurrent = await startKurrentDouble();
    onTestFinished(() => kurrent.close());
    const createToken = () =>
      palimpsest('tokens', 'create', '--role', 'app', '--name', 'a', '--store', kurrent.url);
    const refusal = await createToken().catch((error) => error.stderr);
    expect(refusal).toEqual(expect.stringContaining('KurrentDB needs its client'));
    await install(/`npm install (\S+)`/.exec(refusal)[1]);
    await createToken();
  });
});
