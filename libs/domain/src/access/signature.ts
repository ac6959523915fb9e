import { createHash } from 'node:crypto';
import type { Role } from './roles.js';

export type Meaning = 'approval' | 'rejection' | 'adjudication' | 'withdrawal' | 'review' | 'release';

/** A WebAuthn assertion, each part in base64. */
export interface Assertion {
  authenticatorData: string;
  clientData: string;
  signature: string;
}

/** With `passkey`, the signer's own signature. Without, the ledger's word that the envelope's actor re-authenticated. */
export interface Signature {
  signer: string;
  role: Role;
  meaning: Meaning;
  method: 'password' | 'password+totp' | 'oidc' | 'passkey';
  /** The revisions, in the signed event's stream, that were reviewed. */
  over: number[];
  /** `reviewDigest` of their leaves. */
  digest: string;
  /** `body` is the `signedBodyDigest` of the event's body, and `assertion` answers the event's `challengeOf`. */
  passkey?: { fingerprint: string; body: string; assertion: Assertion };
}

/** What every readable form shows of a signature's envelope. */
export interface ShownSignature extends Omit<Signature, 'over' | 'passkey'> {
  passkey?: { fingerprint: string };
}

export const shownSignature = ({ over: _over, passkey, ...shown }: Signature): ShownSignature =>
  passkey ? { ...shown, passkey: { fingerprint: passkey.fingerprint } } : shown;

/** The readable part of a signature, frozen at signing. */
export interface SignatureText {
  name: string;
  signedAt: string;
  /** An IANA time zone. */
  zone: string;
}

/** What a list of events shows of a signature: when it was given, and whose it is. */
export type SigningTime = Pick<SignatureText, 'signedAt' | 'zone'> &
  Pick<ShownSignature, 'method' | 'passkey'>;

/** Returns when and in which zone an event was signed, if it is signed and its body is at hand. */
export function signingTimeOf(event: { type: string }, body: string | null): SigningTime | undefined {
  const signed = signatureOf(event);
  if (!body || !signed) return undefined;
  const { method, passkey } = shownSignature(signed);
  const { signature } = JSON.parse(body) as { signature?: SignatureText };
  return signature && { signedAt: signature.signedAt, zone: signature.zone, method, passkey };
}

const clocks = new Map<string, Intl.DateTimeFormat>();

/** Writes a signing time as the signer's clock showed it, with the offset and the zone. */
export function zonedTime({ signedAt, zone }: Pick<SigningTime, 'signedAt' | 'zone'>): string {
  const clock =
    clocks.get(zone) ??
    new Intl.DateTimeFormat('sv', {
      timeZone: zone,
      year: 'numeric',
      month: '2-digit',
      day: '2-digit',
      hour: '2-digit',
      minute: '2-digit',
      second: '2-digit',
      timeZoneName: 'longOffset',
    });
  clocks.set(zone, clock);
  return `${clock.format(new Date(signedAt)).replace('GMT', 'UTC')} (${zone})`;
}

/** Binds a signature to the events that were reviewed, given as base64 leaf hashes. */
export function reviewDigest(leaves: readonly string[]): string {
  return createHash('sha256')
    .update(['palimpsest/review/v1', ...leaves, ''].join('\n'))
    .digest('hex');
}

export const signatureOf = (event: { type: string }): Signature | undefined =>
  (event as { meta?: { signature?: Signature } }).meta?.signature;
