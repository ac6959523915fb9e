// What a passkey signs, and the check of its WebAuthn assertion. The check uses Web Crypto, so a browser runs it too.
import canonicalize from 'canonicalize';
import { createHash } from 'node:crypto';
import type { PasskeyTerms } from './events.js';
import type { Assertion, Signature } from './signature.js';

const sha256 = (data: string | Uint8Array): Buffer => createHash('sha256').update(data).digest();

/** Returns the digest by which a passkey signs an event's body. The body's own nonce keeps it from being guessed. */
export const signedBodyDigest = (body: string): string => sha256(body).toString('hex');

/** What a passkey signs besides the event's own header. */
export interface SigningContext {
  /** The ledger's first verifier key, which outlasts every rotation and restore. */
  ledger: string;
  /** The base64 leaf hash of the stream's last signed event, if that is later than all that was reviewed. */
  follows: string | null;
  /** The `signedBodyDigest` of the event's body. */
  body: string;
}

interface SignedHeader {
  stream: string;
  scope: string;
  type: string;
  outcome?: string;
  meta: { signature: Signature };
}

/**
 * Returns the base64url challenge for a signed event. Once the event is recorded, the stream's next signature
 * `follows` it, so its assertion fits nowhere else.
 */
export function challengeOf(
  { stream, scope, type, outcome, meta }: SignedHeader,
  { ledger, follows, body }: SigningContext,
): string {
  const signature = { ...meta.signature, passkey: undefined };
  const statement = { ledger, stream, scope, follows, type, outcome, meta: { ...meta, signature }, body };
  return toBase64Url(sha256(`palimpsest/signature/v1\n${canonicalize(statement)}`));
}

const toBase64Url = (bytes: Buffer): string =>
  bytes.toString('base64').replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');

const bytesOf = (base64: string) => Uint8Array.from(Buffer.from(base64, 'base64'));

const ALGORITHMS = {
  ES256: { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' },
  RS256: { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' },
  Ed25519: { name: 'Ed25519' },
} satisfies Record<PasskeyTerms['algorithm'], object>;

const SCALAR_BYTES = 32;

/** WebAuthn writes an ECDSA signature as a DER sequence of two integers. Web Crypto takes them side by side. */
function fromDer(der: Uint8Array) {
  const joined = new Uint8Array(2 * SCALAR_BYTES);
  let at = 2;
  for (const end of [SCALAR_BYTES, 2 * SCALAR_BYTES]) {
    const [tag, length = 0] = der.subarray(at);
    const integer = der.subarray(at + 2, (at += 2 + length));
    const digits = integer[0] === 0 ? integer.subarray(1) : integer;
    if (tag !== 0x02 || digits.length > SCALAR_BYTES) return undefined;
    joined.set(digits, end - digits.length);
  }
  return der[0] === 0x30 && der[1] === at - 2 && at === der.length ? joined : undefined;
}

async function isSignedBy({ algorithm, publicKey }: PasskeyTerms, assertion: Assertion): Promise<boolean> {
  const given = bytesOf(assertion.signature);
  const signature = algorithm === 'ES256' ? fromDer(given) : given;
  const message = Buffer.concat([
    bytesOf(assertion.authenticatorData),
    sha256(bytesOf(assertion.clientData)),
  ]);
  const terms = ALGORITHMS[algorithm];
  const key = await crypto.subtle.importKey('spki', bytesOf(publicKey), terms, false, ['verify']);
  return signature !== undefined && crypto.subtle.verify(terms, key, signature, Uint8Array.from(message));
}

const FLAGS_AT = 32;
const PRESENT_AND_VERIFIED = 0b101;

/** Returns, as a clause, why the assertion is not this key's answer to this challenge, if it is not. */
export async function assertionFault(
  key: PasskeyTerms,
  assertion: Assertion,
  challenge: string,
): Promise<string | undefined> {
  try {
    if (!(await isSignedBy(key, assertion))) return 'the key did not make it';
    const client = JSON.parse(Buffer.from(assertion.clientData, 'base64').toString()) as {
      [name in 'type' | 'challenge' | 'origin']: string;
    } & { crossOrigin?: boolean };
    const data = Buffer.from(assertion.authenticatorData, 'base64');
    if (client.type !== 'webauthn.get' || client.challenge !== challenge)
      return 'it was made for another decision, place or ledger';
    const isOwnSite = new URL(client.origin).hostname === key.rpId && client.crossOrigin !== true;
    if (!isOwnSite || !sha256(key.rpId).equals(data.subarray(0, FLAGS_AT)))
      return `it was not made at ${key.rpId}`;
    if (((data[FLAGS_AT] ?? 0) & PRESENT_AND_VERIFIED) !== PRESENT_AND_VERIFIED)
      return 'the device did not verify its user';
    return undefined;
  } catch {
    return 'it or its key cannot be read here';
  }
}
