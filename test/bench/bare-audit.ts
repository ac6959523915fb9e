import Database from 'better-sqlite3';
import { hash } from 'node:crypto';

/** The least that a verifier could do: read each event, parse its envelope, and hash envelope and body. */
export async function bareLoop(file: string): Promise<number> {
  const database = new Database(file, { readonly: true });
  const rows = database
    .prepare('SELECT envelope, body FROM log_events JOIN log_bodies USING (position)')
    .raw();
  let count = 0;
  for (const [envelope, body] of rows.iterate()) {
    if (JSON.parse(envelope.toString()).v && hash('sha256', envelope) && hash('sha256', body)) count++;
  }
  database.close();
  return count;
}
