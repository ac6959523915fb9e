// A backup is a SQLite store of its own that ends at one checkpoint. The log only grows, so no lock or
// snapshot is needed: most of it is copied first, and the checkpoint is taken just before the rest.
import { openSqliteStore, type StoredCheckpoint } from '@palimpsest/store';
import { Frontier, type SignedCheckpoint } from '@palimpsest/tlog';
import { basename, dirname } from 'node:path';
import { signHead } from '../checkpoints/head.js';
import { Heads } from '../checkpoints/heads.js';
import type { Ledger } from '../ledger.js';
import { noKey } from '../problems.js';
import { indexChange } from '../checkpoints/stream-index.js';
import type { StoredLedger } from '../stored-ledger.js';
import { copyEvents } from './copy-events.js';
import { copyErasures, copyOtherTables, copyRowsUpTo } from './copy-tables.js';

export interface BackupOptions {
  /** Tables that are rebuilt from the log, and so are left out. */
  derived?: readonly string[];
  onProgress?: (done: number, total: number) => void;
}

/** Writes a new database at `file`, while any number of processes append. Returns the checkpoint that it ends at. */
export async function writeBackup(
  ledger: Ledger,
  file: string,
  { derived = [], onProgress }: BackupOptions = {},
): Promise<SignedCheckpoint> {
  const { store: source, keys, keysFolder, firstLeaf } = (ledger as StoredLedger).parts;
  if (!keys) throw noKey(ledger.origin, keysFolder);
  const target = (await openSqliteStore(dirname(file), true, basename(file)))!;
  try {
    const tree = new Frontier();
    const copyUpTo = async (end: SignedCheckpoint) =>
      copyEvents(source, target, {
        tree,
        after: (await target.log.head())?.mac ?? null,
        end,
        sign: () => signHead(keys, firstLeaf, tree),
        onProgress,
      });
    await copyUpTo(await ledger.checkpoint());
    // A body goes only after its tombstone is in the log, so the checkpoint below covers each of these erasures.
    await copyErasures(source, target);

    // A credential is stored before the event that names it, and dropped after the one that replaces it.
    await copyOtherTables(source, target, derived);
    const checkpoint = await ledger.checkpoint();
    await copyOtherTables(source, target, derived);
    await copyUpTo(checkpoint);
    await copyRowsUpTo(source, target, checkpoint.size);

    const heads = new Heads(target.log, firstLeaf, keys);
    const [last] = await target.sql.all<StoredCheckpoint>('SELECT * FROM log_checkpoints WHERE size = ?', [
      checkpoint.size,
    ]);
    await target.addCheckpoint(last!, await indexChange(target.log, keys, (size) => heads.movedSince(size)));
    // Without a write-ahead file, the backup stays a single file wherever it is read.
    await target.sql.all('PRAGMA journal_mode = DELETE');
    return checkpoint;
  } finally {
    await target.close();
  }
}
