// A compaction reads the same events at every step. They are proven and parsed once, and must not be changed in memory.
import type { Body, EventType } from '@palimpsest/domain';
import type { RawJson } from '@palimpsest/json';
import { HEAP_BYTES } from '@palimpsest/problem';
import { LRUCache } from 'lru-cache';
import { bodyOf, eventAt, type EventSource, type Recorded } from './event-source.js';

/** Content is held as text, parsed and encoded, at up to two bytes a character each. */
const BYTES_PER_CHARACTER = 6;
const MOST_BYTES = Math.min(HEAP_BYTES / 8, 128 * 2 ** 20);
/** This is longer than a model takes to answer. */
const KEPT_MS = 10 * 60_000;

const kept = new LRUCache<string, object>({
  max: 4096,
  maxSize: Math.floor(MOST_BYTES / BYTES_PER_CHARACTER),
  ttl: KEPT_MS,
  ttlAutopurge: true,
});
const readings = new WeakMap<EventSource, Map<string, Promise<unknown>>>();

/** Reads something once for each source, which must therefore last no longer than one command or view. */
export function readOnce<T>(source: EventSource, name: string, read: () => Promise<T>): Promise<T> {
  const known = readings.get(source) ?? readings.set(source, new Map()).get(source)!;
  if (!known.has(name)) known.set(name, read());
  return known.get(name) as Promise<T>;
}

interface Reading<T> {
  /** It names all that the result depends on, other than the events. */
  name: string;
  /** The first and last revisions of each stretch that it reads. */
  spans: readonly (readonly [number, number])[];
  read(): Promise<T>;
  charactersOf(result: T): number;
}

/**
 * Returns the result of an earlier reading, if the store still holds the very rows that it was made from. Their
 * digest is its key, so after an erasure or any damage the events are read again, and refused as ever.
 */
export function recall<T extends object>(source: EventSource, reading: Reading<T>): Promise<T> {
  return readOnce(source, reading.name, async () => {
    const digests: (string | undefined)[] = [];
    for (const [from, to] of reading.spans) digests.push(await source.digest?.({ from, to }));
    if (digests.length === 0 || digests.includes(undefined)) return reading.read();
    const key = `${reading.name} ${digests.join()}`;
    const known = kept.get(key) as T | undefined;
    if (known) return known;
    const result = await reading.read();
    kept.set(key, result, { size: reading.charactersOf(result) + key.length });
    return result;
  });
}

export interface RecalledEvent<T extends EventType> {
  envelope: Recorded<T>['envelope'];
  body: RawJson<Body<T>>;
}

/** Reads an event that later steps will need too. It throws if the body is absent. */
export const recallEvent = <T extends EventType>(
  source: EventSource,
  revision: number,
): Promise<RecalledEvent<T>> =>
  recall(source, {
    name: `event ${revision}`,
    spans: [[revision, revision]],
    async read() {
      const event = await eventAt<T>(source, revision);
      return { envelope: event.envelope, body: bodyOf(event) };
    },
    charactersOf: ({ envelope, body }) => JSON.stringify(envelope).length + body.text.length,
  });

export const recallBody = async <T extends EventType>(
  source: EventSource,
  revision: number,
): Promise<RawJson<Body<T>>> => (await recallEvent<T>(source, revision)).body;
