// SQLite's driver gives each blob memory of its own, which costs three times what reading the row does.
// So a page of events comes as one blob, with a table of where to cut it.

/** An event's stored columns, as log-tables.ts selects them. A long body has its length here, but is left out. */
export type EventRow = [
  position: number,
  bodyBytes: number | null,
  body: Buffer | null,
  salt: Buffer | null,
  envelope: Buffer,
  stream: string,
  revision: number,
  leaf: Buffer,
];
const COLUMNS = 'position, bytes, body, salt, envelope, stream, revision, leaf';

/** Selects a column only if its value has the right type, since an editor can put any type in a SQLite column. */
const typed = (column: string, type: string) => `iif(typeof(${column}) = '${type}', ${column}, NULL)`;

export const asOneBlob = (select: string): string => `WITH page (${COLUMNS}) AS (${select}) SELECT
  json_group_array(json_array(position, bytes, length(body), length(salt), length(envelope),
    ${typed('stream', 'text')}, ${typed('revision', 'integer')}, length(leaf))),
  CAST(group_concat(concat(body, salt, envelope, leaf), '') AS BLOB) FROM page`;

export function rowsOf([cuts, blob]: [string, Buffer | null]): EventRow[] {
  const bytes = blob ?? Buffer.alloc(0);
  let at = 0;
  const take = (length: unknown) => (length === null ? null : bytes.subarray(at, (at += length as number)));
  const rows = JSON.parse(cuts) as unknown[][];
  for (const row of rows) {
    row[2] = take(row[2]);
    row[3] = take(row[3]);
    row[4] = take(row[4]);
    row[7] = take(row[7]);
  }
  return rows as EventRow[];
}
