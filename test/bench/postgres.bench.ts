import { openLedger } from '@palimpsest/ledger';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { hasPostgres, runSql, testServer, withParts } from '../support/postgres.js';
import { appending, perSecond, replaying } from './against-emmett.js';
import { ledgerIn, timeNode } from './command.js';
import { inNewDatabase } from './database.js';
import { openEmmettOnPostgres } from './emmett-postgres.js';
import { load, ROUTES, startConversations, urlOf } from './http-load.js';
import { atLeast, rate, type Result, sideBySide } from './measure.js';

const WARM_UP_REQUESTS = 10_000;

function withStores<T>(server: string, work: (stores) => Promise<T>): Promise<T> {
  return inNewDatabase(server, async (store, folder) => {
    const ledger = await openLedger({ data: folder, keys: folder, store, create: {} });
    const emmett = await openEmmettOnPostgres(store);
    // Both are read with the statistics that a database in use would have.
    const settle = () => runSql(store, 'VACUUM ANALYZE');
    const plain = await new pg.Client(store).connect();
    await plain.query('CREATE TABLE plain_events (stream text, body text)');
    const insert = (...values: string[]) =>
      plain.query({ name: 'insert', text: 'INSERT INTO plain_events VALUES ($1, $2)', values });
    return work({ name: 'PostgreSQL', ledger, emmett, insert, settle }).finally(() =>
      Promise.all([ledger.close(), emmett.close(), plain.end()]),
    );
  });
}

/** Starts servers of a new ledger, each with its own copy of the keys. Adds them to `running`. */
async function serve(count: number, store: string, folder: string, running) {
  const env = (server: number) => ({ ...ledgerIn(join(folder, `${server}`)), PALIMPSEST_STORE: store });
  const created = timeNode(
    ['dist/palimpsest.js', 'tokens', 'create', '--role', 'app', '--name', 'bench', '--json'],
    env(0),
  );
  const { token } = JSON.parse(created.stdout);
  for (let n = 1; n < count; n++) cpSync(env(0).PALIMPSEST_KEYS, env(n).PALIMPSEST_KEYS, { recursive: true });
  const urls: string[] = [];
  for (let n = 0; n < count; n++) {
    const child = spawn(process.execPath, ['dist/palimpsest.js', 'serve', '--port', '0', '--json'], {
      env: env(n),
      stdio: ['ignore', 'pipe', 2],
    });
    running.push({ child, exit: once(child, 'exit') });
    urls.push(await urlOf(child));
  }
  await startConversations(urls[0], token);
  return (milliseconds: number) =>
    rate(() => load(urls, token, ROUTES['conversation messages'], milliseconds));
}

/** A server's code is compiled as it runs, so each is given the same number of requests first. */
async function warmUp(loadFor: (milliseconds: number) => Promise<number>, servers: number): Promise<void> {
  for (let sent = 0; sent < servers * WARM_UP_REQUESTS;) sent += await loadFor(1000);
}

function threeServers(server: string, quick: boolean): Promise<Result> {
  return inNewDatabase(server, async (url, folder) => {
    const running = [];
    try {
      const start = (count: number, schema: string) =>
        serve(count, withParts(url, { schema }), join(folder, schema), running);
      const [three, one] = [await start(3, 'three'), await start(1, 'one')];
      await warmUp(three, 3);
      await warmUp(one, 1);
      const milliseconds = quick ? 1000 : 2000;
      const { ours, theirs, ratio, spread } = await sideBySide(
        quick ? 3 : 7,
        () => three(milliseconds),
        () => one(milliseconds),
      );
      return atLeast(
        'HTTP append, PostgreSQL, three servers over one',
        ratio,
        0.8,
        `${spread}: ${perSecond(ours)}; one ${perSecond(theirs)}`,
      );
    } finally {
      for (const { child } of running) child.kill();
      await Promise.all(running.map(({ exit }) => exit));
    }
  });
}

export async function run({ quick }: { quick: boolean }): Promise<Result[]> {
  if (!hasPostgres)
    throw new Error('This benchmark needs PostgreSQL. Install it, or set PALIMPSEST_TEST_POSTGRES.');
  const { url, close } = await testServer();
  try {
    return [
      await withStores(url, (stores) => appending(stores, 64, 6, quick)),
      await withStores(url, (stores) => appending(stores, 1, 1.5, quick)),
      ...(await withStores(url, (stores) => replaying(stores, quick))),
      await threeServers(url, quick),
    ];
  } finally {
    await close();
  }
}
