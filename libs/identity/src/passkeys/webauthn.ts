// WebAuthn's ceremonies, through SimpleWebAuthn. It is loaded when first needed, since most commands never do.
import {
  type Assertion,
  CHALLENGE_SECONDS,
  fingerprintOf,
  type Passkey,
  type PasskeyTerms,
} from '@palimpsest/domain';
import { invalidField, Problem } from '@palimpsest/problem';
import type {
  AuthenticationResponseJSON,
  PublicKeyCredentialCreationOptionsJSON,
  PublicKeyCredentialRequestOptionsJSON,
  RegistrationResponseJSON,
} from '@simplewebauthn/server';
import { createPublicKey, type JsonWebKey } from 'node:crypto';
import { isIP } from 'node:net';

/** What a browser needs to ask a passkey, and the `ticket` that must come back with the answer. */
export interface PasskeyChallenge<Options = PublicKeyCredentialRequestOptionsJSON> {
  ticket: string;
  options: Options;
}

export type CreationOptions = PublicKeyCredentialCreationOptionsJSON;

/** `response` is the browser's credential as JSON, which nothing has checked yet. */
export interface PasskeyAnswer {
  ticket: string;
  response: unknown;
}

const library = () => import('@simplewebauthn/server');

const timeout = CHALLENGE_SECONDS * 1000;

/** Returns WebAuthn's relying party: the host name at which browsers reach the console. */
export function rpIdOf(origin: string | undefined): string {
  const host = origin && new URL(origin).hostname;
  if (host && !isIP(host.replace(/^\[|\]$/g, ''))) return host;
  const message =
    'Passkeys work only in the console, at a host name. Start the server with a --public-url that has one.';
  throw new Problem('conflict', 'wrong-origin', message);
}

/** COSE keys by their algorithm's number (RFC 9053, RFC 8230). `part` gives a parameter of the key in base64url. */
const KEY_TYPES = new Map<
  number,
  { algorithm: PasskeyTerms['algorithm']; jwk: (part: (label: number) => string) => JsonWebKey }
>([
  [-7, { algorithm: 'ES256', jwk: (part) => ({ kty: 'EC', crv: 'P-256', x: part(-2), y: part(-3) }) }],
  [-8, { algorithm: 'Ed25519', jwk: (part) => ({ kty: 'OKP', crv: 'Ed25519', x: part(-2) }) }],
  [-257, { algorithm: 'RS256', jwk: (part) => ({ kty: 'RSA', n: part(-1), e: part(-2) }) }],
]);
const supportedAlgorithmIDs = [...KEY_TYPES.keys()];
const COSE_ALGORITHM = 3;
const MIN_RSA_BITS = 2048;

export async function creationOptions(
  origin: string | undefined,
  user: { id: string; username: string; name: string },
  enrolled: readonly Passkey[],
): Promise<CreationOptions> {
  return (await library()).generateRegistrationOptions({
    rpName: 'Palimpsest',
    rpID: rpIdOf(origin),
    userID: new TextEncoder().encode(user.id),
    userName: user.username,
    userDisplayName: user.name,
    excludeCredentials: enrolled.map(({ id }) => ({ id })),
    authenticatorSelection: { residentKey: 'required', userVerification: 'required' },
    supportedAlgorithmIDs,
    timeout,
  });
}

/** Returns the new passkey's public half, for the envelope and as its device wrote it. Throws if it is not sound. */
export async function readCreation(
  origin: string | undefined,
  challenge: string,
  given: unknown,
): Promise<{ terms: PasskeyTerms; cose: string }> {
  const rpId = rpIdOf(origin);
  const { verifyRegistrationResponse } = await library();
  const { decodeAttestationObject, isoCBOR } = await import('@simplewebauthn/server/helpers');
  try {
    const response = given as RegistrationResponseJSON;
    const attestation = decodeAttestationObject(
      Buffer.from(response.response.attestationObject, 'base64url'),
    );
    // No attestation is asked for, and checking a certificate would fetch whatever revocation list it names.
    if (!['none', 'packed'].includes(attestation.get('fmt')) || attestation.get('attStmt').get('x5c'))
      throw new Error('It carries an attestation that was not asked for');
    const { registrationInfo } = await verifyRegistrationResponse({
      response,
      expectedChallenge: challenge,
      expectedOrigin: origin!,
      expectedRPID: rpId,
      requireUserVerification: true,
      supportedAlgorithmIDs,
    });
    if (!registrationInfo) throw new Error('Its signature is wrong');
    const { id, publicKey: cose } = registrationInfo.credential;
    const parameters = isoCBOR.decodeFirst<Map<number, unknown>>(cose);
    const { algorithm, jwk } = KEY_TYPES.get(parameters.get(COSE_ALGORITHM) as number)!;
    const part = (label: number) => Buffer.from(parameters.get(label) as Uint8Array).toString('base64url');
    const key = createPublicKey({ format: 'jwk', key: jwk(part) });
    if ((key.asymmetricKeyDetails?.modulusLength ?? MIN_RSA_BITS) < MIN_RSA_BITS)
      throw new Error(`Its RSA key has under ${MIN_RSA_BITS} bits`);
    const publicKey = key.export({ format: 'der', type: 'spki' }).toString('base64');
    return {
      terms: { id, algorithm, publicKey, fingerprint: fingerprintOf(publicKey), rpId },
      cose: Buffer.from(cose).toString('base64'),
    };
  } catch (error) {
    throw invalidField('response', `is no passkey that can be enrolled. ${(error as Error).message}.`);
  }
}

/** Without a challenge it makes a random one, and without passkeys the browser offers whichever it has. */
export async function requestOptions(
  origin: string | undefined,
  challenge?: string,
  passkeys?: readonly Passkey[],
): Promise<PublicKeyCredentialRequestOptionsJSON> {
  return (await library()).generateAuthenticationOptions({
    rpID: rpIdOf(origin),
    challenge: challenge === undefined ? undefined : Buffer.from(challenge, 'base64url'),
    allowCredentials: passkeys?.map(({ id }) => ({ id })),
    userVerification: 'required',
    timeout,
  });
}

/** Returns the assertion if it is this passkey's answer to the challenge, given at the origin by a verified user. */
export async function readAssertion(
  origin: string | undefined,
  challenge: string,
  { id, rpId, cose }: Passkey & { cose: string },
  given: unknown,
): Promise<Assertion | undefined> {
  const response = given as AuthenticationResponseJSON;
  const checked = await (
    await library()
  )
    .verifyAuthenticationResponse({
      response,
      expectedChallenge: challenge,
      expectedOrigin: origin ?? [],
      expectedRPID: rpId,
      requireUserVerification: true,
      // Synced passkeys keep no counter, so the ledger goes by its challenges, each of which it takes once.
      credential: { id, publicKey: Buffer.from(cose, 'base64'), counter: 0 },
    })
    .catch(() => undefined);
  if (!checked?.verified) return undefined;
  const padded = (text: string) => Buffer.from(text, 'base64url').toString('base64');
  const { authenticatorData, clientDataJSON, signature } = response.response;
  return {
    authenticatorData: padded(authenticatorData),
    clientData: padded(clientDataJSON),
    signature: padded(signature),
  };
}
