import { type Message, summaryText } from '@palimpsest/claude';
import { type Branch, type Compaction, compactionId } from '@palimpsest/domain';
import type { EventRef } from '@palimpsest/ledger';
import { Problem } from '@palimpsest/problem';
import { bodyOf, eventAt } from '@palimpsest/runtime';
import { isDeepStrictEqual } from 'node:util';
import type { ConversationTransaction } from '../conversations/resolve.js';

/** An error, or a fault of transport, says nothing against the summary's words. */
const wasFoundWanting = ({ recovery, candidates }: Compaction): boolean =>
  recovery?.cause === 'rejected' ||
  (recovery?.cause === 'failed-verdict' &&
    candidates.some(({ evaluation }) =>
      evaluation.verdicts.some(({ kind, outcome }) => kind !== 'transport' && outcome === 'fail'),
    ));

/**
 * Returns a refusal if the app's summary has already failed for these turns, under this contract. An app sends it
 * again after every restart, and a checker that is asked often enough will miss a fault once.
 */
export async function failedBefore(
  transaction: ConversationTransaction,
  summary: Message,
  covers: Branch,
  contract: EventRef | undefined,
): Promise<Problem | undefined> {
  for (const earlier of Object.values(transaction.state.compactions)) {
    const [candidate] = earlier.candidates;
    if (!candidate || earlier.author !== 'app' || !wasFoundWanting(earlier)) continue;
    if (!isDeepStrictEqual(earlier.covers, covers) || earlier.contract?.stream !== contract?.stream) continue;
    if (earlier.contract?.revision !== contract?.revision) continue;
    const supplied = bodyOf(await eventAt(transaction, candidate.revision)).get('message') as Message;
    if (summaryText(supplied) !== summaryText(summary)) continue;
    const compaction = compactionId({ stream: transaction.stream, revision: earlier.revision });
    const message = `This summary of these turns has already failed, in ${compaction}. Go on without it, or bring another.`;
    return new Problem('conflict', 'rejected', message, { compaction });
  }
  return undefined;
}
