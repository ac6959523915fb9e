import type { BodySizes, EventBytes, Sql } from '@palimpsest/store';
import type { SignedCheckpoint } from '@palimpsest/tlog';
import type { IntegrityFinding } from './chain.js';
import type { Envelope, EventHeader, EventRef, LedgerEvent } from './envelope.js';
import type { Succession } from './keys/succession.js';

export interface NewEvent extends EventHeader {
  /** JSON text, stored byte for byte. */
  body: string;
  /** Who caused this event, where that is not the append's actor. */
  actor?: string;
}

export interface StreamWrite {
  stream: string;
  /** A stream's scope is fixed by its first event. */
  scope: string;
  /** The stream's last revision as the decider read it, or NO_STREAM. */
  expected: number | 'any';
  events: NewEvent[];
}

export interface Idempotency {
  /** The caller and route that own the key. */
  owner: string;
  key: string;
  /** The request's content. Only a keyed fingerprint of it is stored. */
  content: string;
}

/** A stream's revision as a command read it. `until` is the time at which what the command found there expires. */
export type Read = EventRef & { until?: string };

/** One command's events, which are committed together or not at all. */
export interface Append {
  actor: string;
  rules: number;
  writes: StreamWrite[];
  /** The last revision of each other stream that the decider read. */
  reads?: Read[];
  idempotency?: Idempotency;
  trace?: string;
  /**
   * A chain is shared by appends that were each decided on the outcome of the one before, without waiting for it.
   * Once one of them is refused or replayed, the rest are refused with `revision-conflict`.
   */
  chain?: AppendChain;
}

export interface AppendChain {
  broken: boolean;
}

/** Names the last event of an append. */
export interface Receipt extends EventRef {
  position: number;
  /** The leaf hash, in base64. */
  leaf: string;
}

export interface StreamRange {
  /** `from` and `to` are revisions, and both are inclusive. */
  from?: number;
  to?: number;
  /** With false, only envelopes are read. */
  bodies?: boolean;
}

export interface StreamSelection extends StreamRange {
  /** Chooses the events that come with their bodies. Another event's long body is never fetched. */
  bodiesOf?: (envelope: Envelope) => boolean;
}

export interface StreamEvent extends LedgerEvent {
  /** The leaf hash, in base64. */
  leaf: string;
}

export interface LogRange {
  /** `from` and `to` are positions. `from` is inclusive, and `to` is exclusive. */
  from?: number;
  to?: number;
  bodies?: boolean;
}

/** The events of a page that are proven, and a finding for each run of those that are missing or are not. */
export interface CheckedPage {
  events: EventBytes[];
  damage: IntegrityFinding[];
}

export type { SignedCheckpoint };

/** The append-only log. Reads come in pages of bounded size, in order. */
export interface Ledger {
  /** The log's name in its checkpoints. A restore or an adoption may start a new origin. */
  readonly origin: string;
  /** The C2SP verifier key in force, as of this process's last look. */
  readonly verifierKey: string;
  /** The verifier key that the ledger's first event records. */
  readonly firstKey: string;
  /** The marks are fixed at creation, and shown on every page and packet. */
  readonly marks: { development: boolean; sample: boolean };
  /** False for a data folder without its key, which can be read and verified but not extended. */
  readonly hasKey: boolean;
  /** Holds projections and credentials, beside the log. */
  readonly sql: Sql;

  /**
   * Resolves once the events are durable. A repeated idempotency key gets its first receipt, whatever
   * the revisions are by then. Refuses with `revision-conflict`, `idempotency-conflict` or `scope-mismatch`.
   */
  append(append: Append): Promise<Receipt & { replayed: boolean }>;
  /** Refuses as an append would if the store is a copy, was rolled back or migrated, or cannot be signed. */
  checkAppendable(): Promise<void>;
  /** Returns the first receipt for a key, if any. Refuses with `idempotency-conflict` if the content differs. */
  recall(idempotency: Idempotency): Promise<Receipt | undefined>;

  size(): Promise<number>;
  /** Replays the log as stored, unchecked. */
  read(range?: LogRange): AsyncIterable<LedgerEvent[]>;
  readBytes(range?: LogRange): AsyncIterable<EventBytes[]>;
  /** Yields the body at each of a few hundred positions, or null, unchecked. A long one is fetched when its turn comes. */
  readBodies(positions: readonly number[]): AsyncIterable<(string | null)[]>;
  /** Replays the log, and proves each envelope's place in the tree. A body is still to be held against its digest. */
  readChecked(range?: LogRange): AsyncIterable<CheckedPage>;
  /** Yields every event from `from` on, once and in order, whichever process appends it, until `signal` aborts. */
  subscribe(range: Omit<LogRange, 'to'>, signal: AbortSignal): AsyncIterable<LedgerEvent[]>;

  /** Returns a stream's last event, or undefined if it has none. */
  streamHead(stream: string): Promise<(Receipt & { scope: string }) | undefined>;
  /**
   * Returns a stream's last event as of this process's last look at the log. That usually costs no query, and may be
   * behind.
   */
  knownStreamHead(stream: string): Promise<(Receipt & { scope: string }) | undefined>;
  /**
   * Reads a stream, and checks its body digests, its chain and its place in the tree. An edited event is an
   * `integrity` problem.
   */
  readStream(stream: string, range?: StreamSelection): AsyncIterable<StreamEvent[]>;
  readStreamBytes(stream: string, range?: StreamRange): AsyncIterable<EventBytes[]>;
  /**
   * Returns a digest of some events as they are stored now, unchecked. While it stays the same, so does what
   * `readStream` gives. It means nothing to another `Ledger`.
   */
  digestStream(stream: string, range: { from: number; to: number }): Promise<string>;
  /** Yields the position of each stream's last event, in no order and unchecked. */
  streamEnds(): AsyncIterable<number[]>;
  /** Measures bodies without reading them, unchecked. `to` is exclusive. With a stream, the range is of revisions. */
  bodySizes(range: { stream?: string; from: number; to: number }): Promise<BodySizes>;

  /** Returns every key that the ledger has had. */
  succession(): Promise<Succession>;
  /** Signs the present head, once it is persisted. Without the key, returns the newest checkpoint already signed. */
  checkpoint(): Promise<SignedCheckpoint>;
  /** Returns RFC 6962 inclusion proofs in the tree of `size`, one for each position. */
  proveInclusion(positions: readonly number[], size: number): Promise<Buffer[][]>;
  proveConsistency(oldSize: number, newSize: number): Promise<Buffer[]>;
  /** Returns the hash of each complete, aligned subtree over the positions [from, to). */
  subtreeHashes(spans: readonly { from: number; to: number }[]): Promise<Buffer[]>;

  /**
   * Returns a hex HMAC-SHA-256 under the ledger's secret, domain-separated by `purpose`. It is stable for the ledger's life.
   */
  fingerprint(purpose: string, content: string): string;
  /**
   * Returns an HMAC under a key that a rotation replaces. Use it for whatever the holder of an old keys folder must
   * not forge.
   */
  mac(purpose: string, content: string): string;
  /** Returns a C2SP signed note of `text`, whose first line must name its purpose and is never the origin. */
  signNote(text: string): Promise<string>;

  /** Finishes queued appends, and records the newest checkpoint beside the keys. */
  close(): Promise<void>;
}
