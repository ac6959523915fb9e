// Reads the keys, certificates and checkpoints that a user gives a verifier to trust.

import { readText } from '@palimpsest/document';
import { Problem } from '@palimpsest/problem';
import { restoreLineEnds } from '@palimpsest/tlog';
import { existsSync } from 'node:fs';

/**
 * Reads a verifier key from a file or the text itself. Every key holds a `+`, so text without one is a path.
 */
export const readKey = async (given?: string): Promise<string | undefined> =>
  given && (existsSync(given) || !given.includes('+') ? readText(given) : given);

export const readKeys = (given: readonly string[] = []): Promise<string[]> =>
  Promise.all(given.map(async (each) => (await readKey(each)) ?? ''));

export const readCertificates = async (path?: string): Promise<string | undefined> =>
  path === undefined ? undefined : readText(path);

/** Reads a checkpoint from a file or the text itself. */
export async function readCheckpoint(given?: string): Promise<string | undefined> {
  if (given === undefined) return undefined;
  if (!given.includes('\n') && !existsSync(given)) {
    const message = `"${given}" is not a checkpoint's file. Give --since what \`palimpsest checkpoint\` printed.`;
    throw new Problem('not-found', 'no-checkpoint', message);
  }
  return restoreLineEnds(given.includes('\n') ? given : await readText(given));
}
