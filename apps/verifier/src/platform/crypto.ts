// The part of `node:crypto` that verifying needs. WebCrypto is asynchronous, and cannot hash a stream.
import { ed25519 } from '@noble/curves/ed25519.js';
import { brainpoolP256r1, brainpoolP384r1, brainpoolP512r1 } from '@noble/curves/misc.js';
import { p256, p384, p521 } from '@noble/curves/nist.js';
import { secp256k1 } from '@noble/curves/secp256k1.js';
import { sha1 } from '@noble/hashes/legacy.js';
import { sha256, sha384, sha512 } from '@noble/hashes/sha2.js';
import type { ObjectIdentifier } from 'asn1js';
import { PublicKeyInfo } from 'pkijs';

type Data = string | Uint8Array;
type Encoding = BufferEncoding | 'buffer';

const HASHES = { sha1, sha256, sha384, sha512 };

const CURVES = {
  '1.2.840.10045.3.1.7': p256,
  '1.3.132.0.34': p384,
  '1.3.132.0.35': p521,
  '1.3.132.0.10': secp256k1,
  '1.3.36.3.3.2.8.1.1.7': brainpoolP256r1,
  '1.3.36.3.3.2.8.1.1.11': brainpoolP384r1,
  '1.3.36.3.3.2.8.1.1.13': brainpoolP512r1,
};

function supported<T>(table: Record<string, T>, name: string): T {
  if (Object.hasOwn(table, name)) return table[name]!;
  throw new Error(`${name} is not supported in a browser.`);
}

const hasher = (name: string) => supported(HASHES, name.toLowerCase().replace('-', ''));
const bytesOf = (data: Data): Uint8Array => (typeof data === 'string' ? Buffer.from(data) : data);
const encoded = (digest: Uint8Array, encoding: Encoding) =>
  encoding === 'buffer' ? Buffer.from(digest) : Buffer.from(digest).toString(encoding);

export const hash = (algorithm: string, data: Data, encoding: Encoding = 'hex') =>
  encoded(hasher(algorithm)(bytesOf(data)), encoding);

export function createHash(algorithm: string) {
  const state = hasher(algorithm).create();
  return {
    update(data: Data) {
      state.update(bytesOf(data));
      return this;
    },
    digest: (encoding: Encoding = 'buffer') => encoded(state.digest(), encoding),
  };
}

interface PublicKey {
  verify(algorithm: string | null, message: Uint8Array, signature: Uint8Array): boolean;
}

/** As OpenSSL does, this goes by RFC 8032 and not by the laxer ZIP 215. */
const ed25519Key = (key: Uint8Array): PublicKey => ({
  verify: (_, message, signature) =>
    signature.length === ed25519.lengths.signature &&
    ed25519.verify(signature, message, key, { zip215: false }),
});

/** X.509 allows either of the two values of `s`. */
const ecdsaKey = (curve: typeof p256, key: Uint8Array): PublicKey => ({
  verify: (algorithm, message, signature) =>
    curve.verify(signature, hasher(algorithm ?? 'sha256')(message), key, {
      format: 'der',
      prehash: false,
      lowS: false,
    }),
});

export function createPublicKey(
  given: { format: 'jwk'; key: JsonWebKey } | { format: 'der'; key: Uint8Array },
): PublicKey {
  if (given.format === 'jwk') {
    const { crv = '', x = '' } = given.key;
    return supported({ Ed25519: ed25519Key }, crv)(Buffer.from(x, 'base64url'));
  }
  const { algorithm, subjectPublicKey } = PublicKeyInfo.fromBER(new Uint8Array(given.key));
  const curve = supported(CURVES, (algorithm.algorithmParams as ObjectIdentifier).getValue());
  return ecdsaKey(curve, subjectPublicKey.valueBlock.valueHexView);
}

export const verify = (
  algorithm: string | null,
  message: Uint8Array,
  key: PublicKey,
  signature: Uint8Array,
) => key.verify(algorithm, message, signature);

export const randomBytes = (size: number): Buffer =>
  Buffer.from(crypto.getRandomValues(new Uint8Array(size)));
