import {
  describe,
  type Signature,
  signingTimeOf,
  typed,
  whoseSignature,
  zonedTime,
} from '@palimpsest/domain';
import type { LedgerEvent } from '@palimpsest/ledger';
import { stringify } from 'csv-stringify/sync';
import { type Contents, isErased } from './contents.js';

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

/** Writes the trail as CSV, with a row for each event. Names appear where the bodies that hold them are present. */
export async function* eventsCsv(
  events: AsyncIterable<LedgerEvent[]>,
  { streams }: Contents,
): AsyncGenerator<string> {
  const pins = new Map(streams.map((pin) => [pin.stream, pin]));
  const names = new Map<string, string>();
  const nameOf = (stream: string) => names.get(stream) ?? stream;
  // Excel reads a file as UTF-8 only if it has a byte order mark.
  yield `\ufeff${csvRows([COLUMNS])}`;
  for await (const page of events) {
    const rows = page.map(({ envelope, body }) => {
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
    yield csvRows(rows);
  }
}

export const csvRows = (rows: unknown[][]): string =>
  stringify(rows, { record_delimiter: 'windows', quoted_match: /[\r\n;\t]/, escape_formulas: true });

const cut = (text: string): string =>
  text.length > MAX_CELL_CHARACTERS ? `${text.slice(0, MAX_CELL_CHARACTERS)}…` : text;

function nameIn(body: string): string | undefined {
  const { name } = (JSON.parse(body) ?? {}) as { name?: unknown };
  return typeof name === 'string' ? cut(name) : undefined;
}
