import { Problem } from '@palimpsest/problem';
import { resolve } from 'node:path';
import { openSqliteStore } from './sqlite.js';
import { parseStoreUrl } from './store-url.js';
import type { LogStore } from './store.js';

export interface StoreLocation {
  data: string;
  store?: string;
}

const BESIDE_KURRENT = 'beside-kurrentdb.db';

/** Returns a name for the store that is safe to show, because it has no credentials. */
export const storeName = ({ data, store }: StoreLocation): string =>
  store ? parseStoreUrl(store).name : resolve(data);

/**
 * Opens a store, or returns undefined if it has no tables and `create` is false. Only that store's driver is loaded.
 */
export async function openStore(location: StoreLocation, create: boolean): Promise<LogStore | undefined> {
  const store = await openDriver(location, create);
  try {
    await store?.log.checkFormat();
  } catch (error) {
    // A damaged store still opens, to be verified.
    if (error instanceof Problem && error.kind === 'integrity') return store;
    await store?.close();
    throw error;
  }
  return store;
}

/** KurrentDB's client is large and has a native part, so only those who use it install it. */
async function loadKurrent() {
  try {
    return await import('./kurrent.js');
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code !== 'ERR_MODULE_NOT_FOUND' || !message.includes('@kurrent/kurrentdb-client')) throw error;
    const advice =
      'KurrentDB needs its client, which is not installed. Run `npm install @kurrent/kurrentdb-client@1.3` where you installed Palimpsest, with --global if you used that.';
    throw new Problem('unavailable', 'driver-not-installed', advice);
  }
}

async function openDriver({ data, store }: StoreLocation, create: boolean): Promise<LogStore | undefined> {
  if (!store) return openSqliteStore(data, create);
  const address = parseStoreUrl(store);
  const postgres = address.kind === 'postgres' ? address : address.sql;
  const openSql = async (creates: boolean) =>
    postgres
      ? (await import('./postgres.js')).openPostgresStore(postgres, creates, address.kind === 'kurrentdb')
      : openSqliteStore(data, creates, BESIDE_KURRENT);
  if (address.kind === 'postgres') return openSql(create);
  return (await loadKurrent()).openKurrentStore(address, openSql, create);
}
