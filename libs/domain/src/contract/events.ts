import type { Role } from '../access/roles.js';
import type { Signature, SignatureText } from '../access/signature.js';

/** What the gate's replay needs of a contract. */
export interface GatePolicy {
  mode: 'enforce' | 'shadow';
  /** The roles that must each sign an approval. None: passes are accepted unattended. */
  signatures: Role[];
  /** The share of unattended acceptances that is reviewed later, in percent. */
  samplePercent: number;
  maxAttempts: number;
  expiresAfterSeconds: number;
  reviewExpiresAfterSeconds: number;
  requireQualifiedConfiguration: boolean;
  /** Signatures under the contract must be their signers' own. */
  requirePasskeys?: boolean;
}

export interface ContractEvents {
  /** A new version, counted from 1. */
  'contract.proposed': {
    meta: { version: number; policy: GatePolicy };
    body: { name: string; contract: object; reason?: string };
  };
  /** `proposal` is the revision that proposed the version. */
  'contract.approved': {
    meta: { proposal: number; signature: Signature };
    body: { signature: SignatureText; reason?: string };
  };
}
