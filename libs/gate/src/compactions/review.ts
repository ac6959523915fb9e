import {
  awaitsAdjudication,
  type Compaction,
  type Judgement,
  type Meaning,
  missingRoles,
  reviewingRoles,
  type Role,
  underReview,
  type VerdictKind,
  type VerdictOutcome,
} from '@palimpsest/domain';
import { sign, type Signer } from '@palimpsest/identity';
import { Problem } from '@palimpsest/problem';
import {
  authorize,
  type Caller,
  checkReason,
  type Deviation,
  PERMISSIONS,
  type Seen,
  type Workspace,
} from '@palimpsest/runtime';
import type { ConversationTransaction } from '../conversations/resolve.js';
import { checkCompactionSeen } from './compaction-seen.js';
import { onCompaction, requireCandidate } from './on-compaction.js';
import { type CompactionView, readCompaction } from './view.js';

interface SignedInput extends Seen {
  /** `review.digest`, as the signer read it. */
  digest: string;
  /** Which role to sign in, for someone who holds several. */
  role?: Role;
}

export interface DecisionInput extends SignedInput {
  decision: 'approve' | 'reject';
  reason: string;
}

export interface AdjudicationInput extends SignedInput {
  kind: VerdictKind;
  /** One for each of the verdict's deviations, in order. */
  judgements: { judgement: Judgement; reason: string }[];
}

export interface VerdictInput {
  kind: VerdictKind;
  outcome: VerdictOutcome;
  detail?: string;
  /** The candidate's revision, so that a verdict cannot land on a later one. */
  candidate?: number;
}

export async function decide(
  workspace: Workspace,
  signer: Signer,
  id: string,
  input: DecisionInput,
): Promise<CompactionView> {
  await onCompaction(
    workspace,
    signer.caller,
    id,
    PERMISSIONS.reviewCandidate,
    async (transaction, compaction) => {
      const approved = input.decision === 'approve';
      const meaning = approved ? 'approval' : 'rejection';
      const { terms, meta } = await reviewTerms(transaction, compaction, signer, meaning, input);
      await sign(workspace, transaction, signer, terms, {
        type: 'compaction.decided',
        outcome: approved ? 'approved' : 'rejected',
        meta,
        body: { reason: checkReason(input.reason) },
      });
    },
  );
  return readCompaction(workspace, signer.caller, id);
}

export async function adjudicate(
  workspace: Workspace,
  signer: Signer,
  id: string,
  input: AdjudicationInput,
): Promise<CompactionView> {
  await onCompaction(
    workspace,
    signer.caller,
    id,
    PERMISSIONS.reviewCandidate,
    async (transaction, compaction) => {
      const { terms, meta, candidate } = await reviewTerms(
        transaction,
        compaction,
        signer,
        'adjudication',
        input,
      );
      const verdicts = candidate.evaluation.verdicts.filter(({ kind }) => kind === input.kind);
      const verdict = verdicts.find(awaitsAdjudication) ?? verdicts.at(-1);
      await sign(workspace, transaction, signer, terms, {
        type: 'compaction.adjudicated',
        meta: {
          ...meta,
          verdict: verdict?.revision ?? -1,
          judgements: input.judgements.map(({ judgement }) => judgement),
        },
        body: { reasons: input.judgements.map(({ reason }) => checkReason(reason)) },
      });
    },
  );
  return readCompaction(workspace, signer.caller, id);
}

/** A verdict from a validator's own harness. It can fail a candidate, and never overturns a failure. */
export async function recordVerdict(
  workspace: Workspace,
  caller: Caller,
  id: string,
  input: VerdictInput,
): Promise<CompactionView> {
  const { kind, outcome, detail = 'The validator gave no detail.' } = input;
  await onCompaction(workspace, caller, id, PERMISSIONS.recordVerdict, (transaction, compaction) => {
    const { revision } = requireCandidate(transaction, compaction);
    if ((input.candidate ?? revision) !== revision) {
      throw new Problem('conflict', 'no-candidate', `The candidate is now the one at revision ${revision}.`);
    }
    const waivable = kind !== 'transport';
    const deviations: Deviation[] =
      outcome === 'fail' ? [{ from: 'validator', result: 'fail', waivable, detail }] : [];
    const counts = { deviations: deviations.length, unwaivable: waivable ? 0 : deviations.length };
    transaction.record({
      type: 'compaction.judged',
      outcome,
      meta: {
        compaction: compaction.revision,
        candidate: revision,
        kind,
        by: 'validator',
        basis: [],
        pinned: transaction.revision,
        ...counts,
      },
      body: { detail, deviations },
    });
  });
  return readCompaction(workspace, caller, id);
}

async function reviewTerms(
  transaction: ConversationTransaction,
  compaction: Compaction,
  signer: Signer,
  meaning: Meaning,
  { digest, role, seen }: SignedInput,
) {
  authorize(signer.caller, reviewingRoles(compaction), transaction.scope);
  await checkCompactionSeen(transaction, compaction.revision, seen);
  const candidate = requireCandidate(transaction, compaction);
  const roles = role ? [role] : [...missingRoles(compaction, candidate), ...reviewingRoles(compaction)];
  return {
    terms: { roles, meaning, over: underReview(compaction, candidate), digest },
    meta: { compaction: compaction.revision, candidate: candidate.revision },
    candidate,
  };
}
