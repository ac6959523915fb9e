// Writing to a copy of a data folder would sign a history that the original lacks, and so stop the original
// for good. The keys therefore note which file they serve, and serve another only if it has taken that one's path.
import { Problem } from '@palimpsest/problem';
import type { LogStore } from '@palimpsest/store';
import { statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { HOME, SECRET } from './key-files.js';
import type { LedgerKeys } from './keys.js';

/** Returns a file's identity, which is the same under any path to the file and differs for a copy. */
function inode(path: string): string | undefined {
  try {
    const { ino, birthtimeNs } = statSync(path, { bigint: true });
    return `${ino}/${birthtimeNs}`;
  } catch {
    return undefined;
  }
}

export interface Home {
  file?: string;
  inode?: string;
  server?: LogStore['server'];
  /**
   * The keys' own folder. Keys that were copied along with the data keep a checkpoint of their own, and cannot stop
   * the original.
   */
  keys: string;
  /** The identity of the secret's file, which changes if the keys are restored from a backup. */
  secretInode?: string;
}

export const homeAt = (keys: LedgerKeys, { file, server }: LogStore): Home => ({
  file,
  inode: file && inode(file),
  server,
  keys: keys.folder,
  secretInode: inode(join(keys.folder, SECRET)),
});

const placeOf = ({ file, server }: Home): string => server?.name ?? dirname(file!);

/** Returns the database that the keys serve, unless it is known to be gone. */
function existingHome(keys: LedgerKeys): Home | undefined {
  const home = keys.home();
  return home?.keys === keys.folder && !(home.file && home.inode !== inode(home.file)) ? home : undefined;
}

/** Reports whether the store is a copy of a database that is still in its place, or may be. */
export function isCopy(keys: LedgerKeys, store: LogStore): boolean {
  const [home, here] = [existingHome(keys), homeAt(keys, store)];
  return home !== undefined && (home.inode !== here.inode || home.server?.identity !== here.server?.identity);
}

/** Reports whether an origin did nothing that its keys do not know of: they are no copy, and served no other machine. */
export function areOnlyKeys(keys: LedgerKeys): boolean {
  const home = keys.home();
  return home?.file !== undefined && home.secretInode === inode(join(keys.folder, SECRET));
}

/** Reports whether no checkpoint of the ledger can be newer than the keys' own. */
export const knowsEveryCheckpoint = (keys: LedgerKeys): boolean => areOnlyKeys(keys) && !keys.successor();

/** Notes the store as the one that the keys serve, whichever they served before. */
export const takeHome = (keys: LedgerKeys, store: LogStore): Promise<void> =>
  keys.replaceHome(homeAt(keys, store));

/**
 * Notes the store as the one that the keys serve. Throws `ledger-copy` if it is a copy of a database that may still
 * exist. A file that has left its path may have been moved, so it keeps its claim.
 */
export async function claimHome(keys: LedgerKeys, store: LogStore): Promise<void> {
  const [home, here] = [keys.home(), homeAt(keys, store)];
  if (home?.keys !== keys.folder) return takeHome(keys, store);
  const isInPlace = existingHome(keys) !== undefined;
  if (isInPlace && !isCopy(keys, store)) return;
  if (!isInPlace && (home.inode === here.inode || home.file === here.file)) return takeHome(keys, store);
  const remedy =
    isInPlace && home.file
      ? `Use --data ${placeOf(home)}.`
      : `If this one replaces it, stop every server of the original and delete ${join(keys.originFolder, HOME)}.`;
  throw new Problem(
    'precondition',
    'ledger-copy',
    `${placeOf(here)} is a copy of the ledger ${isInPlace ? 'in' : 'that was in'} ${placeOf(home)}. It can be read and verified, but writing to it ` +
      `would stop the original. ${remedy} To use both, run \`palimpsest adopt\` on the copy.`,
  );
}
