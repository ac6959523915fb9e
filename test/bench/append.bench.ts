import { auditLog, openLedger } from '@palimpsest/ledger';
import Database from 'better-sqlite3';
import { join } from 'node:path';
import { appending, perSecond, replaying } from './against-emmett.js';
import { bareLoop, writePlainRows } from './bare-audit.js';
import { inScratchFolder } from './command.js';
import { openEmmett } from './emmett.js';
import { atMost, rate, type Result, sideBySide } from './measure.js';

function withStores<T>(work: (stores) => Promise<T>): Promise<T> {
  return inScratchFolder(async (root) => {
    const data = join(root, 'data');
    const ledger = await openLedger({ data, keys: join(root, 'keys'), create: {} });
    const emmett = await openEmmett(join(root, 'emmett.db'));
    const plain = new Database(join(root, 'inserts.db'));
    plain.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE events (stream, body)');
    const statement = plain.prepare('INSERT INTO events VALUES (?, ?)');
    const insert = (stream: string, body: string) => statement.run(stream, body);
    try {
      return await work({ name: 'SQLite', ledger, emmett, insert, file: join(root, 'plain.db') });
    } finally {
      await ledger.close();
      emmett.close();
      plain.close();
    }
  });
}

async function audit(ledger): Promise<number> {
  const { size, trusted } = await auditLog(ledger);
  if (!trusted) throw new Error('The ledger did not verify');
  return size;
}

async function auditing({ ledger, file }): Promise<Result> {
  await writePlainRows(ledger, file);
  const { ours, theirs, ratio, spread } = await sideBySide(
    5,
    () => rate(() => audit(ledger)),
    () => rate(() => bareLoop(file)),
  );
  return atMost(
    'audit time over a bare loop',
    1 / ratio,
    3,
    `its rate ${spread}: ${perSecond(ours)}; bare ${perSecond(theirs)}`,
  );
}

export async function run({ quick }: { quick: boolean }): Promise<Result[]> {
  return [
    await withStores((stores) => appending(stores, 64, 7, quick)),
    await withStores((stores) => appending(stores, 1, 1.5, quick)),
    ...(await withStores(async (stores) => [...(await replaying(stores, quick)), await auditing(stores)])),
  ];
}
