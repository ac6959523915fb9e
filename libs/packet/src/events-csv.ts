import {
  describe,
  type Signature,
  signingTimeOf,
  typed,
  whoseSignature,
  zonedTime,
} from '@palimpsest/domain';
import type { LedgerEvent } from '@palimpsest/ledger';
import { isErased, type PinnedStream } from './contents.js';
import { csvRows } from './csv.js';

const COLUMNS = [
  'position',
  'recorded_at_utc',
  'occurred_at_utc',
  'stream_name',
  'subjects',
  'description',
  'actor_name',
  'signature',
  'type',
  'outcome',
  'content_status',
  'content',
  'stream',
  'revision',
  'actor',
  'scope',
  'signed_at',
  'whose_signature',
];

/** A cell holds enough text to read and search by. The whole content is in bodies.jsonl. */
const MAX_CELL_CHARACTERS = 500;
const NAMING = new Set([
  'account.created',
  'subject.registered',
  'conversation.started',
  'contract.proposed',
]);

/** Excel reads a file as UTF-8 only if it has a byte order mark. */
export const tableHeader = (): string => `\ufeff${csvRows([COLUMNS])}`;

/** Writes the trail as CSV, with a row for each event. Names appear where the bodies that hold them are present. */
export class EventTable {
  readonly #pins: Map<string, PinnedStream>;
  readonly #names = new Map<string, string>();

  constructor(streams: readonly PinnedStream[]) {
    this.#pins = new Map(streams.map((pin) => [pin.stream, pin]));
  }

  rows(events: readonly LedgerEvent[]): string {
    const [pins, names] = [this.#pins, this.#names];
    const nameOf = (stream: string) => names.get(stream) ?? stream;
    const rows = events.map(({ envelope, body }) => {
      const name = body !== null && NAMING.has(envelope.type) ? nameIn(body) : undefined;
      if (name) names.set(envelope.stream, name);
      const absence = isErased(pins.get(envelope.stream), envelope.revision) ? 'erased' : 'withheld';
      const signature = (envelope.meta as { signature?: Signature } | undefined)?.signature;
      const signed = signingTimeOf(envelope, body);
      return [
        envelope.position,
        envelope.recordedAt,
        envelope.occurredAt,
        nameOf(envelope.stream),
        envelope.subjects && cut(envelope.subjects.map(nameOf).join('; ')),
        cut(describe(typed(envelope), body)),
        nameOf(envelope.actor),
        signature && `${signature.meaning} as ${signature.role}`,
        envelope.type,
        envelope.outcome,
        body === null ? absence : body.length > MAX_CELL_CHARACTERS ? 'shortened' : 'whole',
        body && cut(body),
        envelope.stream,
        envelope.revision,
        envelope.actor,
        envelope.scope,
        signed && zonedTime(signed),
        signature && whoseSignature(signature),
      ];
    });
    return csvRows(rows);
  }
}

const cut = (text: string): string =>
  text.length > MAX_CELL_CHARACTERS ? `${text.slice(0, MAX_CELL_CHARACTERS)}…` : text;

function nameIn(body: string): string | undefined {
  const { name } = (JSON.parse(body) ?? {}) as { name?: unknown };
  return typeof name === 'string' ? cut(name) : undefined;
}
