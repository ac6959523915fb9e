import type { Envelope, EventBytes, Ledger, LedgerEvent, Notice } from '@palimpsest/ledger';
import type { SignedCheckpoint } from '@palimpsest/tlog';
import type { Chunks } from './archive/write-zip.js';
import type { Results } from './results/results.js';
import type { ProvenTimestamp } from './timestamps/check-timestamps.js';
import type { ProvenCosignature } from './verify/check-witnesses.js';

/** What a packet is written from. Each file reads the events again, so none are held in memory. */
export interface PacketSource {
  ledger: Pick<Ledger, 'marks' | 'signNote' | 'subtreeHashes'>;
  /** The envelope of the export event. */
  exported: Envelope;
  redacted: boolean;
  /** The text of contents.json. */
  contents: string;
  /** A checkpoint that covers the export event. */
  checkpoint: SignedCheckpoint;
  timestamps: ProvenTimestamp[];
  cosignatures: () => Promise<ProvenCosignature[]>;
  notices: Notice[];
  /** The size of an earlier checkpoint that the packet should be able to prove that it extends. */
  sinceSize?: number;
  /** Reads the events in position order, ending with the export event. A withheld body is null. */
  events: () => AsyncIterable<LedgerEvent[]>;
  results: Results;
  /** The report for people, which must show nothing that the packet withholds. */
  report: Record<'pdf' | 'html', () => Chunks>;
  eventBytes(bodies: boolean): AsyncIterable<EventBytes[]>;
}
