import { BUILDER_VERSION, checkParameters, checkPlainSummary, chooseCut } from '@palimpsest/claude';
import { compactionId, POLICY_WITHOUT_CONTRACT, prefixOf, snapshotViolation } from '@palimpsest/domain';
import type { RawJson } from '@palimpsest/json';
import { Problem } from '@palimpsest/problem';
import { type Caller, eventAt, PERMISSIONS, storedEvents, type Workspace } from '@palimpsest/runtime';
import { versionFor } from '../contracts/in-force.js';
import { contentOf, recallMessages } from '../conversations/branch-messages.js';
import { configurationAt, configured } from '../conversations/configuration.js';
import type { ConversationTransaction } from '../conversations/resolve.js';
import { configurationKey, qualificationFor } from '../runs/qualified.js';
import { failedBefore } from './failed-before.js';
import { modelStream } from './negative-control.js';
import { onConversation } from './on-conversation.js';
import { secondsAfter } from './requests.js';
import { settle } from './settle.js';
import { type CompactionView, readCompaction } from './view.js';

export interface SnapshotInput {
  /** How many recent messages to keep, at least. The cut moves earlier where it must. */
  keep?: number;
  /** A summary that the app wrote itself, as one message. It replaces all but exactly `keep` messages. */
  summary?: RawJson;
  /** The app's other Messages API fields, such as `thinking` and `max_tokens`. */
  parameters?: RawJson;
  /** Whether the app sends the pins of a repaired summary. By default one does that has recorded no call of its own. */
  pins?: boolean;
}

/** Takes the snapshot and issues its first request. Turns may go on meanwhile. */
export async function takeSnapshot(
  workspace: Workspace,
  caller: Caller,
  id: string,
  input: SnapshotInput = {},
): Promise<CompactionView> {
  const { stream, revision } = await onConversation(
    workspace,
    caller,
    id,
    PERMISSIONS.record,
    async (transaction) => {
      const { state } = transaction;
      const { keep = 0, pins = !state.recordsCalls } = input;
      const parameters = input.parameters && checkParameters(input.parameters);
      const summary = input.summary && checkPlainSummary(input.summary, 'summary');
      await settle(workspace, transaction);
      const violation = snapshotViolation(state);
      if (violation) {
        const open =
          state.open === null
            ? undefined
            : compactionId({ stream: transaction.stream, revision: state.open });
        return transaction.refuse(
          new Problem('conflict', violation.code, violation.message, { compaction: open }),
        );
      }
      const messages = await recallMessages(transaction, state.branch);
      const cut = chooseCut(contentOf(messages), keep);
      if (summary && cut > 0 && cut !== messages.length - keep) {
        const message = `A summary of your own needs an exact cut, and keeping ${keep} messages would part a tool call from its result, or misplace thinking or a system message. The nearest cut keeps ${messages.length - cut}.`;
        return transaction.refuse(new Problem('conflict', 'inexact-cut', message));
      }
      if (cut <= (state.branch.summary === null ? 0 : 1)) {
        const message = `Keeping ${keep} of ${messages.length} messages leaves nothing that may be summarised. A cut never parts a tool call from its result.`;
        return transaction.refuse(new Problem('conflict', 'nothing-to-summarise', message));
      }
      const covers = prefixOf(state.branch, cut, messages[cut - 1]?.revision ?? 0);
      const version = await versionFor(workspace, transaction);
      const refusal = summary && (await failedBefore(transaction, summary, covers, version?.ref));
      if (refusal) return transaction.refuse(refusal);
      const configuration = await currentConfiguration(transaction);
      const policy = version?.policy ?? POLICY_WITHOUT_CONTRACT;
      const current = await configurationAt(transaction, configuration);
      const qualification =
        version && policy.requireQualifiedConfiguration
          ? await qualificationFor(workspace, transaction, version.ref, current)
          : undefined;
      const compaction = transaction.record({
        type: 'compaction.opened',
        meta: {
          covers,
          configuration,
          contract: version?.ref,
          policy,
          qualification,
          configurationKey: qualification && configurationKey(workspace.ledger, current),
          model: modelStream(transaction, current),
          after: state.lastRecovery,
          expiresAt: secondsAfter(transaction.now, policy.expiresAfterSeconds),
          repairs: pins || undefined,
          author: summary && 'app',
        },
        relies: version && [version.ref, qualification ?? []].flat(),
        body: { keep, parameters },
      });
      if (summary)
        transaction.record({ type: 'compaction.supplied', meta: { compaction }, body: { message: summary } });
    },
  );
  const last = await eventAt<'compaction.requested'>(storedEvents(workspace.ledger, stream), revision);
  return readCompaction(workspace, caller, compactionId({ stream, revision: last.envelope.meta.compaction }));
}

/** A release with another request builder is a change of configuration, so it is recorded as one. */
async function currentConfiguration(transaction: ConversationTransaction): Promise<number> {
  const { configuration, builder, contract, imported } = transaction.state;
  if (configuration === null || imported) {
    throw new Problem(
      'conflict',
      'not-live',
      'An imported conversation cannot go through the gate. Start one through the API.',
    );
  }
  if (builder === BUILDER_VERSION) return configuration;
  return transaction.record(configured(await configurationAt(transaction, configuration), contract));
}
