import { Problem } from '@palimpsest/problem';
import { Mutex } from 'async-mutex';
import Database from 'better-sqlite3';
import { LRUCache } from 'lru-cache';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { diskProblem, errorCode } from './disk.js';
import { ledgerClosed } from './problems.js';
import type { Queries, Sql, SqlValue } from './sql.js';

// better-sqlite3 reads this as it loads. Only a URI can open a WAL database in a read-only folder.
process.env.SQLITE_USE_URI = '1';

const BUSY_LIMIT_MS = 10 * 60_000;
const POLL_MS = 1;
/** SQLite's lock has no queue, so after a long run of writes we pause for longer than a waiter's poll. */
const RUN_MS = 200;
const PAUSE_MS = 3;

const isBusy = (error: unknown): boolean => /^SQLITE_(BUSY|PROTOCOL)/.test(errorCode(error));

type Statement = Database.Statement<[readonly SqlValue[]]>;

/** One connection to a SQLite file. It waits for other processes without blocking this one. */
export class SqliteConnection implements Sql {
  readonly #mutex = new Mutex();
  readonly #statements = new LRUCache<string, Statement>({ max: 500 });
  #database: Database.Database | undefined;
  #closed = false;
  #runBegan = 0;
  #lastWrite = 0;

  /** Opens the file on first use, and runs `pragmas` on it. */
  constructor(
    readonly path: string,
    private readonly options: { readOnly?: boolean; pragmas?: readonly string[] } = {},
  ) {}

  #open(): Database.Database {
    if (this.#closed) throw ledgerClosed();
    const { readOnly = false, pragmas = [] } = this.options;
    // With no write-ahead file nobody has it open, and in a read-only folder SQLite could not make one.
    const atRest = readOnly && !existsSync(`${this.path}-wal`);
    const name = atRest ? `${pathToFileURL(this.path).href}?immutable=1` : this.path;
    const database = new Database(name, { readonly: readOnly, fileMustExist: true, timeout: 0 });
    try {
      for (const pragma of pragmas) database.pragma(pragma);
    } catch (error) {
      database.close();
      throw error;
    }
    return database;
  }

  prepare(text: string): Statement {
    let statement = this.#statements.get(text);
    if (!statement) this.#statements.set(text, (statement = (this.#database ??= this.#open()).prepare(text)));
    return statement;
  }

  /** Runs `attempt`, and repeats it for up to ten minutes while another process holds the database's lock. */
  async whenFree<T>(attempt: () => T): Promise<T> {
    // Every statement passes through here and nearly all succeed, so only a busy one pays for the retry helper.
    try {
      return attempt();
    } catch (error) {
      if (!isBusy(error)) throw diskProblem(error, this.path);
    }
    const { default: retry } = await import('p-retry');
    return retry(attempt, {
      retries: Infinity,
      minTimeout: POLL_MS,
      factor: 1,
      maxRetryTime: BUSY_LIMIT_MS,
      shouldRetry: ({ error }) => isBusy(error),
    }).catch((error: unknown) => {
      if (!isBusy(error)) throw diskProblem(error, this.path);
      const message = `Another process has held ${this.path} for ten minutes. Stop it and try again.`;
      throw new Problem('unavailable', 'ledger-busy', message);
    });
  }

  #all<Row>(text: string, values: readonly SqlValue[]): Row[] {
    const statement = this.prepare(text);
    if (statement.reader) return statement.all(values) as Row[];
    statement.run(values);
    return [];
  }

  async all<Row>(text: string, values: readonly SqlValue[] = []): Promise<Row[]> {
    const isFree = () => this.prepare(text).readonly && !this.#database?.inTransaction;
    const rows = await this.whenFree(() => (isFree() ? this.#all<Row>(text, values) : undefined));
    return rows ?? this.#mutex.runExclusive(() => this.whenFree(() => this.#all<Row>(text, values)));
  }

  run(text: string, values: readonly SqlValue[] = []): Promise<number> {
    return this.#write(() => this.whenFree(() => this.prepare(text).run(values).changes));
  }

  /** SQLite has one write lock, which serves for every name. */
  transaction<T>(_lock: string, work: (queries: Queries) => Promise<T>): Promise<T> {
    return this.exclusively(async (commit) => {
      let ended = false;
      const inside = <R>(attempt: () => R) =>
        this.whenFree(() => {
          if (ended || !this.#database?.inTransaction) throw new Error('The transaction has ended');
          return attempt();
        });
      const result = await work({
        all: <Row>(text: string, values: readonly SqlValue[] = []) =>
          inside(() => this.#all<Row>(text, values)),
        run: (text, values = []) => inside(() => this.prepare(text).run(values).changes),
      }).finally(() => (ended = true));
      commit();
      return result;
    });
  }

  /** Holds the write lock while `work` runs, and rolls back whatever it does not commit. */
  exclusively<T>(work: (commit: () => void) => Promise<T>): Promise<T> {
    return this.#write(async () => {
      await this.whenFree(() => this.prepare('BEGIN IMMEDIATE').run([]));
      try {
        return await work(() => void this.prepare('COMMIT').run([]));
      } catch (error) {
        throw errorCode(error).startsWith('SQLITE_') ? diskProblem(error, this.path) : error;
      } finally {
        this.rollBack();
      }
    });
  }

  /**
   * Truncates the write-ahead file, which keeps old copies of pages. This waits for other processes' reads, and
   * holds up no write meanwhile.
   */
  emptyWriteAhead(): Promise<void> {
    return this.whenFree(() => {
      const truncate = () => this.prepare('PRAGMA wal_checkpoint(TRUNCATE)').get([]) as { busy: number };
      if (this.#database?.inTransaction || truncate().busy)
        throw new Database.SqliteError('database is locked', 'SQLITE_BUSY');
    });
  }

  rollBack(): void {
    if (this.#database?.inTransaction) this.prepare('ROLLBACK').run([]);
  }

  #write<T>(job: () => Promise<T>): Promise<T> {
    return this.#mutex.runExclusive(async () => {
      const now = performance.now();
      const idle = now - this.#lastWrite > PAUSE_MS;
      if (idle || now - this.#runBegan > RUN_MS) {
        if (!idle) await sleep(PAUSE_MS);
        this.#runBegan = performance.now();
      }
      try {
        return await job();
      } finally {
        this.#lastWrite = performance.now();
      }
    });
  }

  close(): Promise<void> {
    return this.#mutex.runExclusive(() => {
      this.#closed = true;
      this.#statements.clear();
      this.#database?.close();
      this.#database = undefined;
    });
  }
}
