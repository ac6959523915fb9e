import { Problem } from '@palimpsest/problem';
import { closeSync, openSync } from 'node:fs';
import { mkdir, open, rename, rm, statfs, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';

const OWNER_ONLY = 0o600;
const COMMIT_BYTES = 128 * 1024;

export const errorCode = (error: unknown): string => String((error as { code?: unknown } | undefined)?.code);

/** Turns a failure of the file system or of SQLite at `path` into a Problem that names its cause. */
export function diskProblem(error: unknown, path: string): unknown {
  const code = errorCode(error);
  if (/^(ENOSPC|EDQUOT|SQLITE_FULL|SQLITE_IOERR_SHMSIZE)$/.test(code)) {
    return new Problem(
      'unavailable',
      'disk-full',
      `The disk that holds ${path} is full. Free some space and try again.`,
    );
  }
  if (/^(EROFS|SQLITE_READONLY)/.test(code)) return readOnly(path);
  if (/^(EACCES|EPERM|SQLITE_CANTOPEN|SQLITE_PERM)/.test(code)) {
    const message = `This user may not open or change ${path}. Check its owner and permissions, and that its folder is not read-only.`;
    return new Problem('unavailable', 'no-access', message);
  }
  if (/^(ENOTDIR|EEXIST|EISDIR)$/.test(code)) {
    return new Problem(
      'invalid',
      'not-a-folder',
      `A file stands where ${path} needs a folder. Choose another path.`,
    );
  }
  if (/^(EIO|EFBIG|SQLITE_IOERR)/.test(code)) {
    const message = `The disk refused to read or write ${path} (${code}). It may be full, over a quota or failing.`;
    return new Problem('unavailable', 'disk-error', message);
  }
  if (code === 'ERR_DLOPEN_FAILED' || /^Error: Could not locate the bindings file/.test(String(error))) {
    const message = `The SQLite driver is not built for Node ${process.version}. Run \`npm rebuild better-sqlite3\` where Palimpsest is installed, with install scripts allowed.`;
    return new Problem('unavailable', 'driver-not-built', message);
  }
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) {
    return new Problem(
      'integrity',
      'store-damaged',
      `${path} is damaged, or is not a ledger. Restore it from a backup.`,
    );
  }
  return error;
}

export const readOnly = (path: string): Problem =>
  new Problem('unavailable', 'read-only', `${path} is read-only. Make it and its folder writable.`);

/** Reports whether the disk that holds `path` lacks room for an ordinary commit. Some disks do not tell. */
export async function isFull(path: string): Promise<boolean> {
  const disk = await statfs(path).catch(() => undefined);
  return !!disk?.blocks && (process.getuid?.() === 0 ? disk.bfree : disk.bavail) * disk.bsize < COMMIT_BYTES;
}

async function syncFolder(path: string): Promise<void> {
  // Windows cannot open a folder, and journals its entries by itself.
  if (process.platform === 'win32') return;
  const folder = await open(path, 'r');
  await folder.sync().finally(() => folder.close());
}

/** Makes an owner-only folder, and any above it, so that they outlast a power cut. */
export async function makeFolder(path: string): Promise<void> {
  const first = await mkdir(path, { recursive: true, mode: 0o700 });
  for (let made = path; first && made.length >= first.length; made = dirname(made)) {
    await syncFolder(dirname(made));
  }
}

/** Makes an empty owner-only file unless there is one: closing an existing file would drop its locks. */
export function touch(path: string): void {
  try {
    closeSync(openSync(path, 'wx', OWNER_ONLY));
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
  }
}

/** Replaces an owner-only file, atomically and durably. The caller keeps other writers out. */
export async function replaceFile(path: string, text: string): Promise<void> {
  await writeFile(`${path}.new`, text, { mode: OWNER_ONLY, flush: true }).catch(async (error: unknown) => {
    await rm(`${path}.new`, { force: true }).catch(() => undefined);
    throw error;
  });
  await moveFile(`${path}.new`, path);
}

export async function moveFile(from: string, to: string): Promise<void> {
  await rename(from, to);
  await syncFolder(dirname(to));
}
