import Database from 'better-sqlite3';
import { hash } from 'node:crypto';

/** Copies a ledger's events to a database of plain rows, so that the bare loop is not slowed by having to unpack them. */
export async function writePlainRows(ledger, file: string): Promise<void> {
  const database = new Database(file);
  database.exec(`PRAGMA page_size = 8192; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
    CREATE TABLE events (position INTEGER PRIMARY KEY, envelope BLOB, body BLOB); BEGIN`);
  const insert = database.prepare('INSERT INTO events VALUES (?, ?, ?)');
  for await (const page of ledger.readBytes())
    for (const { position, envelope, body } of page) insert.run(position, envelope, body);
  database.exec('COMMIT').close();
}

/** The least that a verifier could do: read each plain row, parse its envelope, and hash envelope and body. */
export async function bareLoop(file: string): Promise<number> {
  const database = new Database(file, { readonly: true });
  let count = 0;
  for (const [envelope, body] of database.prepare('SELECT envelope, body FROM events').raw().iterate()) {
    if (JSON.parse(envelope.toString()).v && hash('sha256', envelope) && hash('sha256', body)) count++;
  }
  database.close();
  return count;
}
