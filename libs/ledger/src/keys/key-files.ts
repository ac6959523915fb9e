import { Problem } from '@palimpsest/problem';
import { diskProblem, errorCode } from '@palimpsest/store';
import { ed25519Signer, type Signer } from '@palimpsest/tlog';
import { createPrivateKey, generateKeyPairSync, randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

export const FORMAT = 'format';
export const SECRET = 'secret';
/** This folder lies beside the secret, and holds a folder for each origin but the first. */
export const ORIGINS = 'origins';

export const SIGNING_KEY = 'signing-key.pem';
/** A new key waits here until the log has its handover, so that a crash leaves whichever is in force. */
export const NEXT_KEY = 'next-signing-key.pem';
export const MAC_KEYS = 'mac-keys';
export const CHECKPOINT = 'checkpoint';
export const HOME = 'home';
export const HANDOVERS = 'handovers';
export const SUCCESSOR = 'successor';

export const newOrigin = (): string => `palimpsest/${randomBytes(16).toString('hex')}`;

/** Returns an origin's folder. An origin comes from the store, so only its exact form may become part of a path. */
export function folderOf(parent: string, origin: string): string | undefined {
  const id = /^palimpsest\/([0-9a-f]{32})$/.exec(origin)?.[1];
  return id && join(resolve(parent), id);
}

export interface NewKey {
  signer: Signer;
  pem: string;
}

export function newKey(origin: string): NewKey {
  const { privateKey } = generateKeyPairSync('ed25519');
  const pem = privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
  return { signer: ed25519Signer(origin, privateKey), pem };
}

export const keysDamaged = (path: string): Problem =>
  new Problem(
    'integrity',
    'keys-damaged',
    `${path} is damaged or missing. Restore it from a backup of the keys folder.`,
  );

export function readEntryFile<T>(path: string, parse: (text: string) => T | undefined): T | undefined {
  let text: string;
  try {
    text = readFileSync(path, 'utf8');
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw diskProblem(error, path);
  }
  let value: T | undefined;
  try {
    value = parse(text);
  } catch {
    // The failure is reported below without the parser's words, which could quote a key.
  }
  if (value) return value;
  throw keysDamaged(path);
}

export const readSigner = (path: string, origin: string): Signer | undefined =>
  readEntryFile(path, (pem) => ed25519Signer(origin, createPrivateKey(pem)));

/** Reads an origin's signing keys. The next key is read first, since a rotation renames it to the signing key. */
export const readSigners = (folder: string, origin: string): Signer[] =>
  [NEXT_KEY, SIGNING_KEY].flatMap((file) => readSigner(join(folder, file), origin) ?? []).reverse();
