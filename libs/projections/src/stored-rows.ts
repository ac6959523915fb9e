// Reads a projection's stored rows in pages, each as its id and the text that `textOf` gives.
import { queryBuilder } from '@palimpsest/database';
import type { Queries } from '@palimpsest/ledger';
import type { AnyTables, Row, Table } from './projection.js';
import { textOf } from './rebuild.js';

const PAGE_ROWS = 1024;

/** Reads one page, as often as it is called. Returns undefined if the rows cannot be read in this way. */
export type PageReader = () => Promise<{ ids: string[]; texts: string[]; next?: PageReader } | undefined>;

export const pagesById =
  (sql: Queries, table: Table<Row>, last?: string): PageReader =>
  async () => {
    const first = queryBuilder<AnyTables>(sql)
      .selectFrom(table.name)
      .selectAll()
      .orderBy('id')
      .limit(PAGE_ROWS);
    const found = await (last === undefined ? first : first.where('id', '>=', last)).execute();
    // Pages overlap by a row, so that a duplicate id is seen even at the edge of a page.
    const rows = last === undefined ? found : found.slice(1);
    return {
      ids: rows.map(({ id }) => id),
      texts: rows.map((row) => textOf(table, row)),
      next: found.length < PAGE_ROWS ? undefined : pagesById(sql, table, found.at(-1)!.id),
    };
  };

/** SQLite writes the texts itself, in the order of its file, in a fifth of the time. */
export const pagesInFile =
  (sql: Queries, table: Table<Row>, after = -Infinity): PageReader =>
  async () => {
    const columns = Object.keys(table.columns).map((column) => `"${column}"`);
    // An editor can put bytes in any column, and they might read as the same text. Bytes sort after all else.
    const hasBytes = ['id', ...columns].map((column) => `${column} >= x''`).join(' OR ');
    const line = `iif(${hasBytes}, NULL, id || char(10) || json_array(${columns.join()}))`;
    const [page] = await sql.all<{ count: number; last: number; lines: string | null }>(
      `SELECT count(*) AS count, coalesce(max(place), 0) AS last, group_concat(line, char(10)) AS lines FROM
        (SELECT rowid AS place, ${line} AS line FROM "${table.name}" WHERE rowid > ? ORDER BY rowid LIMIT ${PAGE_ROWS})
        HAVING count(line) = count(*)`,
      [after],
    );
    const lines = page?.lines?.split('\n') ?? [];
    if (!page || lines.length !== 2 * page.count || !Number.isSafeInteger(page.last)) return undefined;
    return {
      ids: lines.filter((_, at) => at % 2 === 0),
      texts: lines.filter((_, at) => at % 2 === 1),
      next: page.count < PAGE_ROWS ? undefined : pagesInFile(sql, table, page.last),
    };
  };
