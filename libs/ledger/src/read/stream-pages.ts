import type { LogReader, StoredEvent, StoreRange } from '@palimpsest/store';
import { setImmediate } from 'node:timers/promises';

/** A page ends once its bodies are this long, so that a reader holds little. */
export const PAGE_BYTES = 256 * 1024;
const [FIRST_ROWS, MOST_ROWS] = [32, 256];

/**
 * Reads a stream's rows, unchecked. An embedded store holds the thread for a whole query, so each asks for as many
 * rows as would have filled a page in the one before. It ends at the first stretch that has none.
 */
export async function* streamPages(
  log: LogReader,
  stream: string,
  { from, to, bodies }: StoreRange,
): AsyncIterable<StoredEvent[]> {
  for (let count = bodies ? FIRST_ROWS : MOST_ROWS; from < to;) {
    const range = { from, to: Math.min(to, from + count), bodies, defersLongBodies: true };
    let bytes = 0;
    for await (const rows of log.streamEvents(stream, range)) {
      for (const { body } of rows) bytes += body?.length || 1;
      yield rows;
    }
    if (bytes === 0) return;
    [from, count] = [range.to, Math.min(MOST_ROWS, Math.ceil((count * PAGE_BYTES) / bytes))];
    if (from < to) await setImmediate();
  }
}
