import { HAS_BODY, insertRows, type LogStore, type Sql, type SqlValue } from '@palimpsest/store';

type Row = Record<string, SqlValue>;

const PAGE_ROWS = 1024;

/** Pages of a table in the order of its key, which lies above `least`. */
async function* pagesOf(
  sql: Sql,
  table: string,
  key: string,
  least: SqlValue,
  { columns = '*', filter = 'TRUE' } = {},
): AsyncIterable<Row[]> {
  const page = `SELECT ${columns} FROM ${table} WHERE ${key} > ? AND ${filter} ORDER BY ${key} LIMIT ${PAGE_ROWS}`;
  for (
    let rows = await sql.all<Row>(page, [least]);
    rows.length > 0;
    rows = await sql.all<Row>(page, [rows.at(-1)![key]!])
  )
    yield rows;
}

const insert = (sql: Sql, table: string, rows: Row[], onConflict = 'DO NOTHING'): Promise<void> =>
  sql.transaction('copy', (queries) =>
    insertRows(queries, table, rows.map(Object.values), `ON CONFLICT ${onConflict}`),
  );

const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`;

/** The receipts and checkpoints of the log's first `size` events. */
export async function copyRowsUpTo(source: LogStore, target: LogStore, size: number): Promise<void> {
  for await (const rows of pagesOf(source.sql, 'log_receipts', 'id', Buffer.alloc(0), {
    filter: `position < ${size}`,
  }))
    await insert(target.sql, 'log_receipts', rows);
  for await (const rows of pagesOf(source.sql, 'log_checkpoints', 'size', 0, { filter: `size <= ${size}` }))
    await insert(target.sql, 'log_checkpoints', rows);
}

/** A body may have been erased since its event was copied. */
export async function copyErasures(source: LogStore, target: LogStore): Promise<void> {
  const filter = `NOT EXISTS (SELECT 1 FROM log_bodies WHERE log_bodies.position = log_events.position AND ${HAS_BODY})`;
  for await (const rows of pagesOf(source.sql, 'log_events', 'position', -1, { columns: 'position', filter }))
    await target.eraseBodies(rows.map(({ position }) => position as number));
}

/** Adds the rows of every table beside the log, but for those `derived` from it. */
export async function copyOtherTables(
  source: LogStore,
  target: LogStore,
  derived: readonly string[],
): Promise<void> {
  const made = (await target.otherTables()).map(({ name }) => name);
  for (const { name, create } of await source.otherTables()) {
    if (derived.includes(name)) continue;
    if (!made.includes(name)) await target.sql.run(create);
    await insert(target.sql, quoted(name), await source.sql.all<Row>(`SELECT * FROM ${quoted(name)}`));
  }
}

/** Copies all that a store holds besides its events and tree. It can be repeated. */
export async function copyTables(
  source: LogStore,
  target: LogStore,
  derived: readonly string[],
): Promise<void> {
  await copyRowsUpTo(source, target, Number.MAX_SAFE_INTEGER);
  for await (const rows of pagesOf(source.sql, 'log_streams', 'path', ''))
    await insert(target.sql, 'log_streams', rows, '(path) DO UPDATE SET node = excluded.node');
  // The newest goes through the store as well, which may have work of its own to do at a checkpoint.
  const [newest] = await source.sql.all<{ size: number; note: string; seal: string }>(
    'SELECT * FROM log_checkpoints ORDER BY size DESC LIMIT 1',
  );
  await target.addCheckpoint(newest!, { after: undefined, nodes: new Map() });
  await copyErasures(source, target);
  for (const { name } of await target.otherTables()) await target.sql.run(`DROP TABLE ${quoted(name)}`);
  await copyOtherTables(source, target, derived);
}
