// What a packet's reader shows beyond the views that the server has too.
import type { Contract } from '@palimpsest/checks';
import type { TimelineEntry } from '@palimpsest/gate';
import type { RawJson } from '@palimpsest/json';
import type { BranchMessage } from '@palimpsest/review';
import type { DossierSignature } from '@palimpsest/runtime';
import type { SupportingEvent } from '../questions/answer.js';

type Turn = BranchMessage & Pick<TimelineEntry, 'position' | 'recordedAt' | 'occurredAt'>;

export interface TranscriptPage {
  /** Messages in the order of their recording, and between them each event that changed the branch. */
  entries: (Turn | TimelineEntry)[];
  next: string | null;
}

export interface EventInPacket extends SupportingEvent {
  text: string;
  by: string;
  at: string;
  occurredAt?: string;
  envelope: RawJson;
  body?: RawJson;
  /** Why there is no body. */
  absence?: 'withheld' | 'erased';
}

export interface ContractInPacket {
  stream: string;
  /** A version whose text is withheld is left out. */
  versions: { version: number; contract: Contract; approvals: DossierSignature[] }[];
}
