import { damaged, eventAltered, type LogReader, type StoredEvent } from '@palimpsest/store';
import { leafHash } from '@palimpsest/tlog';
import { setImmediate } from 'node:timers/promises';
import { checkBody } from '../chain.js';
import type { Heads } from '../checkpoints/heads.js';
import type { Envelope } from '../envelope.js';
import type { StreamEvent, StreamSelection } from '../ledger.js';
import { damagedBy } from '../problems.js';
import { PAGE_BYTES, streamPages } from './stream-pages.js';

/** An append needs several turns of the event loop, so a read gives way after this long, counting its caller's work. */
const SLICE_MS = 0.5;

function parse({ envelope: bytes, leaf, position }: StoredEvent): Envelope {
  try {
    if (leafHash(bytes).equals(leaf)) return (JSON.parse(bytes.toString()) ?? {}) as Envelope;
  } catch {
    // An envelope that cannot be parsed is reported below.
  }
  throw eventAltered(position);
}

function checkedBody(stored: StoredEvent, envelope: Envelope, body: Buffer | null): string | null {
  const finding = body && checkBody(envelope, stored.salt!, body);
  if (finding) throw damagedBy({ ...finding, position: stored.position, stream: envelope.stream });
  return body?.toString() ?? null;
}

/**
 * Yields a page only once all of it is proven: each event is named by the `previous` of the next, and
 * the last is the stream's known head or has an inclusion proof.
 */
export async function* readCheckedStream(
  log: LogReader,
  heads: Heads,
  stream: string,
  { from = 0, to = Infinity, bodies = true, bodiesOf }: StreamSelection,
): AsyncIterable<StreamEvent[]> {
  await heads.current();
  const { head, streams } = await heads.view([stream]);
  const last = streams.get(stream);
  let due = Math.max(from, 0);
  if (!last || due > last.revision) return;

  const end = Math.min(to, last.revision) + 1;
  let sliceEnd = performance.now() + SLICE_MS;
  async function giveWay(): Promise<void> {
    await setImmediate();
    sliceEnd = performance.now() + SLICE_MS;
  }
  const missing = () =>
    damaged('event-dropped', `Revision ${due} of ${stream} is missing`, { stream, revision: due });
  for await (const rows of streamPages(log, stream, { from: due, to: end, bodies })) {
    const proven: StreamEvent[] = [];
    for (const [at, stored] of rows.entries()) {
      if (performance.now() > sliceEnd) await giveWay();
      if (stored.revision !== due) throw missing();
      const envelope = parse(stored);
      if (at > 0 && envelope.previous !== proven[at - 1]!.leaf) throw eventAltered(rows[at - 1]!.position);
      proven.push({ envelope, body: null, leaf: stored.leaf.toString('base64') });
      due++;
    }
    if (proven.at(-1)!.leaf !== last.leaf || due !== last.revision + 1) await heads.check(rows.at(-1)!, head);
    if (!bodies) {
      yield proven;
      continue;
    }

    let page: StreamEvent[] = [];
    let bytes = 0;
    for (const [at, { envelope, leaf }] of proven.entries()) {
      const stored = (bodiesOf?.(envelope) ?? true) ? rows[at] : undefined;
      // A reader may stop before it comes to a long body, so that one begins a page.
      if (bytes >= PAGE_BYTES || (stored?.fetchBody && page.length > 0)) {
        yield page;
        [page, bytes] = [[], 0];
      }
      if (performance.now() > sliceEnd) await giveWay();
      const body = stored?.fetchBody ? await stored.fetchBody() : (stored?.body ?? null);
      page.push({ envelope, body: stored ? checkedBody(stored, envelope, body) : null, leaf });
      bytes += page.at(-1)!.body?.length ?? 0;
    }
    yield page;
  }
  if (due < end) throw missing();
}
