import { streamId, type StreamKind } from '@palimpsest/domain';
import type { Ledger } from '@palimpsest/ledger';
import { LRUCache } from 'lru-cache';
import { randomBytes } from 'node:crypto';

/** An app names its conversation in every request, so the ids of recent names are kept. */
const recentIds = new WeakMap<Ledger, LRUCache<string, string>>();

function keyedStream(ledger: Ledger, kind: StreamKind, scope: string, key: string): string {
  let ids = recentIds.get(ledger);
  if (!ids) recentIds.set(ledger, (ids = new LRUCache({ max: 5000 })));
  const name = JSON.stringify([scope, key]);
  let id = ids.get(kind + name);
  if (!id) ids.set(kind + name, (id = streamId(kind, ledger.fingerprint(`stream/${kind}`, name))));
  return id;
}

/**
 * Returns the stream's id for a name. A client's own name may be a case number, so only its keyed fingerprint enters
 * an envelope. Outer spaces are no part of a name, whether it is being given or looked up.
 */
export const namedStream = (ledger: Ledger, kind: StreamKind, scope: string, name: string): string =>
  keyedStream(ledger, kind, scope, name.trim());

export const newStream = (kind: StreamKind): string => streamId(kind, randomBytes(12).toString('hex'));

/** Returns a short keyed fingerprint that stands for these values in an envelope. */
export const keyOf = (ledger: Ledger, purpose: string, ...parts: unknown[]): string =>
  ledger.fingerprint(purpose, JSON.stringify(parts)).slice(0, 32);

export const importedStream = (ledger: Ledger, scope: string, key: string, copy = 0): string =>
  keyedStream(ledger, 'conv', `${scope}/imported/${copy}`, key);
