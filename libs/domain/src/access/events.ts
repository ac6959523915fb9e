import type { EventRef } from '@palimpsest/ledger';
import type { MayBeReapplied } from '../reapplied.js';
import type { Role } from './roles.js';
import type { Signature } from './signature.js';

export interface GrantTerms {
  role: Role;
  scope: string;
  expiresAt?: string;
  /** Limits an app to these contract streams. */
  contracts?: string[];
}

export type Purpose = 'sign-in' | 'signing' | 'password-change' | 'enrolment';
export type Method = Signature['method'] | 'sample-link';
export type Failure =
  | 'wrong-password'
  | 'wrong-code'
  | 'code-used'
  | 'totp-required'
  | 'single-sign-on'
  | 'not-linked'
  | 'stale-authentication'
  | 'invalid-proof'
  | 'invalid-assertion'
  | 'no-account'
  | 'disabled'
  | 'locked'
  | 'not-a-person'
  | 'not-own-account'
  | 'unconfirmed';

export interface SessionTerms {
  digest: string;
  expiresAt: string;
  idleSeconds: number;
  /** The session lasts only while the password or identity is the one set at this revision of the account. */
  credential?: number;
  /** If a passkey began the session, it lasts only while the one enrolled at this revision is in force. */
  passkey?: number;
}

/** The public half of a passkey. */
export interface PasskeyTerms {
  /** WebAuthn's credential id, in base64url. */
  id: string;
  algorithm: 'ES256' | 'RS256' | 'Ed25519';
  /** A DER SubjectPublicKeyInfo, in base64. */
  publicKey: string;
  /** The `fingerprintOf` that key. */
  fingerprint: string;
  /** The host name at which it works. */
  rpId: string;
}

/** A challenge that a passkey has answered, and when it was given out. */
export interface UsedChallenge {
  value: string;
  askedAt: string;
}

/** A one-time code: the revision that enrolled its authenticator, and its time step. */
export interface UsedCode {
  totp: number;
  step: number;
}

type Reason = { reason?: string };
type OfPasskey = Reason & { fingerprint: string };
/** With `setup`, the first admin confirmed it in place of a second person. */
type InSetup = { setup?: true };

/**
 * Each person and each app has a stream of its own, whose id is its actor id. Every append names that
 * stream's revision, so sign-ins and readings, which are frequent, have streams of their own.
 * A `digest` is a keyed fingerprint of a random secret.
 */
export interface AccessEvents {
  'account.created': { meta: { kind: 'person' | 'service' }; body: { username: string; name: string } };
  /** Under version 1 of the rules it has no `meta`. */
  'account.disabled': { meta: MayBeReapplied; body: Reason };
  /** A restore lost what replaced the password, identity, invitation or tokens of these revisions, so they end. */
  'account.credentials-voided': { meta: { revisions: number[] } & MayBeReapplied; body: object };
  /**
   * The clock was seen at `at`, so what expires by then stays expired. With `corrects`, the clock had run ahead, and
   * nothing else has expired.
   */
  'account.expiries-noted': { meta: { at: string; corrects?: true }; body: Reason };
  /** The first admin of a ledger in which no second person exists may confirm the first people, once. */
  'account.setup-opened': { body: object };
  /** The first admin does so. `confirms` lists the requests, whose confirmations follow in the same append. */
  'account.setup-completed': { meta: { confirms: EventRef[] }; body: Reason };
  /** A second person vouches for the password that was set at the revision `request`. */
  'account.confirmed': { meta: { request: number } & InSetup; body: Reason };
  /** `credential` names the encrypted secret, and `step` is that of the code that confirmed it. */
  'account.authenticator-enrolled': { meta: { credential: string; step: number }; body: object };
  /** An identity is linked by invitation, in place of a password. `digest` is of the issuer and the subject. */
  'account.identity-linked': { meta: { digest: string }; body: { issuer: string; subject: string } };
  /** The holder's passkey, which waits for a second person. `cose` is the key as its device wrote it, in base64. */
  'account.passkey-enrolled': { meta: PasskeyTerms; body: { label: string; cose: string } };
  /** A second person vouches for the passkey that was enrolled at the revision `request`. */
  'account.passkey-confirmed': { meta: { request: number }; body: OfPasskey };
  /** `passkey` is the revision that enrolled it. */
  'account.passkey-removed': { meta: { passkey: number } & MayBeReapplied; body: OfPasskey };
  /** A grant that waits for a second person. */
  'role.requested': { meta: GrantTerms; body: Reason };
  /** `request` is the revision that asked for it, where the actor is the second person. */
  'role.granted': { meta: GrantTerms & { request?: number } & InSetup; body: Reason };
  /** `grant` is the revision that granted or requested it. */
  'role.revoked': { meta: { grant: number } & MayBeReapplied; body: Reason };
  /** A token carries the account's grants of this role in this scope, for as long as the account has them. */
  'token.issued': {
    meta: { digest: string; role: Role; scope: string; expiresAt: string };
    body: { name: string };
  };
  /** `token` is the revision that issued it. */
  'token.revoked': { meta: { token: number } & MayBeReapplied; body: Reason };
  /** A one-time secret with which the person sets a password. With `resetTotp`, that drops their authenticator. */
  'password.invited': { meta: { digest: string; expiresAt: string; resetTotp?: true }; body: Reason };
  /** `credential` names and authenticates a row of the credentials table. */
  'password.set': { meta: { credential: string; by: 'owner' | 'invitation' | 'operator' }; body: object };

  'authentication.succeeded': {
    meta: {
      purpose: Purpose;
      method: Method;
      session?: SessionTerms;
      code?: UsedCode;
      challenge?: UsedChallenge;
    };
    body: object;
  };
  /** `lockedUntil` is on the failure that locks the account. */
  'authentication.failed': {
    outcome: Failure;
    meta: { purpose: Purpose; lockedUntil?: string };
    body: object;
  };
  'authentication.configured': { meta: { totpRequired: boolean } & MayBeReapplied; body: Reason };
  'authentication.unlocked': { body: Reason };
  /** `session` is the revision that began it. */
  'session.ended': { meta: { session: number }; body: object };

  /** `view` is what was shown, `of` the stream that was asked for, and the envelope's `subjects` the cases. */
  'content.read': { meta: { view: string; of?: string }; body: object };
}
