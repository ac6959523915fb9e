// What a packet's events amount to. Results are made from envelopes alone, so they hold nothing sensitive, and a
// redacted packet has the same ones. Each `revision` is in the result's own stream.
import type { CheckResult, RecoveryCause, Signature, VerdictKind, VerdictOutcome } from '@palimpsest/domain';

export const RESULTS_VERSION = 1;

export interface VerdictResult {
  revision: number;
  kind: VerdictKind;
  by: 'server' | 'validator';
  outcome: VerdictOutcome;
  deviations: number;
  /** A person's last judgement of its deviations, unless it was withdrawn. */
  adjudication: { revision: number; waived: boolean } | null;
}

export interface AttemptResult {
  /** The request for a summary, or the event that supplied one. */
  revision: number;
  /** The event that holds the answer. */
  answer: number | null;
  /** `candidate`, a class of failure, or `unanswered`. */
  outcome: string;
  fate: 'committed' | 'quarantined' | 'rejected' | 'unused';
  repaired: boolean;
  verdicts: VerdictResult[];
}

export type Ending = 'signed' | 'unattended' | 'shadow' | 'recovered' | 'ungated' | 'open';

export interface CompactionResult {
  revision: number;
  /** How many messages its summary replaces. */
  covers: number;
  ending: Ending;
  cause: RecoveryCause | null;
  /** The result of an ungated compaction's last check after the fact. */
  check: CheckResult | null;
  rolledBack: boolean;
  attempts: AttemptResult[];
}

/** What was open or in doubt at the export. */
export const ATTENTION_FLAGS = [
  'undermined',
  'issues-found',
  'check-failed',
  'awaits-review',
  'ungated',
  'shadow',
  'deviation',
  'gap',
  'action-in-doubt',
  'unsettled',
  'escalated',
  'unreviewed',
  'open',
] as const;

/** What went otherwise than planned, and was dealt with. */
export const NOTE_FLAGS = [
  'quarantined',
  'no-summary',
  'repaired',
  'adjudicated',
  'rejected',
  'refused',
  'rolled-back',
  'withdrawn',
  'disputed',
  'corrected',
] as const;

export type FlagCode = (typeof ATTENTION_FLAGS)[number] | (typeof NOTE_FLAGS)[number];

export interface Flag {
  flag: FlagCode;
  /** The event that raised it. */
  revision: number;
  compaction: number | null;
}

export interface ConversationResult {
  stream: string;
  /** When its first and last events were recorded. */
  from: string;
  to: string;
  cases: string[];
  messages: number;
  /** How many times a tracked action was issued. */
  actions: number;
  compactions: CompactionResult[];
  flags: Flag[];
}

export interface SignatureResult extends Pick<Signature, 'signer' | 'role' | 'meaning' | 'method'> {
  stream: string;
  revision: number;
  position: number;
  withdrawn: boolean;
}

export interface Results {
  conversations: ConversationResult[];
  signatures: SignatureResult[];
}

const line = (record: string, members: object): string => `${JSON.stringify({ record, ...members })}\n`;

/** Yields the lines of results.jsonl. The order of each object's members is part of the format. */
export function* resultLines({ conversations, signatures }: Results): Generator<string> {
  yield line('results', { version: RESULTS_VERSION });
  for (const { compactions, flags, ...conversation } of conversations) {
    const { stream } = conversation;
    yield line('conversation', conversation);
    for (const compaction of compactions) yield line('compaction', { stream, ...compaction });
    for (const flag of flags) yield line('flag', { stream, ...flag });
  }
  for (const signature of signatures) yield line('signature', signature);
}
