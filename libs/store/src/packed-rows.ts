// SQLite's driver gives each blob memory of its own, which costs three times what reading the row does.
// So a page of events comes as one blob, with a table of where to cut it.

/** A row of bytes, as log-tables.ts selects it. */
const COLUMNS = 'cursor, position, bytes, body, envelope, salt, stream, revision, leaf';

type Length = number | null;
type Cut = [unknown, unknown, unknown, Length, Length, Length, unknown, unknown, Length];

/** Selects a column only if its value has the right type, since an editor can put any type in a SQLite column. */
const typed = (column: string, type: string) => `iif(typeof(${column}) = '${type}', ${column}, NULL)`;

export const packed = (select: string): string => `WITH page (${COLUMNS}) AS (${select}) SELECT
  json_group_array(json_array(${typed('cursor', 'integer')}, position, bytes, length(body), length(envelope),
    length(salt), ${typed('stream', 'text')}, ${typed('revision', 'integer')}, length(leaf))),
  CAST(group_concat(concat(body, envelope, salt, leaf), '') AS BLOB) FROM page`;

export function unpack([cuts, blob]: [string, Buffer | null]): unknown[][] {
  const bytes = blob ?? Buffer.alloc(0);
  let at = 0;
  const take = (length: Length) => (length === null ? null : bytes.subarray(at, (at += length)));
  return (JSON.parse(cuts) as Cut[]).map(
    ([cursor, position, size, body, envelope, salt, stream, revision, leaf]) => [
      cursor,
      position,
      size,
      take(body),
      take(envelope),
      take(salt),
      stream,
      revision,
      take(leaf),
    ],
  );
}
