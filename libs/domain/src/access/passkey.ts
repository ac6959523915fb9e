// People's own keys: what an account holds of them, and when a signature must be made with one.
import { invalidField } from '@palimpsest/problem';
import { createHash } from 'node:crypto';
import { unless, type Violation } from '../aggregate.js';
import type { Occurrence } from '../event.js';
import type { AccountState } from './account.js';
import type { PasskeyTerms } from './events.js';
import type { Signature } from './signature.js';

export const MAX_PASSKEYS = 10;

export interface Passkey extends PasskeyTerms {
  /** The revision that enrolled it. */
  revision: number;
  /** While it waits for a second person: those who may not confirm it, since they could have enrolled it. */
  waitsOn?: string[];
}

/** Writes 64 hex digits in groups of eight, so that people can read them to each other. */
const groupedFingerprint = (hex: string): string => hex.replace(/(.{8})(?=.)/g, '$1-');

/** Returns the SHA-256 of a base64 public key, as people compare it. */
export const fingerprintOf = (publicKey: string): string =>
  groupedFingerprint(createHash('sha256').update(Buffer.from(publicKey, 'base64')).digest('hex'));

/** Reads a fingerprint as someone typed it, in either case and however it is grouped. */
export function parseFingerprint(text: string, field: string): string {
  const hex = text.replace(/[\s:-]/g, '').toLowerCase();
  if (/^[0-9a-f]{64}$/.test(hex)) return groupedFingerprint(hex);
  throw invalidField(
    field,
    "must be a passkey's fingerprint: 64 hex digits, as its holder's account page shows.",
  );
}

export const passkeysInForce = ({ passkeys = [] }: AccountState): Passkey[] =>
  passkeys.filter(({ waitsOn }) => !waitsOn);

export function enrolmentViolation(
  { kind, passkeys = [] }: AccountState,
  { actor, stream, meta }: Occurrence<'account.passkey-enrolled'>,
): Violation | undefined {
  return (
    unless(kind === 'person', 'not-a-person', 'Only a person has a passkey.') ??
    unless(actor === stream, 'own-work', 'Only the holder of an account enrols a passkey for it.') ??
    unless(
      meta.fingerprint === fingerprintOf(meta.publicKey),
      'malformed-event',
      'Its fingerprint is not that of its key.',
    ) ??
    unless(
      passkeys.every(({ id, publicKey }) => id !== meta.id && publicKey !== meta.publicKey),
      'passkey-exists',
      'This passkey is enrolled already.',
    ) ??
    unless(
      passkeys.length < MAX_PASSKEYS,
      'too-many-passkeys',
      `An account has at most ${MAX_PASSKEYS} passkeys. Remove one first.`,
    )
  );
}

export function enrolPasskey(
  state: AccountState,
  { revision, stream, meta }: Occurrence<'account.passkey-enrolled'>,
): void {
  const waitsOn = [...new Set([stream, state.invitedBy ?? stream, ...(state.reset?.by ?? [])])];
  (state.passkeys ??= []).push({ ...meta, revision, waitsOn });
}

export const passkeyAt = ({ passkeys }: AccountState, revision: number): Passkey | undefined =>
  passkeys?.find((passkey) => passkey.revision === revision);

/** Returns why a signer may not sign in this way. `contractAsks` is whether a contract requires a passkey for it. */
export function methodViolation(
  signer: AccountState,
  { method, passkey }: Pick<Signature, 'method'> & { passkey?: { fingerprint: string } },
  contractAsks: boolean,
): Violation | undefined {
  if (method === 'passkey' || passkey) {
    return unless(
      method === 'passkey' &&
        passkeysInForce(signer).some(({ fingerprint }) => fingerprint === passkey?.fingerprint),
      'no-passkey',
      'It is not made with a passkey that its signer had enrolled and a second person had confirmed.',
    );
  }
  return (
    unless(
      !signer.passkeyOnly,
      'passkey-required',
      'Someone who has had a passkey signs only with a passkey, in the console.',
    ) ??
    unless(
      !contractAsks,
      'passkey-required',
      'The contract requires a passkey. A signer enrols one on their account page, and a second person confirms it.',
    )
  );
}
