import { createHash, generateKeyPairSync, randomBytes, sign } from 'node:crypto';
import { PASSWORD as password } from './server.js';

// A browser and its authenticator in one, written from WebAuthn Level 3, sections 5 and 6.
// test/e2e/console/passkeys.spec.ts runs the same ceremonies on Chromium's.

const sha256 = (data) => createHash('sha256').update(data).digest();
const url = (bytes) => Buffer.from(bytes).toString('base64url');

function head(major, size) {
  if (size < 24) return Buffer.of((major << 5) | size);
  return size < 256
    ? Buffer.of((major << 5) | 24, size)
    : Buffer.of((major << 5) | 25, size >> 8, size & 255);
}

/** Encodes integers, bytes, text, and maps that are given as lists of pairs (RFC 8949). */
function cbor(value) {
  if (typeof value === 'number') return value < 0 ? head(1, -1 - value) : head(0, value);
  if (typeof value === 'string') return Buffer.concat([head(3, value.length), Buffer.from(value)]);
  if (Buffer.isBuffer(value)) return Buffer.concat([head(2, value.length), value]);
  return Buffer.concat([head(5, value.length), ...value.flat().map(cbor)]);
}

/** `fixed` are a COSE key's type, algorithm and curve, and `parts` the labels of its JWK's members. */
const KINDS = {
  ES256: { pair: ['ec', { namedCurve: 'P-256' }], fixed: { 1: 2, 3: -7, '-1': 1 }, parts: { x: -2, y: -3 } },
  Ed25519: { pair: ['ed25519'], fixed: { 1: 1, 3: -8, '-1': 6 }, parts: { x: -2 } },
  RS256: { pair: ['rsa', { modulusLength: 2048 }], fixed: { 1: 3, 3: -257 }, parts: { n: -1, e: -2 } },
};

export const FLAGS = { present: 1, verified: 4, withKey: 64 };

/** Where a browser has the console of a server that listens at this URL. */
export const originOf = (server) => server.url.replace('127.0.0.1', 'localhost');

/** Makes a passkey. Each ceremony takes `changes` to what an honest browser or device would say. */
export function softPasskey(origin, algorithm = 'ES256') {
  const { pair, fixed, parts } = KINDS[algorithm];
  const { publicKey, privateKey } = generateKeyPairSync(...pair);
  const spki = publicKey.export({ format: 'der', type: 'spki' });
  const id = randomBytes(16);
  const host = new URL(origin).hostname;
  let userHandle;

  function begin(
    type,
    challenge,
    { flags = FLAGS.present | FLAGS.verified, rpId = host, ...client },
    more = 0,
  ) {
    const clientData = Buffer.from(
      JSON.stringify({ type, challenge, origin, crossOrigin: false, ...client }),
    );
    return [clientData, Buffer.concat([sha256(rpId), Buffer.of(flags | more, 0, 0, 0, 0)])];
  }
  const credential = (response) => ({ id: url(id), rawId: url(id), type: 'public-key', response });

  const fingerprint = sha256(spki).toString('hex').match(/.{8}/g).join('-');
  return {
    fingerprint,
    terms: { id: url(id), algorithm, publicKey: spki.toString('base64'), fingerprint, rpId: host },

    create({ challenge, user }, { format = 'none', ...changes } = {}) {
      userHandle = user.id;
      const jwk = publicKey.export({ format: 'jwk' });
      const key = cbor([
        ...Object.entries(fixed).map(([label, value]) => [Number(label), value]),
        ...Object.entries(parts).map(([name, label]) => [label, Buffer.from(jwk[name], 'base64url')]),
      ]);
      const [clientData, data] = begin('webauthn.create', challenge, changes, FLAGS.withKey);
      const authData = Buffer.concat([data, Buffer.alloc(16), Buffer.of(0, id.length), id, key]);
      const attestation = cbor(Object.entries({ fmt: format, attStmt: [], authData }));
      return credential({ clientDataJSON: url(clientData), attestationObject: url(attestation) });
    },

    get({ challenge }, changes = {}) {
      const [clientData, data] = begin('webauthn.get', challenge, changes);
      const message = Buffer.concat([data, sha256(clientData)]);
      const signature = url(sign(algorithm === 'Ed25519' ? null : 'sha256', message, privateKey));
      return credential({
        clientDataJSON: url(clientData),
        authenticatorData: url(data),
        signature,
        userHandle,
      });
    },
  };
}

/** Returns a credential's assertion as an envelope holds it. */
export function assertionOf({ response }) {
  const padded = (part) => Buffer.from(response[part], 'base64url').toString('base64');
  return {
    authenticatorData: padded('authenticatorData'),
    clientData: padded('clientDataJSON'),
    signature: padded('signature'),
  };
}

/** Enrols a new passkey for a person's client. With `confirmer`, it is put in force. `id` is its revision. */
export async function enrolPasskey(server, person, { confirmer, algorithm } = {}) {
  const passkey = softPasskey(originOf(server), algorithm);
  const { ticket, options } = await person.ok('/v1/me/passkeys/challenge', { password });
  const { stream, revision: id } = await person.ok('/v1/me/passkeys', {
    ticket,
    response: passkey.create(options),
  });
  await confirmer?.ok(`/v1/accounts/${stream}/confirmations`, { request: id, password });
  return { ...passkey, id };
}

/** Asks for a signing's challenge, and returns the body with the passkey's answer. */
export async function answered(person, passkey, path, body, changes) {
  const { body: problem, text } = await person.post(path, body);
  if (problem.code !== 'assertion-required') throw new Error(`${path} gave no challenge: ${text}`);
  const { ticket, options } = problem.challenge;
  return { ...body, passkey: { ticket, response: passkey.get(options, changes) } };
}

/** Returns the person's client, which now signs by passkey wherever a request holds their password. */
export function signingWith(passkey, person) {
  async function ok(path, body, headers) {
    if (!body?.password) return person.ok(path, body, headers);
    return person.ok(path, await answered(person, passkey, path, { ...body, password: undefined }), headers);
  }
  return { ...person, passkey, ok };
}

/** A new person of this role, with a passkey in force. */
export async function passkeyHolder(server, role, { algorithm, ...terms } = {}) {
  const [person, confirmer] = [await server.person(role, terms), await server.person('admin')];
  return signingWith(await enrolPasskey(server, person, { confirmer, algorithm }), person);
}
