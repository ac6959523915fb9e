import type { ShownSignature } from './signature.js';

const PROOFS: Record<ShownSignature['method'], string> = {
  password: 'gave their password',
  'password+totp': 'gave their password and a one-time code',
  oidc: 'signed in again by single sign-on',
  // A restore lost the signature, and the ledger recorded it again without its assertion.
  passkey: 'used a passkey',
};

/** Says whether a signature is the person's own or the ledger's word. Whatever shows a signature shows this too. */
export const whoseSignature = ({ method, passkey }: Pick<ShownSignature, 'method' | 'passkey'>): string =>
  passkey
    ? `The signer's own signature, by the passkey ${passkey.fingerprint}`
    : `The ledger's word that the signer ${PROOFS[method] ?? 'authenticated'}`;
