import { openStore } from '@palimpsest/ledger';
import { leafHash } from '@palimpsest/tlog';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'vitest';
import { KurrentStream } from '../../libs/store/src/kurrent-stream.js';
import { parseStoreUrl } from '../../libs/store/src/store-url.js';
import { startKurrentDouble } from '../support/kurrent-double.js';
import { scratchPostgres } from '../support/postgres-schemas.js';
import { hasPostgres, runSql, uniqueName } from '../support/postgres.js';
import { scratchFolders } from '../support/scratch-ledger.js';
import { needs } from '../support/skips.js';
import { slow } from '../support/tiers.js';

const TABLES = ['head', 'events', 'bodies', 'nodes', 'receipts', 'streams', 'checkpoints'].map(
  (name) => `log_${name}`,
);

export const schemaOf = (store) => parseStoreUrl(store).schema;

const sqlite = {
  name: 'SQLite',
  tier: {},
  async place() {
    const { data, keys } = scratchFolders();
    return { data, keys };
  },
  async copy({ data, keys }) {
    const copy = join(scratchFolders().root, 'copy');
    cpSync(data, copy, { recursive: true });
    return { data: copy, keys };
  },
  async unguard() {},
};

export const postgres = {
  name: 'PostgreSQL',
  tier: slow,
  place: async () => ({ ...(await sqlite.place()), store: await scratchPostgres() }),
  async copy(options) {
    const copy = { ...options, store: await scratchPostgres() };
    await (await openStore(copy, true)).close();
    const [from, to] = [schemaOf(options.store), schemaOf(copy.store)];
    await runSql(
      copy.store,
      TABLES.map((table) => `INSERT INTO ${to}.${table} TABLE ${from}.${table}`).join(';'),
    );
    return copy;
  },
  unguard: (ledger) => ledger.sql.run('DROP FUNCTION log_refuse CASCADE'),
};

let double;
/** One double serves every file of a test process, and ends with it. */
export const kurrentDouble = () => (double ??= startKurrentDouble());

function kurrentOn(name, serverUrl) {
  const newStream = async () => {
    const url = await serverUrl();
    return `${url}${url.includes('?') ? '&' : '?'}stream=${uniqueName()}`;
  };
  return {
    ...sqlite,
    name,
    tier: slow,
    place: async () => ({ ...(await sqlite.place()), store: await newStream() }),
    // An editor who shortens the log in SQL must be rid of the stream's tail too.
    dropTail: async (options) => (options.store = await newStream()),
    async copy(options) {
      const copy = { ...(await sqlite.copy(options)), store: await newStream() };
      const [from, to] = [options, copy].map(({ store }) => new KurrentStream(parseStoreUrl(store)));
      const envelopes = [...(await from.read(0, 1000))];
      await to.append(
        envelopes.map(([position, envelope]) => ({ position, envelope, leaf: leafHash(envelope) })),
      );
      await Promise.all([from.close(), to.close()]);
      return copy;
    },
  };
}

export const kurrent = kurrentOn('a KurrentDB double', async () => (await kurrentDouble()).url);
const { KURRENTDB_URL } = process.env;

/**
 * Every suite in this folder runs on each of these. `place` gives `openLedger`'s options for a ledger
 * that does not exist yet; `copy` gives those for a copy of a closed ledger's store, with the same keys.
 * `unguard` does what the database's owner would before editing the log.
 */
export const stores = [
  sqlite,
  hasPostgres && postgres,
  kurrent,
  KURRENTDB_URL && kurrentOn('KurrentDB', () => KURRENTDB_URL),
].filter(Boolean);

/** Defines a suite once for each store, in that store's tier, and shows as skipped those that are missing. */
export function describeStores(name, suite) {
  for (const store of stores) describe.each([store])(name, store.tier, suite);
  skipMissingStores();
}

export function skipMissingStores() {
  if (!hasPostgres) it.skip('on PostgreSQL: install it, or set PALIMPSEST_TEST_POSTGRES', slow);
  if (!KURRENTDB_URL) it('on a real KurrentDB: set KURRENTDB_URL', { ...slow, ...needs('kurrentdb', false) });
}
