import {
  type Body,
  describe,
  describesBody,
  type EventType,
  OPERATOR,
  shownSignature,
  type Signature,
  signatureOf,
  type SignatureText,
  SYSTEM,
  type TypedEnvelope,
} from '@palimpsest/domain';
import type { Ledger } from '@palimpsest/ledger';
import { parseBody } from '@palimpsest/projections';
import { LRUCache } from 'lru-cache';
import { eventAt, type EventSource, storedEvents } from '../streams/event-source.js';
import type { DossierSignature, Moment } from './dossier-model.js';
import { mapInSeries } from '../map-in-series.js';

export interface Stored<T extends EventType = EventType> {
  envelope: TypedEnvelope<T>;
  body: string | null;
}

const CACHED_CHARACTERS = 4_000_000;
const ENVELOPE_CHARACTERS = 1000;

/** Reads events for display, with names in place of ids and words in place of types. Any body may be absent. */
export class Records {
  readonly #names = new Map([
    [OPERATOR, 'The operator'],
    [SYSTEM, 'Palimpsest'],
  ]);
  readonly #events = new LRUCache<string, Stored>({
    maxSize: CACHED_CHARACTERS,
    sizeCalculation: ({ body }) => ENVELOPE_CHARACTERS + (body?.length ?? 0),
  });

  /** Every event is read through `source`, so that it alone decides what a reader can see. */
  constructor(readonly source: (stream: string) => EventSource) {}

  static of(ledger: Ledger): Records {
    return new Records((stream) => storedEvents(ledger, stream));
  }

  async event<T extends EventType>(stream: string, revision: number): Promise<Stored<T>> {
    const key = `${stream}/${revision}`;
    const event =
      this.#events.get(key) ??
      ((await eventAt(this.source(stream), revision, { labelsOnly: true })) as Stored);
    this.#events.set(key, event);
    return event as unknown as Stored<T>;
  }

  async body<T extends EventType>(stream: string, revision: number): Promise<Partial<Body<T>>> {
    return parseBody((await this.event(stream, revision)).body);
  }

  /** Returns the name that a stream's first event gives it, or else the stream's id. */
  async name(stream: string): Promise<string> {
    let name = this.#names.get(stream);
    if (name !== undefined) return name;
    for await (const [first] of this.source(stream).events({ to: 0 })) {
      const body = parseBody<{ name: unknown; file: unknown; stream: unknown }>(first?.body ?? null);
      name = [body.name, body.file, body.stream].find((given) => typeof given === 'string');
    }
    this.#names.set(stream, (name ??= stream));
    return name;
  }

  named = async (id: string): Promise<Named> => ({ id, name: await this.name(id) });

  async moment(envelope: TypedEnvelope): Promise<Moment> {
    const { stream, revision, position, recordedAt: at, occurredAt, actor } = envelope;
    const text = describe(
      envelope,
      describesBody(envelope) ? (await this.event(stream, revision)).body : null,
    );
    return { revision, position, at, occurredAt, by: await this.name(actor), text };
  }

  /** Describes a signature. `withdrawals` and `voidings` hold the events that end one, each under the signed revision. */
  async signature(
    envelope: TypedEnvelope,
    withdrawals?: ReadonlyMap<number, TypedEnvelope>,
    voidings?: ReadonlyMap<number, TypedEnvelope>,
  ): Promise<DossierSignature> {
    const { stream, revision, position, recordedAt } = envelope;
    const signature = shownSignature(signatureOf(envelope) as Signature);
    const body = parseBody<{
      signature: SignatureText;
      reason: string;
      statement: string;
      reasons: string[];
    }>((await this.event(stream, revision)).body);
    const [withdrawal, voiding] = [withdrawals?.get(revision), voidings?.get(revision)];
    return {
      ...signature,
      ...body.signature,
      stream,
      revision,
      position,
      recordedAt,
      text: describe(envelope, null),
      reason: body.reason ?? body.statement ?? body.reasons?.join(' / '),
      withdrawal: withdrawal && (await this.signature(withdrawal)),
      voided: voiding && (await this.moment(voiding)),
    };
  }

  /** Returns every signature of a short stream, such as a contract's, with its withdrawal. */
  async signatures(stream: string): Promise<{ envelope: TypedEnvelope; signature: DossierSignature }[]> {
    const signed: TypedEnvelope[] = [];
    const withdrawals = new Map<number, TypedEnvelope>();
    for await (const page of this.source(stream).events({ bodies: false })) {
      for (const { envelope } of page as Stored[]) {
        if (envelope.type === 'signature.withdrawn') withdrawals.set(envelope.meta.signed, envelope);
        else if (signatureOf(envelope)) signed.push(envelope);
      }
    }
    return mapInSeries(signed, async (envelope) => ({
      envelope,
      signature: await this.signature(envelope, withdrawals),
    }));
  }
}

export interface Named {
  id: string;
  name: string;
}
