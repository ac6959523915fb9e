// The statements that read the log's tables, in either dialect.
import { type Dialect, HAS_BODY, IS_PACKED } from './log-schema.js';
import { SALT_BYTES } from './packed-body.js';
import { asOneBlob } from './page-blob.js';
import { RECEIPT_ID_BYTES } from './store.js';

export const PAGE_ROWS = 256;
export const PAGE_BYTES = 4 * 1024 * 1024;
/** A longer body is fetched by itself, so that no query brings more than a page's bytes of bodies. */
export const INLINE_BYTES = PAGE_BYTES / PAGE_ROWS;
const IS_INLINE = `${HAS_BODY} AND octet_length(body) <= ${INLINE_BYTES}`;

export function logQueries(dialect: Dialect, isRemote: boolean) {
  const bytes = (column: string) => dialect.asBytes(column);
  const paged = (cursor: string, filter = '') => {
    const page = (bodies: boolean) => {
      const body = `CASE WHEN ${HAS_BODY} THEN octet_length(body) END, CASE WHEN ${IS_INLINE} THEN ${bytes('body')} END, ${bytes('salt')}`;
      const rows = `SELECT position, ${bodies ? body : 'NULL, NULL, NULL'}, ${bytes('envelope')}, stream, revision, ${bytes('leaf')}
        FROM log_events ${bodies ? 'LEFT JOIN log_bodies USING (position)' : ''}
        WHERE ${filter} ${cursor} >= ? AND ${cursor} < ? ORDER BY log_events.${cursor} LIMIT ${PAGE_ROWS}`;
      return isRemote ? rows : asOneBlob(rows);
    };
    return { cursor: cursor as 'position' | 'revision', withBodies: page(true), withoutBodies: page(false) };
  };
  const plainBytes = `CASE WHEN NOT ${IS_PACKED} THEN octet_length(body) END`;
  const layout = `CASE WHEN ${IS_PACKED} THEN substr(salt, ${SALT_BYTES + 1}) END`;
  return {
    events: paged('position'),
    streamEvents: paged('revision', 'stream = ? AND'),
    envelopes: `SELECT ${dialect.asLines('envelope', '')} FROM
      (SELECT envelope FROM log_events WHERE position >= ? AND position < ? ORDER BY position) AS page`,
    plainBodies: `SELECT ${dialect.asText('body')} FROM log_bodies
      WHERE position >= ? AND position < ? AND ${IS_INLINE} AND NOT ${IS_PACKED} ORDER BY position`,
    bodyTexts: `SELECT position, CASE WHEN ${IS_INLINE} AND NOT ${IS_PACKED} THEN ${dialect.asText('body')} END,
      CASE WHEN ${IS_PACKED} THEN ${bytes('salt')} END, CASE WHEN ${IS_INLINE} AND ${IS_PACKED} THEN ${bytes('body')} END
      FROM log_bodies WHERE ${HAS_BODY} AND position`,
    sizes: `SELECT sum(${plainBytes}), max(${plainBytes}), ${dialect.asLines(layout, '')} FROM log_bodies`,
    tail: `SELECT origin, size, ${bytes('frontier')}, ${bytes('mac')}, CASE WHEN size - ? BETWEEN 1 AND ${PAGE_ROWS} THEN
      (SELECT ${dialect.asLines('envelope', 'ORDER BY position')} FROM log_events WHERE position >= ? AND position < size)
      END FROM log_head`,
    leaves: `SELECT position, ${bytes('leaf')} FROM log_events WHERE position >= ? AND position < ? ORDER BY 1`,
    nodes: `SELECT number, ${bytes('hash')} FROM log_nodes WHERE level = ? AND number >= ? AND number < ? ORDER BY 1`,
    allReceipts: `SELECT ${dialect.asLines('id', '')}, string_agg(CAST(position AS TEXT), ',') FROM
      (SELECT id, position FROM log_receipts WHERE id > ? AND octet_length(id) = ${RECEIPT_ID_BYTES}
       AND position <= ${Number.MAX_SAFE_INTEGER} ORDER BY id LIMIT 4096) AS page`,
    receipts: `SELECT id, position, ${bytes('mac')} FROM log_receipts WHERE id`,
  };
}

export type LogQueries = ReturnType<typeof logQueries>;
