import { afterMigrations, queryBuilder, runMigrations } from '@palimpsest/database';
import type { Ledger, Sql } from '@palimpsest/ledger';
import { hasCode } from '@palimpsest/problem';
import type { QueryCreator } from 'kysely';
import { applyEvents, projectedEvents } from './apply.js';
import { RowChanges } from './row-changes.js';
import type { ProjectionSchema } from './schema.js';
import { LOCK, moveCursor, readCursor, recreateTables } from './stored-tables.js';

/** The tables that answer lists and searches. */
export class Projections {
  /** Begins a query. The tables catch up with the log before it runs, so a reader sees its own writes. */
  readonly selectFrom: QueryCreator<ProjectionSchema>['selectFrom'];
  #position = 0;
  #running: Promise<void> | undefined;
  #sql: Sql;

  constructor(private readonly ledger: Ledger) {
    this.#sql = ledger.sql;
    const db = queryBuilder<ProjectionSchema>(async (statement) => {
      await this.catchUp();
      return statement(this.#sql);
    });
    this.selectFrom = db.selectFrom.bind(db);
  }

  /** Whether queries use the store's tables. If not, those are behind or absent, and a copy in memory is used. */
  get areStored(): boolean {
    return this.#sql === this.ledger.sql;
  }

  async catchUp(onProgress?: (position: number) => void): Promise<void> {
    const size = await this.ledger.size();
    while (this.#position < size) {
      await (this.#running ??= this.#advance(onProgress)
        .catch((error: unknown) => this.#moveToMemory(error))
        .finally(() => (this.#running = undefined)));
    }
  }

  async rebuild(onProgress?: (position: number) => void): Promise<void> {
    await runMigrations(this.ledger.sql);
    await this.ledger.sql.transaction(LOCK, recreateTables);
    this.#position = 0;
    await this.catchUp(onProgress);
  }

  /** A read-only store's tables cannot catch up, so this process makes its own in memory. */
  async #moveToMemory(error: unknown): Promise<void> {
    if (!hasCode(error, 'read-only') || !this.areStored) throw error;
    const { SqliteConnection } = await import('@palimpsest/ledger');
    const memory = new SqliteConnection(':memory:');
    await runMigrations(memory);
    this.#sql = memory;
    this.#position = 0;
  }

  /** The first read of a stored cursor waits for the migrations, which make its table. */
  #readCursor(): Promise<number | undefined> {
    return this.areStored ? afterMigrations(this.ledger)(readCursor) : readCursor(this.#sql);
  }

  async #advance(onProgress?: (position: number) => void): Promise<void> {
    const sql = this.#sql;
    let position =
      (await this.#readCursor()) ??
      (await sql.transaction(
        LOCK,
        async (queries) => (await readCursor(queries)) ?? recreateTables(queries),
      ));
    for await (const events of projectedEvents(this.ledger, position)) {
      const applied = await sql.transaction(LOCK, async (queries) => {
        // Another process may have applied this batch meanwhile.
        if ((await readCursor(queries)) !== position) return false;
        const rows = new RowChanges(queries, new Set(events.map(({ envelope }) => envelope.stream)));
        await applyEvents(events, rows);
        await rows.save();
        await moveCursor(queries, position + events.length);
        return true;
      });
      if (!applied) return;
      position += events.length;
      onProgress?.(position);
    }
    this.#position = position;
  }
}

/** Begins a query with one row for each subject and each stream that concerns it. */
const selectSubjectStreams = (projections: Projections) =>
  projections.selectFrom('subjects').innerJoin('subject_streams', 'subject_streams.subject', 'subjects.id');

/**
 * Selects the streams of cases' own records. A qualification trial names its case, so that erasing the case reaches
 * it, but is no part of that case's history.
 */
export const selectCaseStreams = (projections: Projections) =>
  selectSubjectStreams(projections).where((eb) =>
    eb.not(
      eb.exists(
        eb
          .selectFrom('conversations')
          .select('conversations.id')
          .whereRef('conversations.id', '=', 'subject_streams.stream')
          .where('conversations.source', '=', 'qualification'),
      ),
    ),
  );
