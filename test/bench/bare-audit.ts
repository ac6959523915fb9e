import Database from 'better-sqlite3';
import { hash } from 'node:crypto';

/** Copies a ledger's events to the plain rows of store format 1, so that the bare loop is not slowed by having to unpack them. */
export async function writePlainRows(ledger, file: string): Promise<void> {
  const database = new Database(file);
  database.exec(`PRAGMA page_size = 8192; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
    CREATE TABLE events (position INTEGER PRIMARY KEY, stream TEXT, revision INTEGER, leaf BLOB, envelope BLOB);
    CREATE TABLE bodies (position INTEGER PRIMARY KEY, salt BLOB, body BLOB); BEGIN`);
  const addEvent = database.prepare('INSERT INTO events VALUES (?, ?, ?, ?, ?)');
  const addBody = database.prepare('INSERT INTO bodies VALUES (?, ?, ?)');
  for await (const page of ledger.readBytes()) {
    for (const { position, stream, revision, leaf, envelope, salt, body } of page) {
      addEvent.run(position, stream, revision, leaf, envelope);
      addBody.run(position, salt, body);
    }
  }
  database.exec('COMMIT').close();
}

/** The least that a verifier could do: read each plain row, parse its envelope, and hash envelope and body. */
export async function bareLoop(file: string): Promise<number> {
  const database = new Database(file, { readonly: true });
  let count = 0;
  for (const [envelope, body] of database
    .prepare('SELECT envelope, body FROM events JOIN bodies USING (position)')
    .raw()
    .iterate()) {
    if (JSON.parse(envelope.toString()).v && hash('sha256', envelope) && hash('sha256', body)) count++;
  }
  database.close();
  return count;
}
