import type { Body, EventType, Occurrence } from '@palimpsest/domain';
import { RawJson } from '@palimpsest/json';
import {
  type Envelope,
  type Ledger,
  type LedgerEvent,
  type StreamSelection,
  readProven,
} from '@palimpsest/ledger';
import { Problem } from '@palimpsest/problem';
import { readWithLabels } from './evidence-labels.js';

/** A stored event, or one that the running command has just recorded, which has no leaf yet. */
export interface Recorded<T extends EventType = EventType> {
  envelope: Occurrence<T> & { position?: number; recordedAt?: string };
  body: string | null;
  leaf?: string;
  /** True if the body is gone although its stream was not erased whole. */
  missing?: true;
}

export interface Selection extends StreamSelection {
  /** With true, evidence may come without its document. */
  labelsOnly?: boolean;
}

/** One stream's events. A source that holds bodies in memory may give more than the selection asks for. */
export interface EventSource {
  events(range: Selection): AsyncIterable<Recorded[]>;
  /** Returns a digest of these revisions' stored rows, unless `events` would take some from elsewhere. */
  digest?(range: { from: number; to: number }): Promise<string | undefined>;
}

export const storedEvents = (ledger: Ledger, stream: string): EventSource => ({
  digest: (range) => ledger.digestStream(stream, range),
  async *events(range) {
    const { bodies = true, bodiesOf } = range;
    const lacksBody = ({ envelope, body }: LedgerEvent) => body === null && (bodiesOf?.(envelope) ?? true);
    const pages = range.labelsOnly ? readWithLabels(ledger, stream, range) : ledger.readStream(stream, range);
    for await (const page of pages) {
      const isDamaged = bodies && page.some(lacksBody) && !(await endsErased(ledger, stream));
      const checked = isDamaged
        ? page.map((event) => (lacksBody(event) ? { ...event, missing: true } : event))
        : page;
      yield checked as Recorded[];
    }
  },
});

/** Reports whether the stream was erased whole. Only withdrawals of signatures may follow the mark of an erasure. */
async function endsErased(ledger: Ledger, stream: string): Promise<boolean> {
  for (let at = (await ledger.streamHead(stream))?.revision ?? -1; at >= 0; at--) {
    for await (const [last] of ledger.readStream(stream, { from: at, to: at, bodies: false }))
      if (last?.envelope.type !== 'signature.withdrawn') return last?.envelope.type === 'bodies.erased';
  }
  return false;
}

/** Reading through a gap this long costs less than proving one more read. */
const GAP = 16;

/** Yields the events at these revisions in rising order, fetched in runs. No other event's body is read. */
export async function* eventsAt(
  source: EventSource,
  revisions: readonly number[],
  { bodiesOf = () => true, labelsOnly }: Pick<Selection, 'bodiesOf' | 'labelsOnly'> = {},
): AsyncIterable<Recorded> {
  const wanted = new Set(revisions);
  const runs: { from: number; to: number }[] = [];
  for (const revision of [...wanted].sort((a, b) => a - b)) {
    const last = runs.at(-1);
    if (last && revision - last.to <= GAP) last.to = revision;
    else runs.push({ from: revision, to: revision });
  }
  for (const run of runs) {
    const pages = source.events({
      ...run,
      labelsOnly,
      bodiesOf: (each) => wanted.has(each.revision) && bodiesOf(each),
    });
    for await (const page of pages) yield* page.filter(({ envelope }) => wanted.has(envelope.revision));
  }
}

/** Returns a source that has already fetched these revisions, for `eventAt` to find. */
export async function readAhead(source: EventSource, revisions: readonly number[]): Promise<EventSource> {
  const held = new Map<number, Recorded>();
  for await (const event of eventsAt(source, revisions)) held.set(event.envelope.revision, event);
  return {
    async *events(range) {
      const event = range.from === range.to && held.get(range.from ?? -1);
      yield* event ? [[event]] : source.events(range);
    },
  };
}

export async function eventAt<T extends EventType>(
  source: EventSource,
  revision: number,
  selection?: Pick<Selection, 'bodies' | 'labelsOnly'>,
): Promise<Recorded<T>> {
  for await (const [event] of source.events({ from: revision, to: revision, ...selection })) {
    if (event) return event as unknown as Recorded<T>;
  }
  throw new Problem('not-found', 'no-event', `The stream has no event at revision ${revision}.`);
}

/** Returns the envelope at a position, once it is proven. */
async function envelopeAt(ledger: Ledger, position: number): Promise<Envelope | undefined> {
  for await (const [event] of readProven(ledger, { from: position, to: position + 1, bodies: false }))
    return JSON.parse(event!.envelope.toString()) as Envelope;
  return undefined;
}

/** Returns the event at a position, checked as its stream's events are. */
export async function eventAtPosition(
  ledger: Ledger,
  position: number,
  { bodies = false } = {},
): Promise<LedgerEvent | undefined> {
  const envelope = await envelopeAt(ledger, position);
  if (!envelope || !bodies) return envelope && { envelope, body: null };
  const { body } = await eventAt(storedEvents(ledger, envelope.stream), envelope.revision);
  return { envelope, body };
}

/**
 * Returns the body as written, or throws if it is absent. Its parsed `value` is for reading only: take opaque
 * members with `get`.
 */
export function bodyOf<T extends EventType>({ envelope, body, missing }: Recorded<T>): RawJson<Body<T>> {
  if (body !== null) return new RawJson(body);
  const { stream, revision } = envelope as Occurrence;
  const what = `The content of ${stream} at revision ${revision}`;
  if (missing)
    throw new Problem(
      'integrity',
      'body-missing',
      `${what} is missing, and was never erased. Run "palimpsest verify".`,
    );
  throw new Problem(
    'conflict',
    'content-erased',
    `${what} was erased. "palimpsest ask omissions" says by whom and why.`,
  );
}

export const bodyAt = async <T extends EventType>(
  source: EventSource,
  revision: number,
): Promise<RawJson<Body<T>>> => bodyOf(await eventAt<T>(source, revision));
