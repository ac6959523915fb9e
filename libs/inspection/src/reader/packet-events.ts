import { holds, type TypedEnvelope } from '@palimpsest/domain';
import { canonicalJson, LEDGER_STREAM, type LedgerEvent } from '@palimpsest/ledger';
import { type PinnedStream, type ReadPacket, reliedOn } from '@palimpsest/packet';
import { type EventSource, type Recorded, Records } from '@palimpsest/runtime';
import { leafHash } from '@palimpsest/tlog';

const withLeaf = (event: LedgerEvent) => ({
  ...event,
  leaf: leafHash(Buffer.from(canonicalJson(event.envelope))).toString('base64'),
});

/** A packet's events by stream, as the sources that the ledger's own views read. */
export class PacketEvents {
  readonly streams: ReadonlyMap<string, LedgerEvent[]>;
  readonly pins: ReadonlyMap<string, PinnedStream>;
  readonly records = new Records((stream) => this.source(stream));

  constructor(private readonly packet: ReadPacket) {
    const streams = new Map<string, LedgerEvent[]>();
    for (const event of packet.events)
      if (!streams.get(event.envelope.stream)?.push(event)) streams.set(event.envelope.stream, [event]);
    this.streams = streams;
    this.pins = new Map(packet.contents.streams.map((pin) => [pin.stream, pin]));
  }

  envelopes(stream: string): TypedEnvelope[] {
    return (this.streams.get(stream) ?? []).map(({ envelope }) => envelope as TypedEnvelope);
  }

  source(stream: string): EventSource {
    const held = this.streams.get(stream) ?? [];
    return {
      // eslint-disable-next-line @typescript-eslint/require-await -- A source is asynchronous.
      async *events({ from = 0, to = Infinity }) {
        const page = held.slice(from, to + 1);
        // Only a digest needs leaves, and it reads its events one at a time.
        yield (from === to ? page.map(withLeaf) : page) as Recorded[];
      },
    };
  }

  /** Says why an event has no body. In a packet that verifies, one that is not withheld is erased. */
  absenceOf(stream: string, revision: number): 'withheld' | 'erased' {
    return holds(this.pins.get(stream)?.withheld ?? [], revision) ? 'withheld' : 'erased';
  }

  /** Returns the events of these streams and of all that they rely on, in position order. */
  withAllReliedOn(streams: readonly string[]): LedgerEvent[] {
    const needed = new Set([LEDGER_STREAM, ...streams]);
    // The set grows as it is walked.
    for (const stream of needed)
      for (const envelope of this.envelopes(stream))
        for (const ref of reliedOn(envelope)) needed.add(ref.stream);
    return this.packet.events.filter(({ envelope }) => needed.has(envelope.stream));
  }
}
