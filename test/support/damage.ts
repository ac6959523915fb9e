import Database from 'better-sqlite3';
import { join } from 'node:path';
import { unpackEnvelope } from '../../libs/store/src/packed-envelope.js';

/** Edits a running server's SQLite ledger, as its database's administrator could. */
export function administratorOf({ folders }) {
  function run(sql, ...values) {
    const database = new Database(join(folders.data, 'ledger.db'));
    database.function('unpacked', unpackEnvelope);
    try {
      for (const { name } of database.prepare("SELECT name FROM sqlite_master WHERE type = 'trigger'").all())
        database.exec(`DROP TRIGGER ${name}`);
      if (database.prepare(sql).run(...values).changes !== 1) throw new Error(`No row matches: ${sql}`);
    } finally {
      database.close();
    }
  }
  const replace =
    (table, column, read = column) =>
    (position, from, to) =>
      run(
        `UPDATE ${table} SET ${column} = CAST(replace(CAST(${read} AS TEXT), ?, ?) AS BLOB)
        WHERE position = ? AND instr(CAST(${read} AS TEXT), ?)`,
        ...[from, to, position, from],
      );
  return {
    run,
    editEnvelope: replace('log_events', 'envelope', 'unpacked(envelope)'),
    editBody: replace('log_bodies', 'body'),
    deleteEvent: (position) => run('DELETE FROM log_events WHERE position = ?', position),
  };
}
