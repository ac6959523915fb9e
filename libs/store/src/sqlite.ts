import { accessSync, constants, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { diskProblem, errorCode, makeFolder, readOnly, touch } from './disk.js';
import { STORE_FORMAT } from './format.js';
import { damaged, storeGone } from './problems.js';
import { addCheckpoint, type Dialect, logSchema } from './log-schema.js';
import { LogTables } from './log-tables.js';
import type { SqlValue } from './sql.js';
import { SqliteConnection } from './sqlite-connection.js';
import type { Group, IndexChange, LogStore, StoredCheckpoint, TableDefinition } from './store.js';

export const SQLITE_FILE = 'ledger.db';

const SQLITE: Dialect = {
  rowKey: 'INTEGER',
  keyedTable: 'WITHOUT ROWID',
  // SQLite lets an editor put text in any column.
  asBytes: (column) => `CAST(${column} AS BLOB)`,
  asText: (column) => `CAST(${column} AS TEXT)`,
  asLines: (column, order) => `CAST(string_agg(${column}, '\n' ${order}) AS BLOB)`,
};

// In WAL mode, only FULL makes each commit outlast a power cut; on macOS, only with fullfsync.
const PRAGMAS = [
  'synchronous = FULL',
  'fullfsync = ON',
  'secure_delete = ON',
  'wal_autocheckpoint = 2000',
  // A replay is faster through a few pages that stay in the processor's cache.
  'cache_size = -2000',
  'journal_size_limit = 67108864',
];

/** Appends wait for each of an erasure's transactions, so each ends after this long. */
const ERASE_FOR_MS = 1;

/** An open file's inode number is given to no other file, so it is enough to tell the file by. */
const inodeOf = (path: string): bigint | undefined =>
  statSync(path, { bigint: true, throwIfNoEntry: false })?.ino;

class SqliteStore implements LogStore {
  readonly sql: SqliteConnection;
  readonly log: LogTables;
  readonly #inode: bigint | undefined;

  constructor(
    readonly file: string,
    readonly readOnly: boolean,
  ) {
    this.#inode = inodeOf(file);
    this.sql = new SqliteConnection(file, { readOnly, pragmas: PRAGMAS });
    this.log = new LogTables(
      {
        rows: (text, values) => this.#read('raw', text, values),
        column: (text, values) => this.#read('pluck', text, values),
        isRemote: false,
      },
      SQLITE,
    );
  }

  /** A read need not wait for an open transaction, because the log's rows are written and committed in one step. */
  #read<Row>(shape: 'raw' | 'pluck', text: string, values: readonly SqlValue[]): Promise<Row[]> {
    return this.sql.whenFree(() => {
      try {
        const statement = this.sql.prepare(text)[shape](true);
        const rows = statement.all(values) as Row[];
        statement[shape](false);
        return rows;
      } catch (error) {
        if (errorCode(error) !== 'SQLITE_ERROR') throw error;
        throw damaged('store-damaged', `${this.file} lacks part of the log (${(error as Error).message})`);
      }
    });
  }

  checkInPlace(): void {
    if (inodeOf(this.file) !== this.#inode) throw storeGone(this.file);
  }

  async append(group: Group, replan: () => Promise<Group | undefined>): Promise<void> {
    if (this.readOnly) throw readOnly(this.file);
    await this.sql.exclusively(async (commit) => {
      const fitting = this.#fits(group) ? group : await replan();
      if (!fitting) return;
      // The lock keeps erasures out, so a row whose attachment is shared is still there at the commit.
      const { events } = await this.log.bodies.pack(fitting.events);
      try {
        this.#insert({ ...fitting, events });
        commit();
      } catch (error) {
        this.sql.rollBack();
        if (!errorCode(error).startsWith('SQLITE_CONSTRAINT')) throw error;
        throw damaged('event-added', 'The store holds rows that its head does not cover');
      }
    });
    // The file may have gone during the commit, and the events with it.
    this.checkInPlace();
  }

  #fits({ after, receipts }: Group): boolean {
    const taken = this.sql.prepare('SELECT 1 FROM log_receipts WHERE id = ?').pluck();
    const same = this.sql.prepare('SELECT (SELECT mac FROM log_head) IS ?').pluck();
    return same.get([after]) === 1 && !receipts.some(({ id }) => taken.get([id]));
  }

  #insert({ head, events, nodes, receipts }: Group): void {
    const addEvent = this.sql.prepare('INSERT INTO log_events VALUES (?, ?, ?, ?, ?)');
    const addBody = this.sql.prepare('INSERT INTO log_bodies VALUES (?, ?, ?)');
    const addNode = this.sql.prepare('INSERT INTO log_nodes VALUES (?, ?, ?)');
    const addReceipt = this.sql.prepare('INSERT INTO log_receipts VALUES (?, ?, ?)');
    for (const { position, stream, revision, leaf, envelope, salt, body } of events) {
      addEvent.run([position, stream, revision, leaf, envelope]);
      if (body) addBody.run([position, salt, body]);
    }
    if (!this.log.isUpgraded && events.length > 0)
      this.sql.prepare('INSERT OR IGNORE INTO log_format VALUES (?)').run([STORE_FORMAT]);
    for (const { level, index, hash } of nodes) addNode.run([level, index, hash]);
    for (const { id, position, mac } of receipts) addReceipt.run([id, position, mac]);
    this.sql
      .prepare('REPLACE INTO log_head VALUES (0, ?, ?, ?, ?)')
      .run([head.origin, head.size, head.frontier, head.mac]);
  }

  addCheckpoint(checkpoint: StoredCheckpoint, index: IndexChange): Promise<void> {
    return addCheckpoint(this.sql, checkpoint, index);
  }

  /**
   * Empties the rows, which `secure_delete` overwrites with zeros. Deleting them would move their neighbours between
   * pages, and leave copies of those that a later erasure could not reach.
   */
  async eraseBodies(positions: readonly number[]): Promise<number> {
    const empty = "UPDATE log_bodies SET salt = x'', body = x'' WHERE position = ?";
    const { attached, others } = await this.log.bodies.sortForErasure(positions);
    let rows = 0;
    for (let at = 0; at < others.length; await setImmediate()) {
      await this.sql.transaction('bodies', async (queries) => {
        const end = performance.now() + ERASE_FOR_MS;
        do rows += await queries.run(empty, [others[at++]!]);
        while (at < others.length && performance.now() < end);
      });
    }
    for (const holder of attached) {
      await this.sql.transaction('bodies', async (queries) => {
        let heirs = 0;
        for await (const { position, salt, body } of this.log.bodies.heirsOf(holder))
          heirs += await queries.run('UPDATE log_bodies SET salt = ?, body = ? WHERE position = ?', [
            salt,
            body,
            position,
          ]);
        // A row that grew has moved its neighbours. The absent row says so, even after a crash.
        if (heirs > 0) await queries.run('DELETE FROM log_bodies WHERE position = ?', [holder.position]);
        else rows += await queries.run(empty, [holder.position]);
      });
      await setImmediate();
    }
    return rows;
  }

  otherTables(): Promise<TableDefinition[]> {
    return this.sql.all(
      `SELECT name, sql AS "create" FROM sqlite_schema
       WHERE type = 'table' AND name NOT GLOB 'log_*' AND name NOT GLOB 'sqlite_*'`,
    );
  }

  close(): Promise<void> {
    return this.sql.close();
  }

  async hasTables(): Promise<boolean> {
    return (await this.sql.all("SELECT 1 FROM sqlite_schema WHERE name GLOB 'log_*'")).length > 0;
  }

  async createTables(): Promise<void> {
    // Pages are twice the default size, so that an event's body seldom has a page to itself.
    await this.sql.run('PRAGMA page_size = 8192');
    await this.sql.all('PRAGMA journal_mode = WAL');
    await this.sql.transaction('schema', async (queries) => {
      for (const table of logSchema(SQLITE)) await queries.run(table);
    });
  }
}

function isWritable(path: string): boolean {
  try {
    for (const each of [path, dirname(path)]) accessSync(each, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** Opens the store in a data folder, which `create` makes if need be. Returns undefined if there is none. */
export async function openSqliteStore(
  data: string,
  create: boolean,
  file = SQLITE_FILE,
): Promise<LogStore | undefined> {
  const path = join(resolve(data), file);
  try {
    if (!statSync(path, { throwIfNoEntry: false })) {
      if (!create) return undefined;
      await makeFolder(dirname(path));
      touch(path);
    }
  } catch (error) {
    throw diskProblem(error, path);
  }
  const store = new SqliteStore(path, !isWritable(path));
  // A file that cannot be read is still a store: its first use says what is wrong.
  if (await store.hasTables().catch(() => true)) return store;
  try {
    if (create) return await store.createTables().then(() => store);
  } catch (error) {
    await store.close();
    throw error;
  }
  await store.close();
  return undefined;
}
