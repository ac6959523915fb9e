import { Problem } from '@palimpsest/problem';
import {
  damaged,
  eventAltered,
  type EventBytes,
  ledgerClosed,
  type LogStore,
  type StoreRange,
} from '@palimpsest/store';
import { HANDOVER_PURPOSE, type NodeId, proveConsistency, proveInclusion, signNote } from '@palimpsest/tlog';
import { randomUUID } from 'node:crypto';
import { Appender } from './append/appender.js';
import { firstUse, receiptFinder, replayReceipt, fingerprintRequest } from './append/receipts.js';
import { Checkpointer, openStoredCheckpoint } from './checkpoints/checkpointer.js';
import { Heads } from './checkpoints/heads.js';
import { SEAL_PURPOSE } from './checkpoints/seal.js';
import { storedNodes } from './checkpoints/stored-tree.js';
import type { Envelope, LedgerEvent } from './envelope.js';
import type { Genesis } from './genesis.js';
import { CheckedSuccession } from './read/checked-succession.js';
import type { LedgerKeys } from './keys/keys.js';
import { type LostRestriction, Restrictions, restricts } from './keys/restrictions.js';
import type { Succession } from './keys/succession.js';
import type {
  Append,
  CheckedPage,
  Idempotency,
  Ledger,
  LogRange,
  Receipt,
  SignedCheckpoint,
  StreamRange,
  StreamSelection,
} from './ledger.js';
import { noKey } from './problems.js';
import { readCheckedLog } from './read/log-reader.js';
import { readCheckedStream } from './read/stream-reader.js';
import { Subscribers } from './read/subscribers.js';

const PROOFS_AT_ONCE = 512;

export interface LedgerParts {
  store: LogStore;
  genesis: Genesis;
  firstLeaf: Buffer;
  /** The succession as it was at opening. Only a damaged ledger lacks one. */
  succession: Succession | undefined;
  keys: LedgerKeys | undefined;
  /** Where the keys were looked for. */
  keysFolder: string;
  clock: () => Date;
  /** True if the ledger was opened for `auditLog`, which leaves the keys folder as it finds it. */
  audit: boolean;
}

function parseStored(envelope: string): Envelope {
  try {
    return JSON.parse(envelope) as Envelope;
  } catch {
    throw damaged('event-altered', 'A stored envelope is not JSON');
  }
}

/** A ledger on any store. */
export class StoredLedger implements Ledger {
  readonly origin;
  readonly firstKey;
  readonly marks;
  readonly hasKey;
  readonly sql;
  /** The keys that vouch for the head. An audit does without them if they are from before a rotation. */
  readonly headKeys;
  readonly #instance = randomUUID();
  readonly #log;
  readonly #heads;
  readonly #succession;
  readonly #findReceipt;
  readonly #subscribers = new Subscribers();
  readonly #writer: { keys: LedgerKeys; appender: Appender; checkpointer: Checkpointer } | undefined;
  #closing: Promise<void> | undefined;
  /** The checkpoint that follows the latest restriction. */
  #keeping: Promise<unknown> | undefined;

