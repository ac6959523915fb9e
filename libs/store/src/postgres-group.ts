import type { QueryConfig } from 'pg';
import { STORE_FORMAT } from './format.js';
import type { PackedEvents } from './log-bodies.js';
import type { Group } from './store.js';

const BYTEA = 17;
const TEXT = 25;

/** Encodes an array in PostgreSQL's binary form. The driver would send it as hex text, at several times the cost. */
function binaryArray(type: number, items: readonly Buffer[]): Buffer {
  const header = [1, 0, type, items.length, 1];
  const bytes = Buffer.allocUnsafe(items.reduce((sum, item) => sum + 4 + item.length, header.length * 4));
  let at = 0;
  for (const field of header) at = bytes.writeInt32BE(field, at);
  for (const item of items) {
    at = bytes.writeInt32BE(item.length, at);
    bytes.set(item, at);
    at += item.length;
  }
  return bytes;
}

type Column<Row> = [type: 'bigint' | 'text' | 'bytea', of: (row: Row) => number | string | Buffer | null];

function arrayOf(type: Column<unknown>[0], values: unknown[]): string | Buffer {
  if (type === 'bigint') return `{${values.join()}}`;
  if (type === 'bytea') return binaryArray(BYTEA, values as Buffer[]);
  return binaryArray(
    TEXT,
    values.map((text) => Buffer.from(text as string)),
  );
}

/**
 * Returns one statement that moves the head if it is still `after` and no holder has been erased, and only then adds the group's rows. The
 * statement returns a row if it did. Each table's rows go as none, one or arrays, so a few prepared statements serve
 * all groups.
 */
export function groupStatement(
  { after, head, nodes, receipts }: Group,
  { events, holders }: PackedEvents,
  isUpgraded: boolean,
): QueryConfig {
  const values: unknown[] = [head.origin, head.size, head.frontier, head.mac];
  let move = after
    ? `UPDATE log_head SET origin = $1, size = $2, frontier = $3, mac = $4 WHERE id = 0 AND mac = $${values.push(after)}`
    : 'INSERT INTO log_head VALUES (0, $1, $2, $3, $4) ON CONFLICT DO NOTHING';
  let name = after ? 'group_' : 'first_';
  if (after && holders.length > 0) {
    const list = `$${values.push(arrayOf('bigint', holders))}::bigint[]`;
    move += ` AND (SELECT count(*) FROM log_bodies WHERE position = ANY(${list})) = cardinality(${list})`;
    name += 'sharing_';
  }
  let text = `WITH moved AS (${move} RETURNING 1)`;
  if (!isUpgraded && events.length > 0) {
    text += `, upgraded AS (INSERT INTO log_format SELECT ${STORE_FORMAT} FROM moved ON CONFLICT DO NOTHING)`;
    name += 'upgrading_';
  }

  function insert<Row>(table: string, rows: readonly Row[], ...columns: Column<Row>[]): void {
    name += Math.min(rows.length, 2);
    if (rows.length === 0) return;
    const selected = columns.map(([type, of]) =>
      rows.length === 1
        ? `$${values.push(of(rows[0]!))}::${type}`
        : `unnest($${values.push(arrayOf(type, rows.map(of)))}::${type}[])`,
    );
    text += `, ${table} AS (INSERT INTO log_${table} SELECT ${selected.join()} FROM moved)`;
  }
  insert(
    'events',
    events,
    ['bigint', (e) => e.position],
    ['text', (e) => e.stream],
    ['bigint', (e) => e.revision],
    ['bytea', (e) => e.leaf],
    ['bytea', (e) => e.envelope],
  );
  insert(
    'bodies',
    events.filter(({ body }) => body),
    ['bigint', (e) => e.position],
    ['bytea', (e) => e.salt],
    ['bytea', (e) => e.body],
  );
  insert('nodes', nodes, ['bigint', (n) => n.level], ['bigint', (n) => n.index], ['bytea', (n) => n.hash]);
  insert(
    'receipts',
    receipts,
    ['bytea', (r) => r.id],
    ['bigint', (r) => r.position],
    ['bytea', (r) => r.mac],
  );
  return { name, text: `${text} SELECT FROM moved`, values };
}
