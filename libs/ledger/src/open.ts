import { Problem } from '@palimpsest/problem';
import { damaged, eventAltered, isEmpty, type LogReader, openStore, storeName } from '@palimpsest/store';
import { leafHash, parseVerifierKey } from '@palimpsest/tlog';
import { finishRotation } from './checkpoints/unfinished-rotation.js';
import { createLedger, type Genesis, parseGenesis } from './genesis.js';
import { defaultKeysFolder, LedgerKeys } from './keys/keys.js';
import { readSuccession, Succession } from './keys/succession.js';
import type { Ledger } from './ledger.js';
import { damagedBy } from './problems.js';
import { type LedgerParts, StoredLedger } from './stored-ledger.js';

export interface OpenOptions {
  data: string;
  /** The keys folder; by default in the user's config folder. */
  keys?: string;
  /** The URL of a store other than SQLite in the data folder. */
  store?: string;
  /** Creates the ledger, with these marks, if there is none. */
  create?: { development?: boolean; sample?: boolean };
  /** Opens the ledger however damaged it is, for `auditLog`. */
  audit?: boolean;
  clock?: () => Date;
}

type Identity = Pick<LedgerParts, 'genesis' | 'firstLeaf' | 'keys' | 'succession'>;

const noLedger = (options: OpenOptions): Problem =>
  new Problem(
    'not-found',
    'no-ledger',
    `There is no ledger in ${storeName(options)}. Name its ${options.store ? 'store with --store' : 'folder with --data'}, or start one with \`palimpsest import\` or \`palimpsest serve\`.`,
  );

async function firstEnvelope(log: LogReader): Promise<Buffer | undefined> {
  for await (const [event] of log.events({ from: 0, to: 1, bodies: false })) return event?.envelope;
  return undefined;
}

function firstKey({ key }: Pick<Genesis, 'key'>) {
  try {
    return parseVerifierKey(key);
  } catch {
    return undefined;
  }
}

async function identify(log: LogReader, keysFolder: string): Promise<Identity> {
  const envelope = await firstEnvelope(log);
  const genesis = envelope && parseGenesis(envelope);
  const first = genesis && firstKey(genesis);
  if (!first) throw eventAltered(0);
  const succession = await readSuccession(log, first, (fault) => {
    throw damagedBy(fault);
  });
  const keys = LedgerKeys.find(keysFolder, genesis.origin, succession.changes.at(-1)?.key.name);
  const known = keys?.knownKeys() ?? [];
  if (keys && (!succession.includesAny(known) || succession.breakAfter(known)))
    throw damaged('key-mismatch', `The ledger names another key than the one in ${keys.originFolder}`);
  return { genesis, firstLeaf: leafHash(envelope), keys, succession };
}

/** Identifies a damaged ledger from whatever still names it, so that its keys can judge the rest. */
async function identifyDamaged(log: LogReader, keysFolder: string): Promise<Identity> {
  const lost = () => undefined;
  const envelope = (await firstEnvelope(log).catch(lost)) ?? Buffer.alloc(0);
  const genesis = parseGenesis(envelope);
  const latest = (await log.head().catch(lost))?.origin;
  const origins = [
    genesis?.origin,
    latest,
    (await log.newestCheckpoint().catch(lost))?.note.split('\n', 1)[0],
  ].filter((origin) => typeof origin === 'string');
  const first = genesis && firstKey(genesis);
  const succession = first && (await readSuccession(log, first, lost).catch(() => new Succession(first)));
  const named = succession?.changes.at(-1)?.key.name;
  const find = (origin: string) =>
    named
      ? LedgerKeys.find(keysFolder, origin, named)
      : (LedgerKeys.find(keysFolder, origin, latest) ?? LedgerKeys.find(keysFolder, origin));
  const keys = origins.map(find).find(Boolean);
  const unknown = { origin: keys?.origin ?? origins[0] ?? '', key: keys?.signer.key.text ?? '' };
  return {
    genesis: genesis ?? { ...unknown, development: false, sample: false },
    firstLeaf: leafHash(envelope),
    keys,
    succession,
  };
}

/** Opens a ledger. Throws `no-ledger`, and makes nothing, if there is none and `create` is not given. */
export async function openLedger(options: OpenOptions): Promise<Ledger> {
  const { create, audit = false, clock = () => new Date() } = options;
  const keysFolder = options.keys ?? defaultKeysFolder();
  const store = await openStore(options, create !== undefined);
  if (!store) throw noLedger(options);
  try {
    const empty = await isEmpty(store.log).catch((error: unknown) => {
      if (audit && error instanceof Problem && error.kind === 'integrity') return false;
      throw error;
    });
    if (empty && !create) throw noLedger(options);
    const created = empty && (await createLedger(store, keysFolder, create ?? {}, clock()));
    const identity = await (audit ? identifyDamaged : identify)(store.log, keysFolder);
    const ledger = new StoredLedger({ ...identity, store, keysFolder, clock, audit });
    await finishRotation(ledger);
    if (created) await ledger.checkpoint();
    return ledger;
  } catch (error) {
    await store.close();
    throw error;
  }
}
