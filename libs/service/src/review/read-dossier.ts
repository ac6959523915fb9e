import { acceptanceUnderReview, LATER_REVIEWERS } from '@palimpsest/domain/review/acceptance.js';
import type { Conclusion } from '@palimpsest/domain/review/events.js';
import { invalidField, Problem } from '@palimpsest/problem/problem.js';
import type { Signer } from '../access/signer.js';
import { type Caller, READERS } from '../caller.js';
import { onCompaction, resolveCompaction } from '../gate/on-compaction.js';
import { settleForReading } from '../gate/settle.js';
import { sign } from '../signatures/sign.js';
import type { Workspace } from '../workspace.js';
import type { Dossier } from './dossier-model.js';
import { buildDossier } from './dossier.js';
import { Outline } from './outline.js';
import { Records } from './records.js';

export interface ReviewInput {
  /** What the signer was shown. */
  digest: string;
  conclusion: Conclusion;
  statement: string;
}

/** Reading settles the conversation first, so a stale or expired candidate is never offered for signing. */
export async function readDossier(workspace: Workspace, caller: Caller, id: string): Promise<Dossier> {
  const { target, revision } = await resolveCompaction(workspace, caller, id, READERS);
  await settleForReading(workspace, target);
  const records = Records.of(workspace.ledger);
  const outline = await Outline.of(records, target.stream);
  const trace = outline.traces.get(revision);
  if (!trace) throw new Problem('not-found', 'no-compaction', `There is no compaction "${id}".`);
  return buildDossier(records, outline, trace);
}

export function checkStatement({ statement }: ReviewInput): void {
  if (!statement.trim()) throw invalidField('statement', 'must say what was reviewed and what was found.');
}

/** The later review of a summary that was accepted unattended. */
export async function reviewAcceptance(
  workspace: Workspace,
  signer: Signer,
  id: string,
  input: ReviewInput,
): Promise<Dossier> {
  checkStatement(input);
  await onCompaction(workspace, signer.caller, id, LATER_REVIEWERS, async (transaction, compaction) => {
    const { signature, text } = await sign(transaction, signer, {
      roles: LATER_REVIEWERS,
      meaning: 'review',
      over: acceptanceUnderReview(compaction),
      // The rules give the better reason for refusing any other.
      digest: compaction.commit?.outcome === 'unattended' ? input.digest : undefined,
    });
    transaction.record({
      type: 'acceptance.reviewed',
      outcome: input.conclusion,
      meta: { compaction: compaction.revision, commit: compaction.commit?.revision ?? -1, signature },
      body: { signature: text, statement: input.statement },
    });
  });
  return readDossier(workspace, signer.caller, id);
}
