// Whoever can make a head's MAC can have the ledger sign events of their own. So each signing key has a MAC key,
// which a rotation retires with it. Retired ones are kept, since they still vouch for older copies of the store.
import { replaceFile } from '@palimpsest/store';
import { decodeHash, type VerifierKey } from '@palimpsest/tlog';
import { createHmac, createSecretKey, type KeyObject, randomBytes } from 'node:crypto';
import { dirname } from 'node:path';
import { keyRotated } from '../problems.js';
import { readEntryFile } from './key-files.js';

/** Returns the HMAC-SHA-256 of `label`, a newline and `content`. A label has no newline, so no two purposes meet. */
export function hmac(secret: KeyObject, label: string, content: string): Buffer {
  // UTF-8 would turn every lone surrogate into the same bytes.
  const message = content.isWellFormed()
    ? `${label}\n${content}`
    : `${label} escaped\n${JSON.stringify(content)}`;
  return Buffer.from(createHmac('sha256', secret).update(message).digest('binary'), 'binary');
}

export interface MacKey {
  /** The verifier key that this MAC key goes with. */
  key: string;
  secret: KeyObject;
  /** The log's size when this key came into force, or 0 for an origin's first key. */
  from: number;
}

/** An entry without `from` belongs to a rotation that is under way or was cut short. */
type Entry = Omit<MacKey, 'from'> & Partial<MacKey>;

const hasBegun = (entry: Entry): entry is MacKey => entry.from !== undefined;

const parse = (text: string): Entry[] =>
  (JSON.parse(text) as { key: string; secret: string; from?: number }[]).map((entry) => ({
    ...entry,
    secret: createSecretKey(decodeHash(entry.secret)!),
  }));

/** One origin's MAC keys, oldest first. The caller keeps other writers out. */
export class MacKeys {
  #entries: Entry[] = [];

  constructor(private readonly path: string) {
    this.#read();
  }

  /** True if no key is in force, which means that the keys' file is lost. */
  get isEmpty(): boolean {
    return !this.#entries.some(hasBegun);
  }

  has({ text }: VerifierKey): boolean {
    return this.#entries.some(({ key }) => key === text);
  }

  /** Returns the MAC key for the head of `size` events, or by default the key in force. */
  at(size = Infinity): MacKey {
    const found = this.#begunBy(size);
    if (found) return found;
    throw keyRotated(dirname(this.path));
  }

  /**
   * Reports whether the right key for a head of `size` events `fits` it. The head says that its key began at `from`.
   */
  vouches(size: number, from: number, fits: (key: MacKey) => boolean): boolean {
    const isLater = () => from <= size && from > (this.#begunBy(Infinity)?.from ?? -1);
    if (isLater()) this.#read();
    if (!isLater()) return fits(this.at(size));
    const waiting = this.#entries.findLast((entry) => !hasBegun(entry));
    if (!waiting || !fits({ ...waiting, from })) throw keyRotated(dirname(this.path));
    waiting.from = from;
    return true;
  }

  /** Makes and stores a MAC key for `key`, replacing any that never came into force. */
  async add({ text: key }: VerifierKey, from?: number): Promise<KeyObject> {
    const secret = createSecretKey(randomBytes(32));
    this.#read();
    await this.#write([...this.#entries.filter(hasBegun), { key, secret, from }]);
    return secret;
  }

  /**
   * Brings the MAC key of `key` into force at the size `from`. Only this process knows of that until `save` is
   * called.
   */
  begin({ text }: VerifierKey, from: number): void {
    const entry = this.#entries.find(({ key }) => key === text);
    if (entry) entry.from ??= from;
  }

  save(): Promise<void> {
    this.#read();
    return this.#write(this.#entries);
  }

  #begunBy(size: number): MacKey | undefined {
    return this.#entries.findLast((entry): entry is MacKey => hasBegun(entry) && entry.from <= size);
  }

  #read(): void {
    const learnt = new Map(this.#entries.map(({ key, from }) => [key, from]));
    const stored = readEntryFile(this.path, parse) ?? [];
    this.#entries = stored.map((entry) => ({ ...entry, from: entry.from ?? learnt.get(entry.key) }));
  }

  async #write(entries: Entry[]): Promise<void> {
    const stored = entries.map((entry) => ({ ...entry, secret: entry.secret.export().toString('base64') }));
    await replaceFile(this.path, JSON.stringify(stored));
    this.#entries = entries;
  }
}