  constructor(readonly parts: LedgerParts) {
    const { store, genesis, firstLeaf, keys, clock } = parts;
    this.origin = parts.succession?.changes.at(-1)?.key.name ?? genesis.origin;
    this.firstKey = genesis.key;
    this.marks = { development: genesis.development, sample: genesis.sample };
    this.hasKey = keys !== undefined;
    this.sql = store.sql;
    this.#log = store.log;
    this.#findReceipt = receiptFinder(store.log);
    const isStale =
      parts.audit && parts.succession?.changes[0] && !keys?.macKeys.has(parts.succession.current);
    this.headKeys = isStale ? undefined : keys;
    const heads = (this.#heads = new Heads(store.log, firstLeaf, this.headKeys));
    this.#succession = new CheckedSuccession(store.log, heads, () => {
      if (parts.succession) return parts.succession;
      throw eventAltered(0);
    });
    if (!keys) return;
    const checkpointer = new Checkpointer(store, keys, heads, this.#succession);
    if (store.server && !store.readOnly && !parts.audit) checkpointer.followOtherMachines();
    const onCommit = () => this.#subscribers.wake();
    this.#writer = {
      keys,
      checkpointer,
      appender: new Appender({ store, keys, heads, checkpointer, clock, onCommit }),
    };
  }

  get #keyed() {
    if (this.#writer) return this.#writer;
    throw noKey(this.origin, this.parts.keysFolder);
  }

  get knownSuccession(): Succession {
    return this.#succession.known;
  }

  get verifierKey(): string {
    return this.knownSuccession.current.text;
  }

  async succession(): Promise<Succession> {
    return (await this.#succession.current()).succession;
  }

  async append(append: Append) {
    if (this.#closing) throw ledgerClosed();
    const { appender } = this.#keyed;
    if (!restricts(append)) return appender.append(append);
    const receipt = await appender.append(append);
    await this.#keepRestrictions();
    return receipt;
  }

  /** A checkpoint copies restrictions to the keys folder, and none is acknowledged before that. */
  async #keepRestrictions(): Promise<void> {
    await (this.#keeping = this.#keyed.checkpointer.checkpoint());
  }

  /** Returns the restrictions that the keys folder holds and this log lacks, whether or not they were applied again. */
  async lostRestrictions(): Promise<LostRestriction[]> {
    const { keys } = this.parts;
    return keys ? new Restrictions(keys).lostBy(this.#log, this.knownSuccession) : [];
  }

  async checkAppendable(): Promise<void> {
    await this.#keyed.checkpointer.allowAppend();
  }

  async recall(idempotency: Idempotency): Promise<Receipt | undefined> {
    const { keys } = this.#keyed;
    const fingerprint = fingerprintRequest(keys, idempotency);
    const stored = await this.#findReceipt(fingerprint.id);
    const receipt = stored && replayReceipt(fingerprint, await firstUse(this.#log, this.#heads, stored));
    if (receipt instanceof Problem) throw receipt;
    // The request may be the retry of a restriction that was stored, and then failed to reach the keys folder.
    if (receipt) await this.#keeping?.catch(() => this.#keepRestrictions());
    return receipt;
  }

  size(): Promise<number> {
    return this.#log.size();
  }

  async #upToHead({ from = 0, to = Infinity, bodies = true }: LogRange): Promise<StoreRange> {
    return { from: Math.max(from, 0), to: Math.min(to, await this.size()), bodies };
  }

  async *read(range: LogRange = {}): AsyncIterable<LedgerEvent[]> {
    for await (const page of this.#log.texts(await this.#upToHead(range))) {
      yield page.map(({ envelope, body }) => ({ envelope: parseStored(envelope), body }));
    }
  }

  async *readBytes(range: LogRange = {}): AsyncIterable<EventBytes[]> {
    yield* this.#log.events(await this.#upToHead(range));
  }

  readBodies(positions: readonly number[]) {
    return this.#log.bodyTexts(positions);
  }

  async *readChecked({ from = 0, to = Infinity, bodies = true }: LogRange = {}): AsyncIterable<CheckedPage> {
    const head = await this.#heads.current();
    yield* readCheckedLog(this.#log, head, { from: Math.max(from, 0), to: Math.min(to, head.size), bodies });
  }

  subscribe(range: Omit<LogRange, 'to'>, signal: AbortSignal): AsyncIterable<LedgerEvent[]> {
    return this.#subscribers.follow(this, range, signal);
  }

  async streamHead(stream: string) {
    this.parts.store.checkInPlace?.();
    await this.#heads.current();
    return this.knownStreamHead(stream);
  }

  async knownStreamHead(stream: string) {
    const last = (await this.#heads.view([stream])).streams.get(stream);
    return last && { ...last };
  }

  readStream(stream: string, range: StreamSelection = {}) {
    return readCheckedStream(this.#log, this.#heads, stream, range);
  }

  readStreamBytes(stream: string, { from = 0, to = Infinity, bodies = true }: StreamRange = {}) {
    return this.#log.streamEvents(stream, { from, to: Math.min(to + 1, Number.MAX_SAFE_INTEGER), bodies });
  }

  async digestStream(stream: string, { from, to }: { from: number; to: number }): Promise<string> {
    return `${this.#instance} ${await this.#log.digestStream(stream, from, to + 1)}`;
  }

  streamEnds() {
    return this.#log.streamEnds();
  }

  bodySizes(range: Parameters<Ledger['bodySizes']>[0]) {
    return this.#log.bodySizes(range);
  }

  async checkpoint(): Promise<SignedCheckpoint> {
    if (this.#writer && !this.parts.store.readOnly) return this.#writer.checkpointer.checkpoint();
    const stored = openStoredCheckpoint(await this.#log.newestCheckpoint(), await this.succession());
    return stored ?? this.#keyed.checkpointer.checkpoint();
  }

  async proveInclusion(positions: readonly number[], size: number): Promise<Buffer[][]> {
    await this.#checkReached(size);
    const proofs: Buffer[][] = [];
    for (let at = 0; at < positions.length; at += PROOFS_AT_ONCE) {
      proofs.push(
        ...(await proveInclusion(positions.slice(at, at + PROOFS_AT_ONCE), size, storedNodes(this.#log))),
      );
    }
    return proofs;
  }

  async proveConsistency(oldSize: number, newSize: number): Promise<Buffer[]> {
    await this.#checkReached(newSize);
    return proveConsistency(oldSize, newSize, storedNodes(this.#log));
  }

  async subtreeHashes(spans: readonly { from: number; to: number }[]): Promise<Buffer[]> {
    await this.#checkReached(spans.reduce((size, { to }) => Math.max(size, to), 0));
    const nodes = spans.map(({ from, to }): NodeId => ({
      level: Math.log2(to - from),
      index: from / (to - from),
    }));
    if (!nodes.every(({ level, index }) => Number.isInteger(level) && Number.isInteger(index))) {
      throw new RangeError('A span is not a complete subtree');
    }
    const hashes: Buffer[] = [];
    for (let at = 0; at < nodes.length; at += PROOFS_AT_ONCE) {
      hashes.push(...(await storedNodes(this.#log)(nodes.slice(at, at + PROOFS_AT_ONCE))));
    }
    return hashes;
  }

  async #checkReached(size: number): Promise<void> {
    const reached = await this.size();
    if (size <= reached) return;
    throw new Problem('invalid', 'proof-out-of-range', `The ledger holds ${reached} events, not ${size}.`);
  }

  fingerprint(purpose: string, content: string): string {
    return this.#keyed.keys.fingerprint(`fingerprint ${JSON.stringify(purpose)}`, content).toString('hex');
  }

  mac(purpose: string, content: string): string {
    return this.#keyed.keys.mac(`mac ${JSON.stringify(purpose)}`, content).toString('hex');
  }

  async signNote(text: string): Promise<string> {
    const [purpose = ''] = text.split('\n', 1);
    if (['', this.origin, SEAL_PURPOSE, HANDOVER_PURPOSE].includes(purpose)) {
      throw new Error("A note's first line must name a purpose of its own");
    }
    const { checkpointer } = this.#keyed;
    return signNote(text, checkpointer.signerOf((await checkpointer.checkSignable()).key));
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  async #close(): Promise<void> {
    try {
      await this.#writer?.appender.settled();
      this.#subscribers.end();
      await this.#writer?.checkpointer.close();
    } finally {
      await this.parts.store.close();
    }
  }
}
