export const ENVELOPE_VERSION = 1;
export const MAX_ENVELOPE_BYTES = 64 * 1024;

/** The revision of a stream that has no events. */
export const NO_STREAM = -1;

/** The stream that records the ledger's origins, keys and marks. Every packet holds it. */
export const LEDGER_STREAM = 'ledger';

export interface EventRef {
  stream: string;
  revision: number;
}

/** The part of an envelope that the writer chooses. None of it may be sensitive. */
export interface EventHeader {
  type: string;
  /** Structure that replay and provenance need: revisions, counts, enumerations, keyed fingerprints. */
  meta?: object;
  outcome?: string;
  /** Events in other streams that this one relies on. A packet holds those streams too. */
  relies?: EventRef[];
  /** The streams of the subjects (cases) that the event concerns. */
  subjects?: string[];
  /** The client's own time, in UTC to the millisecond. */
  occurredAt?: string;
}

/** One leaf of the ledger's Merkle tree, stored as RFC 8785 JSON. */
export interface Envelope extends EventHeader {
  v: typeof ENVELOPE_VERSION;
  /** The event's number in the whole ledger, counted from 0 with no gaps. */
  position: number;
  stream: string;
  /** The event's number in its stream, counted from 0 with no gaps. */
  revision: number;
  /** The base64 leaf hash of the stream's previous event. */
  previous: string | null;
  scope: string;
  actor: string;
  recordedAt: string;
  /** Hex SHA-256 of a 32-byte random salt followed by the body's bytes. */
  body: string;
  /** The fingerprints of a request's idempotency key and content, in base64. Only the request's last event has them. */
  idempotency?: string;
  /** The version of the rules under which the event was decided. */
  rules: number;
  software: string;
  /** A W3C traceparent. */
  trace?: string;
}

/** An event as readers get it. */
export interface LedgerEvent {
  envelope: Envelope;
  /** The body's JSON text, or null if it was erased, withheld or not asked for. */
  body: string | null;
}
