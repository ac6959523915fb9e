import { acceptanceUnderReview, compactionId, type Conclusion } from '@palimpsest/domain';
import {
  checkCompactionSeen,
  onCompaction,
  onConversation,
  resolveCompaction,
  settleForReading,
} from '@palimpsest/gate';
import { sign, type Signer, type SigningTerms } from '@palimpsest/identity';
import type { EventRef } from '@palimpsest/ledger';
import { Problem } from '@palimpsest/problem';
import {
  type Caller,
  checkText,
  type Dossier,
  PERMISSIONS,
  Records,
  type Seen,
  type Workspace,
} from '@palimpsest/runtime';
import { buildDossier } from './dossier.js';
import { ConversationOutline } from './outline.js';
import { readActionsNow } from './present.js';

export interface ReviewInput extends Seen {
  /** The digest of what the signer was shown. */
  digest: string;
  conclusion: Conclusion;
  statement: string;
}

/** Reading settles the conversation first, so a stale or expired candidate is never offered for signing. */
export async function readDossier(workspace: Workspace, caller: Caller, id: string): Promise<Dossier> {
  const { target, revision } = await resolveCompaction(workspace, caller, id, PERMISSIONS.readContent);
  await settleForReading(workspace, target);
  const records = Records.of(workspace.ledger);
  return dossierAt(records, await ConversationOutline.of(records, target.stream), revision);
}

/** Returns the dossier of the compaction that began at `revision`, with its actions as they stand now. */
export async function dossierAt(
  records: Records,
  outline: ConversationOutline,
  revision: number,
): Promise<Dossier> {
  const trace = outline.traces.get(revision);
  const id = compactionId({ stream: outline.started.stream, revision });
  if (!trace) throw new Problem('not-found', 'no-compaction', `There is no compaction "${id}".`);
  const dossier = await buildDossier(records, outline, trace);
  return { ...dossier, actionsNow: await readActionsNow(records, outline, dossier.attempts) };
}

/** Signs the later review of a summary that was accepted unattended, or of an ungated one that was referred. */
export async function reviewAcceptance(
  workspace: Workspace,
  signer: Signer,
  id: string,
  input: ReviewInput,
): Promise<Dossier> {
  checkText(input.statement, 'statement');
  const { target, revision } = await resolveCompaction(
    workspace,
    signer.caller,
    id,
    PERMISSIONS.reviewAcceptance,
  );
  const isUngated = await workspace.streams.read(target, ({ state }) => revision in state.ungated);
  if (isUngated) await reviewUngated(workspace, signer, { stream: target.stream, revision }, input);
  else await reviewUnattended(workspace, signer, id, input);
  return readDossier(workspace, signer.caller, id);
}

/** Either conclusion lifts the hold, which only waits for a person to have looked. */
async function reviewUngated(
  workspace: Workspace,
  signer: Signer,
  { stream, revision }: EventRef,
  input: ReviewInput,
): Promise<void> {
  const roles = PERMISSIONS.reviewAcceptance;
  await onConversation(workspace, signer.caller, stream, roles, async (transaction) => {
    await checkCompactionSeen(transaction, revision, input.seen);
    const referral = transaction.state.ungated[revision]?.referral;
    const terms: SigningTerms = {
      roles,
      meaning: 'review',
      over: referral?.over ?? [revision],
      digest: referral && input.digest,
    };
    await sign(workspace, transaction, signer, terms, {
      type: 'check.reviewed',
      outcome: input.conclusion,
      meta: { compaction: revision },
      body: { statement: input.statement },
    });
  });
}

async function reviewUnattended(
  workspace: Workspace,
  signer: Signer,
  id: string,
  input: ReviewInput,
): Promise<void> {
  await onCompaction(
    workspace,
    signer.caller,
    id,
    PERMISSIONS.reviewAcceptance,
    async (transaction, compaction) => {
      await checkCompactionSeen(transaction, compaction.revision, input.seen);
      const terms: SigningTerms = {
        roles: PERMISSIONS.reviewAcceptance,
        meaning: 'review',
        over: acceptanceUnderReview(compaction),
        // Any other compaction skips the digest check, because the rules give a better reason for refusing it.
        digest: compaction.commit?.outcome === 'unattended' ? input.digest : undefined,
      };
      await sign(workspace, transaction, signer, terms, {
        type: 'acceptance.reviewed',
        outcome: input.conclusion,
        meta: { compaction: compaction.revision, commit: compaction.commit?.revision ?? -1 },
        body: { statement: input.statement },
      });
    },
  );
}
