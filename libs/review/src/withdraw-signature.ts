import { type Aggregate, isStreamId } from '@palimpsest/domain';
import { resolveContract, resolveConversation, resolveRun } from '@palimpsest/gate';
import { sign, signatureAt, type Signer, type SigningTerms } from '@palimpsest/identity';
import type { Receipt } from '@palimpsest/ledger';
import { invalidField } from '@palimpsest/problem';
import { checkReason, checkSeen, PERMISSIONS, requireAnywhere, type Workspace } from '@palimpsest/runtime';
import { resolveTrail } from './trail-review.js';

export interface WithdrawalInput {
  /** The signed event: a conversation or a contract's stream, and a revision in it. */
  stream: string;
  revision: number;
  reason: string;
}

const RESOLVERS = [
  ['contract', resolveContract],
  ['run', resolveRun],
  ['review', resolveTrail],
] as const;

/** Withdraws a signature by a new signed event. The original signer may do so, or anyone in the same role. */
export async function withdrawSignature(
  workspace: Workspace,
  signer: Signer,
  input: WithdrawalInput,
): Promise<Receipt> {
  requireAnywhere(signer.caller, PERMISSIONS.withdrawSignature);
  const [signed, reason] = [input.revision, checkReason(input.reason)];
  const [, resolve = resolveConversation] = RESOLVERS.find(([kind]) => isStreamId(kind, input.stream)) ?? [];
  const target: { stream: string; aggregate: Aggregate<unknown> } = await resolve(
    workspace,
    signer.caller,
    input.stream,
  );
  return workspace.streams.transact(target, signer.caller, async (transaction) => {
    const original = await signatureAt(transaction, signed);
    if (!original || original.meaning === 'withdrawal')
      throw invalidField('revision', 'names no signature that can be withdrawn.');
    await checkSeen(transaction, signed, {
      movedBy: (event) => event.type === 'signature.withdrawn' && event.meta.signed === signed,
      code: 'already-withdrawn',
    });
    const terms: SigningTerms = { roles: [original.role], meaning: 'withdrawal', over: [signed] };
    await sign(workspace, transaction, signer, terms, {
      type: 'signature.withdrawn',
      meta: { signed },
      body: { reason },
    });
  });
}
