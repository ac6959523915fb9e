import type { TreeNode } from '@palimpsest/tlog';
import type { Sql } from './sql.js';

/** An event exactly as stored, for hashing and copying. */
export interface EventBytes {
  position: number;
  envelope: Buffer;
  salt: Buffer | null;
  body: Buffer | null;
}

/** The bytes of some stored bodies. */
export interface BodySizes {
  total: number;
  largest: number;
}

export interface StoredHead {
  origin: string;
  size: number;
  frontier: Buffer;
  mac: Buffer;
}

/** The head, and as of the same instant the envelopes from `from` up to it, unless they are many. */
export interface Tail {
  head: StoredHead | undefined;
  from: number;
  envelopes?: string[];
}

/** Plans a group again. Given the log's `tail`, it reads nothing, and takes the idempotency keys to be new. */
export type Replan = (tail?: Tail) => Promise<Group | undefined>;

/** `stream`, `revision` and `leaf` repeat what the envelope's bytes give, so that events can be found. */
export interface StoredEvent extends EventBytes {
  stream: string;
  revision: number;
  leaf: Buffer;
  /** Fetches the body, if it was deferred. */
  fetchBody?: () => Promise<Buffer | null>;
}

export interface EventText {
  envelope: string;
  body: string | null;
}

/** Repeats the fingerprints, of an idempotency key and of what was asked, that the event at `position` holds. */
export interface StoredReceipt {
  id: Buffer;
  position: number;
  mac: Buffer;
}

export const RECEIPT_ID_BYTES = 16;

/** `ids` holds an id for each position, with one byte between it and the next. */
export interface ReceiptPage {
  ids: Buffer;
  positions: number[];
}

export interface StoredCheckpoint {
  size: number;
  note: string;
  /** The signed list of tags for the events that this checkpoint adds. See seal.ts. */
  seal: string;
}

/** The path of the stream index's root row. See stream-index.ts. */
export const INDEX_ROOT = 'root';

/** Rows of the stream index, by path, to write only if its root row is still `after`. */
export interface IndexChange {
  after: string | undefined;
  nodes: Map<string, string>;
}

/** Everything that one commit adds. */
export interface Group {
  /** The MAC of the head that the group extends; null for a ledger's first event. */
  after: Buffer | null;
  head: StoredHead;
  events: StoredEvent[];
  nodes: TreeNode[];
  receipts: StoredReceipt[];
}

/** A range of positions or revisions. `from` is inclusive, and `to` is exclusive. */
export interface StoreRange {
  from: number;
  to: number;
  bodies: boolean;
  /** With true, an event whose body is long comes with `fetchBody` in place of it. */
  defersLongBodies?: boolean;
}

/** Reads what is committed, unchecked. Pages are in order, never empty, and bounded in rows and bytes. */
export interface LogReader {
  /** True if each query is a round trip to a server, so it pays to gather queries and to ask ahead. */
  readonly isRemote: boolean;
  /** Refuses with `format-too-new` once a later release has changed the store. */
  checkFormat(): Promise<void>;
  /** Returns the head's size at the least cost, or 0 if there is no head. */
  size(): Promise<number>;
  head(): Promise<StoredHead | undefined>;
  tail(from: number): Promise<Tail>;
  /** Counts the events that lie past the head at one instant. A sound store has none. */
  countPastHead(): Promise<number>;
  events(range: StoreRange): AsyncIterable<StoredEvent[]>;
  texts(range: StoreRange): AsyncIterable<EventText[]>;
  bodyTexts(positions: readonly number[]): AsyncIterable<(string | null)[]>;
  streamEvents(stream: string, range: StoreRange): AsyncIterable<StoredEvent[]>;
  /** Returns a digest of all that `streamEvents` would make these revisions from, at a fraction of its cost. */
  digestStream(stream: string, from: number, to: number): Promise<string>;
  /** Yields the position of each stream's last event, in no order. */
  streamEnds(): AsyncIterable<number[]>;
  bodySizes(range: { stream?: string; from: number; to: number }): Promise<BodySizes>;
  /** Returns those rows of the stream index that exist, all as of one instant. */
  indexNodes(paths: readonly string[]): Promise<Map<string, string>>;
  /** Returns the hashes of a stored tree level with indexes in [from, to). Level 0 holds the leaves. */
  nodes(level: number, from: number, to: number): Promise<TreeNode[]>;
  receipts(ids: readonly Buffer[]): Promise<(StoredReceipt | undefined)[]>;
  /** Yields each receipt's id and position, in no order and much faster than they could be looked up. */
  allReceipts(): AsyncIterable<ReceiptPage>;
  newestCheckpoint(): Promise<Omit<StoredCheckpoint, 'seal'> | undefined>;
  /** Yields the checkpoints up to a size, oldest first. */
  checkpoints(size: number): AsyncIterable<StoredCheckpoint>;
  /** Returns checkpoints that some server holds and found this store not to extend. */
  disputes(): Promise<string[]>;
}

/** A table beside the log, with a statement that makes it in any SQL database. */
export interface TableDefinition {
  name: string;
  create: string;
}

/** Where a ledger is kept. A store is not trusted: the ledger checks what it gives back. */
export interface LogStore {
  readonly log: LogReader;
  readonly sql: Sql;
  readonly readOnly: boolean;
  /** The absolute path of an embedded store's database. */
  readonly file?: string;
  /**
   * Describes a database that several machines may use. `name` has no credentials. A restored dump has another
   * `identity`.
   */
  readonly server?: { name: string; identity: string };
  /**
   * Commits the group, durably and as a whole, if the head is still `after` and its receipts are new. Otherwise it
   * keeps other writers out while `replan` reads the log again, and commits what that returns, so that a slow
   * process cannot lose every race.
   */
  append(group: Group, replan: Replan): Promise<void>;
  /** Refuses if an embedded store's file is no longer at its path, where SQLite would go on using it unseen. */
  checkInPlace?(): void;
  /**
   * Waits until all that has been read would outlast a failover. A commit that was cut short can be read before a
   * synchronous standby has it.
   */
  awaitReplicas?(): Promise<void>;
  /** Keeps the first checkpoint of each size. */
  addCheckpoint(checkpoint: StoredCheckpoint, index: IndexChange): Promise<void>;
  /**
   * Removes these events' bodies and salts for good, and leaves every other body whole. It records nothing: the
   * caller has appended why. Returns how many rows it cleared; if that is not all, SQLite's file must be written anew.
   */
  eraseBodies(positions: readonly number[]): Promise<number>;
  /** Returns every table but the log's own. */
  otherTables(): Promise<TableDefinition[]>;
  close(): Promise<void>;
}

/**
 * Reports whether the store holds no log. That is true if its creation is under way or was cut short, but not if it
 * was emptied in part.
 */
export async function isEmpty(log: LogReader): Promise<boolean> {
  return !(await log.head()) && (await log.countPastHead()) === 0 && !(await log.newestCheckpoint());
}
