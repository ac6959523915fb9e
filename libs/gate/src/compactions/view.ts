import type { Finding, Pin, ScreenResult } from '@palimpsest/checks';
import { summaryText } from '@palimpsest/claude';
import {
  awaitsAdjudication,
  type Candidate,
  type Compaction,
  type GateState,
  gateState,
  hasEnded,
  isSummary,
  missingRoles,
  type Role,
  signaturesOf,
  type Standing,
  standings,
  underReview,
  type VerdictKind,
  type VerdictOutcome,
} from '@palimpsest/domain';
import { digestOver, signatureAt, type SignatureView } from '@palimpsest/identity';
import type { EventRef } from '@palimpsest/ledger';
import {
  bodyAt,
  type Caller,
  type Deviation,
  PERMISSIONS,
  storedEvents,
  type Workspace,
} from '@palimpsest/runtime';
import { candidateMessage, type ConversationHistory } from '../conversations/materials.js';
import { type Next, nextFor } from './next.js';
import { noCompaction, resolveCompaction } from './on-compaction.js';
import { settleForReading } from './settle.js';

export interface VerdictView {
  revision: number;
  kind: VerdictKind;
  by: 'server' | 'validator';
  outcome: VerdictOutcome;
  detail: string;
  deviations: Deviation[];
  awaitsAdjudication: boolean;
}

export interface CandidateView {
  revision: number;
  summary: string;
  quarantined: boolean;
  /** What it left out has been pinned back, and its verdicts hold only with these pins. */
  repaired: boolean;
  pins: Pin[];
  /** Each verdict once validators and reviewers are counted, and who settled it. */
  standing: Record<VerdictKind, Standing>;
  findings: Finding[];
  verdicts: VerdictView[];
  signatures: SignatureView[];
}

export interface CompactionView {
  id: string;
  conversation: string;
  scope: string;
  /** Its own revision, which new turns do not move. */
  revision: number;
  state: GateState;
  mode: 'enforce' | 'shadow';
  /** Who wrote the summary. One that the app wrote carries no signature from Claude. */
  author: 'claude' | 'app';
  contract?: EventRef;
  /** How it was accepted, once committed. */
  acceptance?: 'signed' | 'unattended' | 'shadow';
  rolledBack: boolean;
  /** How many messages the snapshot covers. */
  covers: number;
  /** Those answered for this snapshot, and the conversation's budget. */
  attempts: { made: number; allowed: number };
  /** Those of the latest candidate. */
  verdicts: Record<VerdictKind, VerdictOutcome>;
  candidate?: CandidateView;
  /** What a signature is over now, and the roles that have yet to approve. */
  review?: { digest: string; missingRoles: Role[] };
  next: Next;
}

/** A compaction as it stands. Reading it settles it first, so it never shows a candidate that is stale or expired. */
export async function readCompaction(
  workspace: Workspace,
  caller: Caller,
  id: string,
): Promise<CompactionView> {
  const { ledger, streams } = workspace;
  const { target, revision } = await resolveCompaction(workspace, caller, id, PERMISSIONS.readContent);
  await settleForReading(workspace, target);
  return streams.read(target, async (fold) => {
    const { state } = fold;
    const compaction = state.compactions[revision];
    if (!compaction) throw noCompaction(id);
    const history = { ...storedEvents(ledger, target.stream), revision: fold.revision, state };
    const latest = compaction.candidates.at(-1);
    const candidate = latest && (await candidateView(history, compaction, latest));
    const outcome = (kind: VerdictKind): VerdictOutcome => candidate?.standing[kind].outcome ?? 'not-run';
    const reviewable = latest && !latest.quarantined && !hasEnded(compaction) ? latest : undefined;
    return {
      id,
      conversation: target.stream,
      scope: target.scope,
      revision: compaction.latest,
      state: gateState(state, compaction),
      mode: compaction.policy.mode,
      author: compaction.author ?? 'claude',
      contract: compaction.contract,
      acceptance: compaction.commit?.outcome,
      rolledBack: compaction.rolledBack ?? false,
      covers: compaction.covers.count,
      attempts: {
        made: compaction.requests.filter((request) => isSummary(request) && request.answer).length,
        allowed: compaction.policy.maxAttempts,
      },
      verdicts: {
        transport: outcome('transport'),
        state: outcome('state'),
        continuation: outcome('continuation'),
      },
      candidate,
      review: reviewable && {
        digest: await digestOver(history, underReview(compaction, reviewable)),
        missingRoles: missingRoles(compaction, reviewable),
      },
      next: await nextFor(history, compaction, id, workspace.clock()),
    };
  });
}

async function candidateView(
  history: ConversationHistory,
  compaction: Compaction,
  candidate: Candidate,
): Promise<CandidateView> {
  const { revision, evaluation } = candidate;
  const screen = evaluation.screen === undefined ? undefined : await bodyAt(history, evaluation.screen);
  const repair =
    evaluation.repair === undefined
      ? undefined
      : await bodyAt<'compaction.repaired'>(history, evaluation.repair);
  const verdicts = evaluation.verdicts.map(async (verdict): Promise<VerdictView> => {
    const { detail, deviations } = (await bodyAt<'compaction.judged'>(history, verdict.revision)).value;
    const { kind, by, outcome } = verdict;
    const awaits = awaitsAdjudication(verdict) && !candidate.quarantined;
    return {
      revision: verdict.revision,
      kind,
      by,
      outcome,
      detail,
      deviations: deviations as Deviation[],
      awaitsAdjudication: awaits,
    };
  });
  const signatures = signaturesOf(candidate).map(
    (signed) => signatureAt(history, signed) as Promise<SignatureView>,
  );
  return {
    revision,
    verdicts: await Promise.all(verdicts),
    signatures: await Promise.all(signatures),
    summary: summaryText(await candidateMessage(history, revision)),
    quarantined: candidate.quarantined ?? false,
    repaired: repair !== undefined,
    pins: (repair?.value.pins ?? []) as Pin[],
    standing: standings(history.state, compaction, candidate),
    findings: (screen?.value as ScreenResult | undefined)?.findings ?? [],
  };
}
