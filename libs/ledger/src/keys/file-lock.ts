import { diskProblem, SqliteConnection, touch } from '@palimpsest/store';

/**
 * Runs `work` while no other process holds the lock at `path`. Node has no file locks, so this uses SQLite's, which
 * end with their process however it ends.
 */
export async function withFileLock<T>(path: string, work: () => Promise<T>): Promise<T> {
  try {
    touch(path);
  } catch (error) {
    throw diskProblem(error, path);
  }
  const lock = new SqliteConnection(path, { pragmas: ['journal_mode = MEMORY'] });
  return lock.exclusively(work).finally(() => lock.close());
}
