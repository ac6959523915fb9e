import type { StoredHead } from '@palimpsest/store';
import { Frontier, type TreeHead } from '@palimpsest/tlog';
import type { LedgerKeys } from '../keys/keys.js';
import { hmac, type MacKey } from '../keys/mac-keys.js';

const FROM_BYTES = 8;

/** The log after one commit. */
export class Head implements TreeHead {
  #root: Buffer | undefined;

  constructor(
    readonly frontier: Frontier,
    /** The MAC is null before the first event. */
    readonly mac: Buffer | null,
    /** Nothing may extend a frozen head: the ledger has left this store, or has yet to arrive in full. */
    readonly frozen = false,
  ) {}

  get size(): number {
    return this.frontier.size;
  }

  get root(): Buffer {
    return (this.#root ??= this.frontier.root());
  }
}

/**
 * Returns the log's size at which a head's MAC key came into force. The MAC begins with that size, which tells other
 * processes of a rotation.
 */
export const macKeyStart = (mac: Buffer): number =>
  mac.length < FROM_BYTES ? 0 : Number(mac.readBigUInt64BE());

/**
 * Authenticates the tree's head. The MAC covers the first leaf too, so that a sound head vouches for the ledger's
 * key and marks.
 */
export function signHead(
  { origin, macKeys }: LedgerKeys,
  firstLeaf: Buffer,
  tree: Frontier,
  frozen = false,
  { secret, from }: Omit<MacKey, 'key'> = macKeys.at(tree.size),
): StoredHead {
  const frontier = tree.toBytes();
  const content = `${origin}\n${from}\n${firstLeaf.toString('base64')}\n${tree.size}\n${frontier.toString('base64')}`;
  const start = Buffer.allocUnsafe(FROM_BYTES);
  start.writeBigUInt64BE(BigInt(from));
  const mac = Buffer.concat([start, hmac(secret, frozen ? 'frozen head' : 'head', content)]);
  return { origin, size: tree.size, frontier, mac };
}

/**
 * Checks a stored head. Returns undefined if it is malformed or, where there are keys, was not written with the key
 * for its size. Throws `key-rotated` if it names a later key than they hold.
 */
export function readHead(
  stored: StoredHead | undefined,
  firstLeaf: Buffer,
  keys?: LedgerKeys,
): Head | undefined {
  const frontier = stored && Frontier.fromBytes(stored.size, stored.frontier);
  if (!frontier) return undefined;
  const { size, mac } = stored;
  if (!keys) return new Head(frontier, mac);
  const isSigned = (frozen: boolean, key: MacKey) =>
    signHead(keys, firstLeaf, frontier, frozen, key).mac.equals(mac);
  let frozen = false;
  const fits = (key: MacKey) => isSigned(false, key) || (frozen = isSigned(true, key));
  return keys.macKeys.vouches(size, macKeyStart(mac), fits) ? new Head(frontier, mac, frozen) : undefined;
}
