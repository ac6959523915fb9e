import type { Envelope, EventBytes, Ledger, LedgerEvent, Notice } from '@palimpsest/ledger';
import type { SignedCheckpoint } from '@palimpsest/tlog';
import type { Results } from '../results/results.js';
import type { ProvenTimestamp } from '../timestamps/check-timestamps.js';
import type { ProvenCosignature } from '../verify/check-witnesses.js';

/** An event as it is read and as it is stored. Its body has been checked, and is null if it is left out. */
export interface PacketEvent extends LedgerEvent {
  stored: EventBytes;
}

/** What a packet holds beside its events. Most of it is known only once the export is recorded. */
export interface PacketSource {
  ledger: Pick<Ledger, 'marks' | 'signNote'>;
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
  results: Results;
  /** The report for people, which must show nothing that the packet withholds. */
  report: Record<'pdf' | 'html', () => AsyncIterable<string | Uint8Array>>;
}
