import { leafHash } from '@palimpsest/tlog';
import { createHash } from 'node:crypto';
import type { KurrentStream } from './kurrent-stream.js';
import { asTexts } from './log-tables.js';
import { retryWhileUnreachable } from './retry.js';
import type { LogReader, StoredEvent } from './store.js';

/** Reading through a gap this long costs less than another call. */
const GAP = 16;

const lacksEnvelope = ({ envelope }: StoredEvent): boolean => envelope.length === 0;

/** Returns spans [from, to) that cover the positions. */
function spansOf(positions: number[]): { from: number; to: number }[] {
  const spans: { from: number; to: number }[] = [];
  for (const position of positions.sort((a, b) => a - b)) {
    const last = spans.at(-1);
    if (last && position - last.to <= GAP) last.to = position + 1;
    else if (position >= 0) spans.push({ from: position, to: position + 1 });
  }
  return spans;
}

/**
 * Reads the SQL tables, and fetches from KurrentDB each envelope that they no longer hold. An event whose envelope
 * is gone is left out.
 */
export function kurrentLog(tables: LogReader, stream: KurrentStream): LogReader {
  async function* withEnvelopes(pages: AsyncIterable<StoredEvent[]>): AsyncIterable<StoredEvent[]> {
    for await (const page of pages) {
      const spans = spansOf(page.filter(lacksEnvelope).map(({ position }) => position));
      const found = await retryWhileUnreachable(() =>
        Promise.all(spans.map(({ from, to }) => stream.read(from, to))),
      );
      const envelopes = new Map(found.flatMap((span) => [...span]));
      const events = page.map((event) =>
        lacksEnvelope(event)
          ? { ...event, envelope: envelopes.get(event.position) ?? event.envelope }
          : event,
      );
      // A stray row past the head never had an envelope there, and stays for the audit to find.
      const size = events.some(lacksEnvelope) ? await tables.size() : 0;
      const kept = events.filter((event) => !lacksEnvelope(event) || event.position >= size);
      if (kept.length > 0) yield kept;
    }
  }

  /**
   * Returns KurrentDB's last event if SQL lacks it. That happens only if another program wrote to the stream, or SQL
   * was rolled back.
   */
  async function strays(): Promise<StoredEvent[]> {
    const [last = -1, envelope] = (await retryWhileUnreachable(() => stream.last())) ?? [];
    if (!envelope || (await tables.nodes(0, last, last + 1)).length > 0 || last < (await tables.size()))
      return [];
    return [
      { position: last, envelope, leaf: leafHash(envelope), stream: '', revision: 0, salt: null, body: null },
    ];
  }

  return {
    async *events(range) {
      yield* withEnvelopes(tables.events(range));
      // Only an audit reads with no end.
      const stray = range.to === Number.MAX_SAFE_INTEGER ? await strays() : [];
      if (stray.length > 0) yield stray;
    },
    streamEvents: (name, range) => withEnvelopes(tables.streamEvents(name, range)),
    async digestStream(name, from, to) {
      const hash = createHash('sha256').update(await tables.digestStream(name, from, to));
      for await (const page of withEnvelopes(tables.streamEvents(name, { from, to, bodies: false })))
        for (const { envelope } of page) hash.update(`${envelope.length} `).update(envelope);
      return hash.digest('base64');
    },
    texts: (range) => asTexts(withEnvelopes(tables.events(range))),
    isRemote: tables.isRemote,
    checkFormat: () => tables.checkFormat(),
    size: () => tables.size(),
    head: () => tables.head(),
    tail: (from) => tables.tail(from),
    countPastHead: async () => (await tables.countPastHead()) + (await strays()).length,
    bodyTexts: (positions) => tables.bodyTexts(positions),
    streamEnds: () => tables.streamEnds(),
    bodySizes: (range) => tables.bodySizes(range),
    indexNodes: (paths) => tables.indexNodes(paths),
    nodes: (level, from, to) => tables.nodes(level, from, to),
    receipts: (ids) => tables.receipts(ids),
    allReceipts: () => tables.allReceipts(),
    newestCheckpoint: () => tables.newestCheckpoint(),
    checkpoints: (size) => tables.checkpoints(size),
    disputes: () => tables.disputes(),
  };
}
