import type { Envelope, Ledger, Notice } from '@palimpsest/ledger';
import { casesAskedFor, type PinnedStream, type Results } from '@palimpsest/packet';
import { conversationName, ConversationOutline } from '@palimpsest/review';
import type { Records } from '@palimpsest/runtime';
import type { SignedCheckpoint } from '@palimpsest/tlog';
import { LRUCache } from 'lru-cache';
import { erasedIn } from './erasures.js';
import { type KeptEvents, packetRecords } from './packet-records.js';
import { asErased } from './words.js';

export interface PacketDetails {
  /** Every stream of the packet, the export's own too. */
  streams: readonly PinnedStream[];
  results: Results;
  /** The revision of each conversation's last title. */
  titles: ReadonlyMap<string, number>;
  kept: KeptEvents;
  exported: Envelope;
  checkpoint: SignedCheckpoint;
  redacted: boolean;
  notices: readonly Notice[];
}

/** Several parts of the report read a conversation's outline, so those of up to this many events are cached. */
const CACHED_EVENTS = 20_000;

export type PacketContent = ReturnType<typeof packetContent>;

/** Returns what a report may read: nothing but what the packet itself holds, so it cannot show what that withholds. */
export function packetContent(ledger: Ledger, packed: PacketDetails) {
  const records: Records = packetRecords(ledger, packed.streams, packed.kept);
  const erased = new Set(packed.streams.filter(erasedIn).map(({ stream }) => stream));
  const outlines = new LRUCache<string, ConversationOutline>({
    maxSize: CACHED_EVENTS,
    // A larger outline is cached alone, since it was in memory whole already.
    sizeCalculation: ({ traces }) =>
      Math.min(
        CACHED_EVENTS,
        [...traces.values()].reduce((sum, { events }) => sum + events.length + 1, 4),
      ),
  });
  return {
    ...packed,
    records,
    isErased: (stream: string): boolean => erased.has(stream),
    /** Makes a part of the report say "Erased" for what is absent, if its stream was erased. */
    worded: <Part>(stream: string, part: Part): Part => (erased.has(stream) ? asErased(part) : part),

    async outlineOf(stream: string): Promise<ConversationOutline> {
      const outline = outlines.get(stream) ?? (await ConversationOutline.of(records, stream));
      outlines.set(stream, outline);
      return outline;
    },
    nameOf: (stream: string): Promise<string> => conversationName(records, stream, packed.titles.get(stream)),
    async caseAskedFor(): Promise<string | undefined> {
      const [subject] = casesAskedFor(packed.exported);
      return subject && records.name(subject);
    },
  };
}
