import type { LogReader, StoredEvent, StoreRange } from '@palimpsest/store';
import { createHash } from 'node:crypto';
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

/** Returns a digest of all that a checked read of these revisions would take from their rows. */
export async function digestRows(log: LogReader, stream: string, from: number, to: number): Promise<string> {
  const hash = createHash('sha256');
  for await (const rows of streamPages(log, stream, { from, to, bodies: true })) {
    let outline = '';
    for (const row of rows) {
      const body = row.fetchBody ? await row.fetchBody() : row.body;
      outline += `${row.position} ${row.revision}`;
      for (const bytes of [row.envelope, row.leaf, row.salt, body]) {
        outline += ` ${bytes?.length},`;
        if (bytes) hash.update(bytes);
      }
      if (row.fetchBody) await setImmediate();
    }
    hash.update(outline);
  }
  return hash.digest('base64');
}
