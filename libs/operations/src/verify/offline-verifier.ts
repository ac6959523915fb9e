import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';

/** Returns verify.html as the build made it, and its SHA-256 in hex. */
export async function readOfflineVerifier(): Promise<{ page: Buffer; sha256: string }> {
  const page = await readFile(createRequire(import.meta.url).resolve('#verifier'));
  return { page, sha256: hash('sha256', page) };
}
