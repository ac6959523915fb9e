import { kindOf } from '@palimpsest/domain';
import type { Ledger, LedgerEvent } from '@palimpsest/ledger';
import { isLeftOut, type PinnedStream, type Results } from '@palimpsest/packet';
import { type Recorded, Records, storedEvents } from '@palimpsest/runtime';
import { LRUCache } from 'lru-cache';

/** A dossier reads many neighbouring events one by one, and each read of the ledger checks a proof. */
const READ_AHEAD = 64;
const CACHED_CHARACTERS = 4_000_000;
const ENVELOPE_CHARACTERS = 1000;

const KEPT_CHARACTERS = 24_000_000;

/**
 * The events that the report is sure to read, kept from the export's own reading for as long as there is room. The
 * packet's proof has vouched for them before the report is made.
 */
export class KeptEvents {
  /** Each stream's events from its first, with none missing. */
  readonly #streams = new Map<string, Recorded[]>();
  readonly #compacted: Set<string>;
  #room = KEPT_CHARACTERS;

  constructor({ conversations }: Results) {
    this.#compacted = new Set(
      conversations.flatMap(({ stream, compactions }) => (compactions.length > 0 ? stream : [])),
    );
  }

  add(events: readonly LedgerEvent[]): void {
    for (const event of events) {
      if (this.#room <= 0) return;
      const { envelope } = event;
      const { stream, revision } = envelope;
      if (revision === 0) this.#streams.set(stream, []);
      else if (!this.#compacted.has(stream) && kindOf(stream) !== 'contract') continue;
      this.#streams.get(stream)?.push({ envelope, body: event.body } as Recorded);
      this.#room -= ENVELOPE_CHARACTERS + (event.body?.length ?? 0);
    }
  }

  of(stream: string): readonly Recorded[] {
    return this.#streams.get(stream) ?? [];
  }
}

/**
 * Returns records limited to what a packet holds: its streams up to their pinned heads, without withheld
 * bodies.
 */
export function packetRecords(ledger: Ledger, streams: readonly PinnedStream[], kept: KeptEvents): Records {
  const pins = new Map(streams.map((pin) => [pin.stream, pin]));
  const recent = new LRUCache<string, Recorded>({
    maxSize: CACHED_CHARACTERS,
    sizeCalculation: ({ body }) => ENVELOPE_CHARACTERS + (body?.length ?? 0),
  });

  async function load(pin: PinnedStream, revision: number): Promise<Recorded> {
    const from = revision - (revision % READ_AHEAD);
    const range = { from, to: Math.min(from + READ_AHEAD - 1, pin.revision) };
    for await (const stored of storedEvents(ledger, pin.stream).events(range)) {
      const page = stored.map((event) =>
        isLeftOut(pin, event.envelope.revision) ? { ...event, body: null } : event,
      );
      for (const event of page) recent.set(`${pin.stream}/${event.envelope.revision}`, event);
      const wanted = page.find(({ envelope }) => envelope.revision === revision);
      if (wanted) return wanted;
    }
    throw new Error(`${pin.stream} lost its event ${revision} while it was being read`);
  }

  return new Records((stream) => ({
    async *events({ from = 0, to = Infinity, bodies = true }) {
      const pin = pins.get(stream);
      if (!pin) return;
      const last = Math.min(to, pin.revision);
      const atHand = kept.of(stream).slice(from, last + 1);
      if (atHand.length > 0) yield atHand;
      from += atHand.length;
      if (!bodies && last - from >= READ_AHEAD)
        yield* storedEvents(ledger, stream).events({ from, to: last, bodies });
      else
        for (let at = from; at <= last; at++) yield [recent.get(`${stream}/${at}`) ?? (await load(pin, at))];
    },
  }));
}
