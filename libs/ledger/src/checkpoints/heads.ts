import {
  damaged,
  eventAltered,
  type LogReader,
  type StoredEvent,
  type StoredHead,
  type Tail,
} from '@palimpsest/store';
import { type Frontier, leafHash } from '@palimpsest/tlog';
import { Mutex } from 'async-mutex';
import { LRUCache } from 'lru-cache';
import { chainHead, type ChainHead, parseEnvelope } from '../chain.js';
import type { Envelope } from '../envelope.js';
import type { LedgerKeys } from '../keys/keys.js';
import { forked, rolledBack } from '../problems.js';
import { indexedHeads } from './stream-index.js';
import { sharedRuns } from '../shared-runs.js';
import { type Head, readHead } from './head.js';
import { frontierAt, isInTree, isPrefix } from './stored-tree.js';

const CACHED_STREAMS = 50_000;
/** Past this many new events from other processes, forgetting the streams' heads costs less than reading on. */
const CATCH_UP_EVENTS = 4096;

/** The log's head and some streams' heads, all as of one commit. */
export interface HeadsView {
  head: Head;
  streams: Map<string, ChainHead | undefined>;
}

function headOf({ envelope: bytes, position }: StoredEvent, leaf: Buffer): ChainHead {
  const { envelope } = parseEnvelope(bytes);
  if (!envelope) throw eventAltered(position);
  return chainHead(envelope, leaf);
}

/**
 * Reads a stream's head without checking the envelope's form. Use it only for bytes that a root is about to vouch
 * for.
 */
function uncheckedHeadOf(envelope: string, leaf: Buffer, position: number): ChainHead {
  try {
    return chainHead(JSON.parse(envelope) as Envelope, leaf);
  } catch {
    throw eventAltered(position);
  }
}

const isStoredAs = (head: Head, stored: StoredHead | undefined): boolean =>
  stored?.size === head.size && head.mac?.equals(stored.mac) === true;

/**
 * Starts a record of the head of every stream that has moved since the log had `from` events. The record is dropped
 * once it outgrows `room`, which is twice what was last needed, so that reading it again never costs more than it
 * saved.
 */
const recentHeads = (from: number, moved = new Map<string, ChainHead>()) => ({
  from,
  moved,
  room: Math.max(CACHED_STREAMS, 2 * moved.size),
});

/** Caches the log's head and its streams' heads, once this process has checked them. The cache only moves forwards. */
export class Heads {
  /** Returns the present head. This costs one query, unless other processes have moved the head far. */
  readonly current: () => Promise<Head>;
  readonly #cached = new LRUCache<string, ChainHead | false>({ max: CACHED_STREAMS });
  #head: Head | undefined;
  #proposed: { head: Head; moved: ReadonlyMap<string, ChainHead> } | undefined;
  #recent = recentHeads(0);
  readonly #replayMutex = new Mutex();

  constructor(
    private readonly log: LogReader,
    readonly firstLeaf: Buffer,
    private readonly keys: LedgerKeys | undefined,
  ) {
    this.current = sharedRuns(async () => {
      const known = this.#head;
      return this.accept(await log.tail(known?.size ?? Number.MAX_SAFE_INTEGER), known);
    }, log.isRemote);
  }

  /** The last head that this process saw. */
  get known(): Head | undefined {
    return this.#head;
  }

  /** Announces the commit under way, so that a reader who sees it first need not read its events back. */
  propose(head: Head, moved: ReadonlyMap<string, ChainHead>): void {
    this.#proposed = { head, moved };
  }

