import { whoseSignature, zonedTime } from '@palimpsest/domain';
import { csvRows, type CsvValue } from '@palimpsest/packet';
import type { Trail } from './trail.js';
import type { TrailEntry, TrailPage } from './views.js';

const COLUMNS: Record<string, (entry: TrailEntry) => CsvValue> = {
  position: ({ position }) => position,
  recorded_at_utc: ({ recordedAt }) => recordedAt,
  occurred_at_utc: ({ occurredAt }) => occurredAt,
  stream_name: ({ stream }) => stream.name,
  subjects: ({ subjects }) => subjects.join('; '),
  description: ({ text }) => text,
  actor_name: ({ actor }) => actor.name,
  exception: ({ exception }) => exception,
  type: ({ type }) => type,
  outcome: ({ outcome }) => outcome,
  stream: ({ stream }) => stream.id,
  actor: ({ actor }) => actor.id,
  scope: ({ scope }) => scope,
  signed_at: ({ signed }) => signed && zonedTime(signed),
  whose_signature: ({ signed }) => signed && whoseSignature(signed),
};

/** Damage has a row in its place, which gives nothing that the stored event claims. */
function damageRow({ position, message }: TrailPage['damage'][number]): CsvValue[] {
  const cells: Record<string, CsvValue> = {
    position,
    description: message,
    exception: 'The ledger is damaged here',
  };
  return Object.keys(COLUMNS).map((column) => cells[column]);
}

/** Streams the whole of a filtered trail as CSV. */
export async function* trailCsv(trail: Trail): AsyncIterable<string> {
  // Excel reads a file as UTF-8 only if it has a byte order mark.
  let header = `\ufeff${csvRows([Object.keys(COLUMNS)])}`;
  for (let cursor = Infinity; cursor > 0;) {
    const { entries, damage, next } = await trail.page('trail-csv', { cursor, limit: 1000 });
    const rows = [...entries, ...damage]
      .sort((a, b) => b.position - a.position)
      .map((row) => ('code' in row ? damageRow(row) : Object.values(COLUMNS).map((cell) => cell(row))));
    // The header waits for the first page, so that a refusal comes before anything is sent.
    yield header + csvRows(rows);
    header = '';
    cursor = Number(next);
  }
}
