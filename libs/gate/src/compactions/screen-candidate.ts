import type { ScreenOptions, ScreenResult } from '@palimpsest/checks';
import { blockProblems, summaryText } from '@palimpsest/claude';
import { budgetIsSpent, type Candidate, type Compaction, SYSTEM } from '@palimpsest/domain';
import { recallMessages } from '../conversations/branch-messages.js';
import { contextText } from '../conversations/configuration.js';
import {
  candidateMessage,
  type HistoryInLedger,
  keptBranch,
  keptMessages,
} from '../conversations/materials.js';
import type { ConversationTransaction } from '../conversations/resolve.js';
import { isOmission } from '../meaning/assessment.js';
import { crossCheckQuestions } from '../meaning/cross-check.js';
import { type Owed, readOwed } from '../meaning/owed.js';
import { requestRecall } from '../meaning/recall.js';
import { runScreen } from '../screening/screener.js';
import { describeEvidence } from '../state/evidence.js';
import { screenOutcome } from './screen-branch.js';

/** Screens a candidate against the facts and actions as they stand, and issues its cross-check and probes at once. */
export async function screenCandidate(
  transaction: ConversationTransaction,
  compaction: Compaction,
  candidate: Candidate,
): Promise<void> {
  const { state } = transaction;
  const message = await candidateMessage(transaction, candidate.revision);
  const summary = summaryText(message);
  const owed = await readOwed(transaction, compaction);
  const result = await screenSummary(transaction, compaction, summary, owed);
  const { findings } = result;
  const isShadow = compaction.policy.mode === 'shadow';
  const mayPin = compaction.repairs && !isShadow;
  const outcome = screenOutcome(findings, (finding) => Boolean(mayPin) && isOmission(finding));
  const meta = { compaction: compaction.revision, candidate: candidate.revision };
  transaction.record(
    { type: 'compaction.screened', outcome, meta: { ...meta, findings: findings.length }, body: result },
    SYSTEM,
  );

  // These are paid calls, so a candidate that is lost already gets none.
  const mayGoOn = isShadow || budgetIsSpent(state, compaction);
  const isUnusable = !compaction.author && blockProblems(message).length > 0;
  if (isUnusable || (outcome === 'failed' && !mayGoOn)) return;
  const tail = keptBranch(transaction, compaction);
  const asking = { ...meta, kind: 'probe', purpose: 'cross-check', tail } as const;
  for (const question of await crossCheckQuestions(
    transaction,
    compaction,
    { summary, tail, findings },
    owed,
  ))
    transaction.record({ type: 'compaction.requested', meta: asking, body: { question } }, SYSTEM);
  requestRecall(transaction, compaction, candidate, owed);
}

export async function screenSummary(
  history: HistoryInLedger,
  compaction: Compaction,
  summary: string,
  owed: Owed & Pick<ScreenOptions, 'listLost'>,
): Promise<ScreenResult> {
  return runScreen(
    history.ledger,
    {
      ...owed,
      summary,
      kept: await keptMessages(history, compaction),
      context: await contextText(history, compaction.configuration),
      evidence: await describeEvidence(history, history.state.evidence),
    },
    await recallMessages(history, compaction.covers),
  );
}
