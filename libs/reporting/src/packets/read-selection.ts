import { sizeOf } from '@palimpsest/domain';
import { checkBody, type Envelope, type EventBytes, type Ledger } from '@palimpsest/ledger';
import { isLeftOut, type PacketEvent, type PinnedStream } from '@palimpsest/packet';
import { Problem, type ProblemCode } from '@palimpsest/problem';

/** The stream of each event, in position order. */
interface Ordered {
  order: readonly PinnedStream[];
}

/** Only this many events' streams are open at once, however many a selection has. */
const WINDOW_EVENTS = 2048;
const PAGE_BYTES = 128 * 1024;

/** An event whose body has been checked. Few are read as text, so that is decoded on first use. */
class SelectedEvent implements PacketEvent {
  readonly envelope: Envelope;
  #text: string | undefined;

  constructor(readonly stored: EventBytes) {
    this.envelope = JSON.parse(stored.envelope.toString()) as Envelope;
    const finding = stored.salt && stored.body && checkBody(this.envelope, stored.salt, stored.body);
    if (finding) throw damaged(finding.code, finding.message, this.envelope);
  }

  get body(): string | null {
    return (this.#text ??= this.stored.body?.toString()) ?? null;
  }
}

/** Yields the selected events in position order, each with its body checked. A body is null if it is left out. */
export async function* readSelection(ledger: Ledger, selection: Ordered): AsyncGenerator<PacketEvent[]> {
  for await (const page of readSelectionBytes(ledger, selection))
    yield page.map((event) => new SelectedEvent(event));
}

/** Yields the selected events as they are stored, unchecked. */
async function* readSelectionBytes(ledger: Ledger, { order }: Ordered): AsyncGenerator<EventBytes[]> {
  const revisions = new Map<PinnedStream, number>();
  for (let start = 0; start < order.length; start += WINDOW_EVENTS) {
    const window = order.slice(start, start + WINDOW_EVENTS);
    const counts = new Map<PinnedStream, number>();
    for (const pin of window) counts.set(pin, (counts.get(pin) ?? 0) + 1);
    const open = new Map<PinnedStream, { pages: AsyncIterator<EventBytes[]>; events: EventBytes[] }>();
    let [page, pageBytes] = [[] as EventBytes[], 0];

    for (const pin of window) {
      const revision = revisions.get(pin) ?? 0;
      revisions.set(pin, revision + 1);
      let cursor = open.get(pin);
      if (!cursor) {
        const range = { from: revision, to: revision + counts.get(pin)! - 1 };
        cursor = { pages: ledger.readStreamBytes(pin.stream, range)[Symbol.asyncIterator](), events: [] };
        open.set(pin, cursor);
      }
      if (!cursor.events.length) cursor.events = await nextPage(cursor.pages, pin);
      const stored = cursor.events.pop()!;
      const withBody = !isLeftOut(pin, revision);
      if (withBody && !(stored.salt && stored.body)) throw await bodyGone(ledger, pin, stored.position);
      const event = withBody ? stored : { ...stored, salt: null, body: null };
      page.push(event);
      pageBytes += event.envelope.length + (event.body?.length ?? 0);
      if (pageBytes < PAGE_BYTES) continue;
      yield page;
      [page, pageBytes] = [[], 0];
    }
    if (page.length) yield page;
  }
}

/** Returns the next page reversed, so that popping each event frees it. */
async function nextPage(pages: AsyncIterator<EventBytes[]>, { stream }: PinnedStream): Promise<EventBytes[]> {
  const next = await pages.next();
  if (next.done) throw damaged('event-missing', `The stream ${stream} lost events while it was being read.`);
  return next.value.toReversed();
}

/** An erasure marks each stream before it deletes from it. Throws if this one was marked after it was pinned. */
async function checkNotErasedSince(ledger: Ledger, pin: PinnedStream): Promise<void> {
  for await (const page of ledger.readStream(pin.stream, { from: pin.revision + 1, bodies: false })) {
    if (!page.some(({ envelope }) => envelope.type === 'bodies.erased')) continue;
    throw new Problem(
      'conflict',
      'content-erased',
      'Some of the content of this export was erased meanwhile. Export again.',
    );
  }
}

/** Throws if an erasure has reached content that the selection discloses. */
export async function checkNotErased(ledger: Ledger, streams: readonly PinnedStream[]): Promise<void> {
  for (const pin of streams) if (sizeOf(pin.withheld) <= pin.revision) await checkNotErasedSince(ledger, pin);
}

/** Explains an absent body. With no mark of an erasure, it is damage. */
async function bodyGone(ledger: Ledger, pin: PinnedStream, position: number): Promise<Problem> {
  await checkNotErasedSince(ledger, pin);
  return damaged('body-missing', `Event ${position} has lost its body.`, { position, stream: pin.stream });
}

const damaged = (code: ProblemCode, message: string, { position, stream }: Partial<Envelope> = {}): Problem =>
  new Problem('integrity', code, `${message} Run \`palimpsest verify\`.`, { position, stream });
