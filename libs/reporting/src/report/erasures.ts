import { sizeOf } from '@palimpsest/domain';
import type { PinnedStream } from '@palimpsest/packet';
import { readTombstone, type Records } from '@palimpsest/runtime';
import type { Block, Text } from './document.js';
import { ABSENT, heading, paragraph, table, utc } from './words.js';

export const erasedIn = ({ erased = [] }: PinnedStream): number => sizeOf(erased);

/** Returns a table with a row for each erasure that reached the packet's streams. */
export async function erasureBlocks(records: Records, streams: readonly PinnedStream[]): Promise<Block[]> {
  const erasures = new Map<string, { revision: number; events: number }>();
  for (const { stream } of streams.filter(erasedIn)) {
    for await (const page of records.source(stream).events({ bodies: false })) {
      for (const { envelope } of page) {
        const [tombstone] = envelope.relies ?? [];
        if (envelope.type !== 'bodies.erased' || !tombstone) continue;
        const events = (erasures.get(tombstone.stream)?.events ?? 0) + sizeOf(envelope.meta.revisions);
        erasures.set(tombstone.stream, { revision: tombstone.revision, events });
      }
    }
  }
  const rows: Text[][] = [];
  for (const [stream, { revision, events }] of erasures) {
    const { signedBy, erasedAt, reason, packets } = await readTombstone(records, { stream, revision });
    const before = reason === undefined ? ABSENT : packets.join(', ') || 'None';
    rows.push([utc(erasedAt), `${events}`, signedBy.join(' and '), reason ?? ABSENT, before]);
  }
  if (rows.length === 0) return [];
  return [
    heading(2, 'What was erased', 'erased'),
    paragraph('Erased content is gone from the ledger itself. Its envelopes remain, and still verify.'),
    ...table({ Erased: 15, Events: 9, 'Signed by': 20, Why: 28, 'Packets that went out before': 28 }, rows),
  ];
}
