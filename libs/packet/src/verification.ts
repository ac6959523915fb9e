import { counted, type StreamGap, type Violation } from '@palimpsest/domain';
import type { Envelope, IntegrityFinding, Notice } from '@palimpsest/ledger';
import type { CheckedSignature, PasskeyTrust } from './signatures.js';
import type { Timestamp } from './timestamps/check-timestamps.js';

/** What the verifier is told to trust. None of this is ever taken from the packet or ledger being checked. */
export interface Trust extends PasskeyTrust {
  /** The ledger's C2SP verifier key, or several with white space between them. */
  key?: string;
  /** A checkpoint that was kept from earlier, as a signed note. */
  since?: string;
  /** PEM certificates, under which timestamps must have been issued. */
  tsaCa?: string;
}

export interface Counts {
  events: number;
  /** These three count events without a body: those listed as withheld, those with a tombstone, and the rest. */
  withheld: number;
  erased: number;
  missing: number;
}

/** The result of verifying a packet or a ledger. */
export interface Verification {
  /** True if there are no findings. */
  ok: boolean;
  /** True if there are no findings and the signer is a key that the verifier was told to trust. */
  trusted: boolean;
  findings: IntegrityFinding[];
  counts: Counts;
  /** What this verification does not show, even if it is `ok`, as sentences. */
  notEstablished: string[];
  /** What the conversations are known to lack. A gap is honestly recorded, so it is no finding. */
  gaps?: StreamGap[];
  /** Changes of key and origin, and lost events, as the ledger records them. */
  notices?: Notice[];
  /** People's signatures, in order, if there are no findings. */
  signatures?: CheckedSignature[];
  /** The valid timestamps. They are checked only if the verifier was given an authority to trust. */
  timestamps?: Timestamp[];
  /** The ledger's details, as the packet or ledger itself states them. */
  ledger?: { origin: string; size: number; development: boolean; sample: boolean };
}

/** Returns the finding for an event that the gate's rules would have refused. */
export function ruleFinding(
  { position, stream, type }: Envelope,
  { code, message }: Violation,
): IntegrityFinding {
  return {
    code,
    message: `Event ${position} (${type} in ${stream}) breaks a rule. ${message}`,
    position,
    stream,
  };
}

export const VERDICTS_NOT_RECOMPUTED =
  'That the verdicts, and what apps reported, are right: no screen or probe was run again.';

export const REAPPLIED_NOT_CHECKED =
  'That two people signed each erasure, and a signer each withdrawal: a restore lost the signatures of one, which the ledger applied again from its own record.';

export const gapLimits = (gaps: readonly StreamGap[] = []): string[] =>
  gaps.length > 0
    ? [`That the record is complete: it has ${counted(gaps.length, 'gap')}. "ask omissions" lists them.`]
    : [];
