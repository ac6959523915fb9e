import { Problem } from '@palimpsest/problem';
import { damaged, eventAltered, type LogReader, type StoredReceipt } from '@palimpsest/store';
import type { Heads } from '../checkpoints/heads.js';
import type { LedgerKeys } from '../keys/keys.js';
import type { Idempotency, Receipt } from '../ledger.js';
import { sharedRuns } from '../shared-runs.js';

const STORED_BYTES = 16;

/** The fingerprints of an idempotency key, and of what was asked with it. */
export type RequestFingerprint = Omit<StoredReceipt, 'position'>;

/** The receipt and the content's fingerprint of the first request that used an idempotency key. */
export interface FirstUse {
  receipt: Receipt;
  mac: Buffer;
}

/** Drops any other fields, because a repeated request must get exactly the reply that the first one got. */
export const toReceipt = ({ stream, revision, position, leaf }: Receipt): Receipt => ({
  stream,
  revision,
  position,
  leaf,
});

/** Fingerprints are cached because a request's content may be long, and its fingerprint is needed more than once. */
const fingerprints = new WeakMap<Idempotency, { keys: LedgerKeys; fingerprint: RequestFingerprint }>();

export function fingerprintRequest(keys: LedgerKeys, idempotency: Idempotency): RequestFingerprint {
  const made = fingerprints.get(idempotency);
  if (made?.keys === keys) return made.fingerprint;
  const { owner, key, content } = idempotency;
  const name = `${owner.length} ${key.length} ${owner}${key}`;
  // The content's fingerprint covers the key too, so even the secret's holder needs the key to test guesses at
  // erased content.
  const fingerprint = {
    id: keys.fingerprint('idempotency-key', name).subarray(0, STORED_BYTES),
    mac: keys.fingerprint('idempotency-content', `${name}\n${content}`).subarray(0, STORED_BYTES),
  };
  fingerprints.set(idempotency, { keys, fingerprint });
  return fingerprint;
}

export const encodeFingerprint = ({ id, mac }: RequestFingerprint): string =>
  Buffer.concat([id, mac]).toString('base64');

/** Only `actor` and `body` come before `idempotency` in an envelope, and a string cannot hold a bare quote. */
const FINGERPRINT_MEMBER = /^\{"actor":"(?:[^"\\]|\\.)*","body":"\w{64}","idempotency":"([^"]{44})"/s;

export function fingerprintIn(envelope: string): RequestFingerprint | undefined {
  const [, encoded] = FINGERPRINT_MEMBER.exec(envelope) ?? [];
  if (!encoded) return undefined;
  const bytes = Buffer.from(encoded, 'base64');
  return { id: bytes.subarray(0, STORED_BYTES), mac: bytes.subarray(STORED_BYTES) };
}

/**
 * Returns the first request's receipt if this request has the same content, and otherwise an `idempotency-conflict`.
 */
export function replayReceipt(
  fingerprint: RequestFingerprint,
  { receipt, mac }: FirstUse,
): Receipt | Problem {
  if (fingerprint.mac.equals(mac)) return receipt;
  return new Problem(
    'conflict',
    'idempotency-conflict',
    'This idempotency key was first used with other content. Send that content again, or use a new key.',
  );
}

/** Returns a function that looks up a receipt. Lookups that arrive while a query is under way share the next query. */
export function receiptFinder(log: LogReader): (id: Buffer) => Promise<StoredReceipt | undefined> {
  const asked: Buffer[] = [];
  const findAll = sharedRuns(() => log.receipts(asked.splice(0)), log.isRemote);
  return async (id) => {
    const at = asked.push(id) - 1;
    return (await findAll())[at];
  };
}

/** Reads a key's first use from the log. The stored row is trusted only to say which event to read. */
export async function firstUse(
  log: LogReader,
  heads: Heads,
  { id, position }: StoredReceipt,
): Promise<FirstUse> {
  for await (const [event] of log.events({ from: position, to: position + 1, bodies: false })) {
    const receipt = toReceipt(await heads.check(event!, await heads.current()));
    const fingerprint = fingerprintIn(event!.envelope.toString());
    if (fingerprint?.id.equals(id)) return { receipt, mac: fingerprint.mac };
    throw damaged(
      'receipt-altered',
      `This idempotency key is filed under event ${position}, which did not come of it`,
    );
  }
  throw eventAltered(position);
}