  /**
   * Checks a tail that the store returned, and advances to its head. `known` is the head that was known before the
   * tail was read.
   */
  async accept({ head: stored, from, envelopes }: Tail, known: Head | undefined): Promise<Head> {
    const proposed = this.#proposed;
    if ([known, this.#head].some((head) => head && isStoredAs(head, stored))) return this.#head!;
    if (proposed && isStoredAs(proposed.head, stored) && proposed.head.size > (known?.size ?? 0)) {
      this.advance(proposed.head, proposed.moved.values());
      return this.#head!;
    }
    const head = readHead(stored, this.firstLeaf, this.keys);
    if (!head) {
      throw damaged('head-altered', "The log's head or first event was changed without the ledger's key");
    }
    if (known && head.size < known.size) throw rolledBack(head.size, known.size);
    const isNear = known && head.size - known.size <= CATCH_UP_EVENTS;
    if (known && !isNear && !(await isPrefix(this.log, known, head))) throw forked(known.size);
    const atHand = known && from <= known.size ? envelopes?.slice(known.size - from) : undefined;
    this.advance(
      head,
      isNear ? (await this.#replay(known.frontier.copy(), head, atHand)).values() : undefined,
    );
    // Freezing changes a head's MAC but not its size.
    if (this.#head!.size === head.size) this.#head = head;
    return this.#head!;
  }

  /** Advances to a committed head. `moved` holds the streams' new heads, if they are known. */
  advance(head: Head, moved: Iterable<ChainHead> | undefined): void {
    if (this.#head && head.size <= this.#head.size) return;
    if (!moved && this.#head) this.#cached.clear();
    for (const last of moved ?? []) {
      this.#cached.set(last.stream, last);
      this.#recent.moved.set(last.stream, last);
    }
    if (!moved || this.#recent.moved.size > this.#recent.room) this.#recent = recentHeads(head.size);
    this.#head = head;
  }

  /** Returns the streams' heads as of the last head that this process saw, which may be behind the store's. */
  async view(names: Iterable<string>): Promise<HeadsView> {
    const head = this.#head ?? (await this.current());
    const streams: HeadsView['streams'] = new Map();
    const missing: string[] = [];
    for (const name of names) {
      const cached = this.#cached.get(name);
      if (cached === undefined && !streams.has(name)) missing.push(name);
      streams.set(name, cached || undefined);
    }
    if (missing.length === 0 && head === this.#head) return { head, streams };

    const { oldest, newest, heads } = await indexedHeads(this.log, this.keys, missing);
    await this.#reach(newest);
    return this.#withRecent(Math.min(oldest, head.size), (now, moved) => {
      for (const [name, cached] of streams) {
        const last = moved.get(name) ?? heads.get(name) ?? cached;
        streams.set(name, last);
        this.#cached.set(name, last ?? false);
      }
      return { head: now, streams };
    });
  }

  /** Returns the heads of the streams that have moved since the log had `from` events, and its size now. */
  async movedSince(from: number): Promise<{ size: number; moved: ChainHead[] }> {
    await this.#reach(from);
    return this.#withRecent(from, ({ size }, recent) => {
      const moved = [...recent.values()].filter(({ position }) => position >= from);
      this.#recent = recentHeads(from, new Map(moved.map((last) => [last.stream, last])));
      return { size, moved };
    });
  }

  /** Proves that a stored event is in the tree, and is filed under its own stream and revision. */
  async check(event: StoredEvent, head: Head): Promise<ChainHead> {
    const leaf = leafHash(event.envelope);
    const last = headOf(event, leaf);
    const filed = last.stream === event.stream && last.revision === event.revision;
    if (filed && (await isInTree(this.log, leaf, event.position, head))) return last;
    throw eventAltered(event.position);
  }

  async #reach(size: number): Promise<void> {
    const head = this.#head && this.#head.size >= size ? this.#head : await this.current();
    if (head.size < size) throw rolledBack(head.size, size);
  }

  /** Calls `use` at an instant when the recent heads go back to `from`, reading the log if they do not. */
  async #withRecent<T>(from: number, use: (head: Head, moved: Map<string, ChainHead>) => T): Promise<T> {
    while (this.#recent.from > from) await this.#replayMutex.runExclusive(() => this.#readRecent(from));
    return use(this.#head!, this.#recent.moved);
  }

  async #readRecent(from: number): Promise<void> {
    const [recent, head] = [this.#recent, this.#head!];
    if (recent.from <= from) return;
    for (const [name, last] of await this.#replay(await frontierAt(this.log, from), head)) {
      if (!recent.moved.has(name)) recent.moved.set(name, last);
    }
    Object.assign(recent, recentHeads(from, recent.moved));
  }

  /** Extends `tree` with the stored events. They are genuine if that gives the head's root. */
  async #replay(tree: Frontier, head: Head, atHand?: string[]): Promise<Map<string, ChainHead>> {
    const moved = new Map<string, ChainHead>();
    const add = (envelope: string) => {
      const leaf = leafHash(Buffer.from(envelope));
      const last = uncheckedHeadOf(envelope, leaf, tree.size);
      tree.append(leaf);
      moved.set(last.stream, last);
    };
    atHand?.forEach(add);
    for await (const page of this.log.texts({ from: tree.size, to: head.size, bodies: false })) {
      for (const { envelope } of page) add(envelope);
    }
    if (tree.size !== head.size || !tree.root().equals(head.root)) throw forked(head.size);
    return moved;
  }
}
