import { checkSchema, queryBuilder } from '@palimpsest/database';
import { type Ledger, type Queries, SqliteConnection } from '@palimpsest/ledger';
import { TABLES } from './all.js';
import { type AnyTables, type Row, type Table, valuesOf } from './projection.js';
import { Rebuild, RowSums, StreamResumed } from './rebuild.js';
import { pagesById, pagesInFile } from './stored-rows.js';
import { readCursor } from './stored-tables.js';

/** A stream that was written to this lately may well go on during the comparison. */
const RECENT_EVENTS = 20_000;

export interface ProjectionDifference {
  table: string;
  id: string;
  difference: 'changed' | 'missing' | 'added';
}

/** Tells the comparison to start again and keep every row, because its quick pass found a difference or the tables were rebuilt. */
const AGAIN = Symbol('again');

/**
 * Compares the stored tables, as far as they have come, with a rebuild, and returns the first difference in each.
 * The comparison holds no lock or snapshot: when another process advances the tables, the rebuild follows.
 */
export async function compareProjections(
  ledger: Ledger,
  recent = RECENT_EVENTS,
): Promise<ProjectionDifference[]> {
  let rebuild = new Rebuild(ledger, new RowSums(), await endsBefore(ledger, (await ledger.size()) - recent));
  for (;;) {
    try {
      const differences = await compareTables(ledger, rebuild);
      if (differences !== AGAIN) {
        // Applying the rest of the log reveals any event that would stop the projections.
        await rebuild.reach(await ledger.size());
        return differences;
      }
      rebuild = new Rebuild(ledger);
    } catch (error) {
      if (!(error instanceof StreamResumed)) throw error;
      rebuild = new Rebuild(ledger, new RowSums());
    }
  }
}

/** These are only a hint: if one is wrong, the rebuild finds that the stream goes on. */
async function endsBefore(ledger: Ledger, position: number): Promise<Set<number> | undefined> {
  if (position <= 0) return undefined;
  const ends = new Set<number>();
  for await (const page of ledger.streamEnds()) for (const end of page) if (end < position) ends.add(end);
  return ends;
}

async function compareTables(ledger: Ledger, rebuild: Rebuild) {
  const { tables } = await checkSchema(ledger);
  const position = tables.includes('projection_cursor') ? await readCursor(ledger.sql) : undefined;
  // Without a cursor the tables are never read: the next query makes them again.
  if (position === undefined) return [];
  if (!Number.isInteger(position) || position < 0 || position > (await ledger.size()))
    return [{ table: 'projection_cursor', id: String(position), difference: 'changed' as const }];
  await rebuild.reach(position);
  const differences: ProjectionDifference[] = [];
  for (const table of TABLES) {
    const found = await compareTable(ledger.sql, rebuild, table);
    if (found === AGAIN || (found && rebuild.sums)) return AGAIN;
    if (found) differences.push({ table: table.name, ...found });
  }
  return differences;
}

async function compareTable(
  sql: Queries,
  rebuild: Rebuild,
  table: Table<Row>,
): Promise<Omit<ProjectionDifference, 'table'> | typeof AGAIN | undefined> {
  const [any] = await queryBuilder<AnyTables>(sql).selectFrom(table.name).selectAll().limit(1).execute();
  if (any && Object.keys(any).length !== valuesOf(table, any).length)
    return { id: any.id, difference: 'changed' };
  rebuild.compared = table;
  const { sums } = rebuild;
  const expected = rebuild.of(table);
  const unmet = new Set(expected.keys());
  // The comparison may have passed the place of a row that is made meanwhile, so it need not meet one.
  const madeSince = new Set<string>();
  let known = expected.size;
  const firstPage = (sums && sql instanceof SqliteConnection ? pagesInFile : pagesById)(sql, table);
  for (let page = firstPage, position = await readCursor(sql); ;) {
    const found = await page();
    const before = position;
    position = await readCursor(sql);
    if (position !== before) continue;
    if (!found || (position ?? -1) < rebuild.position) return AGAIN;
    await rebuild.reach(position!);
    if (expected.size > known) for (const id of [...expected.keys()].slice(known)) madeSince.add(id);
    known = expected.size;
    for (const [at, id] of found.ids.entries()) {
      const [text, rebuilt] = [found.texts[at]!, expected.textOf(id)];
      if (!rebuilt && sums && typeof id === 'string' && (table.ownerOf ?? table.isFinal?.(id)))
        sums.add(table, id, text, -1);
      else if (!unmet.delete(id) && !madeSince.delete(id)) return { id, difference: 'added' };
      else if (rebuilt !== text) return { id, difference: 'changed' };
    }
    if (!found.next) break;
    page = found.next;
  }
  for (const id of unmet) return { id, difference: 'missing' };
  return sums?.cancelOut(table) === false ? AGAIN : undefined;
}
