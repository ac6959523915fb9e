import { STORE_FORMAT } from './format.js';
import { SALT_BYTES } from './packed-body.js';
import type { Queries, Sql, SqlValue } from './sql.js';
import { INDEX_ROOT, type IndexChange, type StoredCheckpoint } from './store.js';

/** The few words in which SQL databases differ. */
export interface Dialect {
  /** The type of a 64-bit key by which rows are best laid out. */
  rowKey: string;
  /** The clause that follows the definition of a table with any other key. */
  keyedTable: string;
  asBytes(column: string): string;
  asText(column: string): string;
  /** Joins a column's bytes with line breaks. `order` is empty, or an ORDER BY clause. */
  asLines(column: string, order: string): string;
}

export const logSchema = ({ rowKey, keyedTable }: Dialect): string[] =>
  [
    `log_head (id ${rowKey} PRIMARY KEY CHECK (id = 0), origin TEXT NOT NULL, size BIGINT NOT NULL,
      frontier BYTEA NOT NULL, mac BYTEA NOT NULL)`,
    `log_events (position ${rowKey} PRIMARY KEY, stream TEXT NOT NULL, revision BIGINT NOT NULL,
      leaf BYTEA NOT NULL, envelope BYTEA NOT NULL, UNIQUE (stream, revision))`,
    `log_bodies (position ${rowKey} PRIMARY KEY, salt BYTEA NOT NULL, body BYTEA NOT NULL)`,
    `log_nodes (level BIGINT, number BIGINT, hash BYTEA NOT NULL, PRIMARY KEY (level, number)) ${keyedTable}`,
    `log_receipts (id BYTEA PRIMARY KEY, position BIGINT NOT NULL, mac BYTEA NOT NULL) ${keyedTable}`,
    `log_streams (path TEXT PRIMARY KEY, node TEXT NOT NULL)`,
    `log_checkpoints (size ${rowKey} PRIMARY KEY, note TEXT NOT NULL, seal TEXT NOT NULL)`,
    `log_disputes (note TEXT PRIMARY KEY)`,
    `log_format (version ${rowKey} PRIMARY KEY)`,
  ]
    .map((table) => `CREATE TABLE IF NOT EXISTS ${table}`)
    .concat(`INSERT INTO log_format VALUES (${STORE_FORMAT}) ON CONFLICT DO NOTHING`);

/** SQLite empties the row of an erased body, where PostgreSQL deletes it. A body may be empty, but its salt never is. */
export const HAS_BODY = 'octet_length(salt) > 0';
export const IS_PACKED = `octet_length(salt) > ${SALT_BYTES}`;

const ROWS_AT_ONCE = 128;

export const placeholders = (values: readonly unknown[]): string => values.map(() => '?').join();

/**
 * Inserts rows in a few statements. `into` is a table, with its columns if need be; `tail` may say what a conflict
 * does.
 */
export async function insertRows(
  queries: Queries,
  into: string,
  rows: readonly SqlValue[][],
  tail = '',
): Promise<void> {
  for (let at = 0; at < rows.length; at += ROWS_AT_ONCE) {
    const batch = rows.slice(at, at + ROWS_AT_ONCE);
    const values = batch.map((row) => `(${placeholders(row)})`).join();
    await queries.run(`INSERT INTO ${into} VALUES ${values} ${tail}`, batch.flat());
  }
}

/** Implements `LogStore.addCheckpoint` for any SQL database. */
export function addCheckpoint(
  sql: Sql,
  { size, note, seal }: StoredCheckpoint,
  index: IndexChange,
): Promise<void> {
  return sql.transaction('checkpoints', async (queries) => {
    await queries.run('INSERT INTO log_checkpoints VALUES (?, ?, ?) ON CONFLICT DO NOTHING', [
      size,
      note,
      seal,
    ]);
    const [root] = await queries.all<{ node: string }>('SELECT node FROM log_streams WHERE path = ?', [
      INDEX_ROOT,
    ]);
    if ((root && String(root.node)) !== index.after) return;
    await insertRows(
      queries,
      'log_streams',
      [...index.nodes],
      'ON CONFLICT (path) DO UPDATE SET node = excluded.node',
    );
  });
}
