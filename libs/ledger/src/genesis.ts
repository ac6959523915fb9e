import type { LogStore } from '@palimpsest/store';
import { Frontier } from '@palimpsest/tlog';
import { draftWrites } from './append/draft.js';
import { GroupBuilder } from './append/group-builder.js';
import { parseEnvelope } from './chain.js';
import { Head } from './checkpoints/head.js';
import { LEDGER_STREAM, NO_STREAM } from './envelope.js';
import { claimHome } from './keys/home.js';
import { LedgerKeys } from './keys/keys.js';

const TYPE = 'ledger.created';

/** What a ledger's first event fixes. */
export interface Genesis {
  origin: string;
  key: string;
  development: boolean;
  sample: boolean;
}

/** Parses the envelope of a ledger's first event. Returns undefined for any other bytes. */
export function parseGenesis(bytes: Buffer): Genesis | undefined {
  const { envelope } = parseEnvelope(bytes);
  if (envelope?.type !== TYPE) return undefined;
  const { origin, key, development, sample } = (envelope.meta ?? {}) as Partial<Genesis>;
  if (typeof origin !== 'string' || typeof key !== 'string') return undefined;
  return { origin, key, development: development === true, sample: sample === true };
}

/** Makes keys and commits the first event, unless another process gets there first. Returns true if this call did. */
export async function createLedger(
  store: LogStore,
  keysFolder: string,
  { development = false, sample = false }: Partial<Genesis>,
  now: Date,
): Promise<boolean> {
  // The keys are on disk first: a ledger without them could never be extended.
  const keys = await LedgerKeys.create(keysFolder);
  const meta: Genesis = { origin: keys.origin, key: keys.signer.key.text, development, sample };
  const events = [{ type: TYPE, meta, body: '{}' }];
  const write = { stream: LEDGER_STREAM, scope: 'default', expected: NO_STREAM, events };
  const builder = new GroupBuilder(
    keys,
    { head: new Head(new Frontier(), null), streams: new Map() },
    now.toISOString(),
  );
  builder.add({ writes: draftWrites({ actor: 'operator', rules: 1, writes: [write] }), reads: [] });
  let created = true;
  await store.append(builder.group()!, async () => {
    created = false;
    await keys.discard();
    return undefined;
  });
  if (created) await claimHome(keys, store);
  return created;
}
