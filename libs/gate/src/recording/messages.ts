import { checkMessage, compactionBlockOf, type Message, restate } from '@palimpsest/claude';
import type { RawJson } from '@palimpsest/json';
import type { Receipt } from '@palimpsest/ledger';
import { invalidField } from '@palimpsest/problem';
import { type Caller, PERMISSIONS, type Workspace } from '@palimpsest/runtime';
import { deliverPins, noteDroppedPins, pinMarks } from '../compactions/deliver-pins.js';
import { onConversation, refuseImported } from '../compactions/on-conversation.js';
import { contentOf, readMessages } from '../conversations/branch-messages.js';
import { pendingInstructions } from '../conversations/instructions.js';
import type { ConversationTransaction } from '../conversations/resolve.js';
import { type CallInput, recordOpening } from './calls.js';
import { mappingStart, recordMappedFacts } from './mapped-facts.js';
import { appended } from './steps.js';
import { withdrawAfter } from './withdraw.js';

export const MAX_MESSAGES_A_CALL = 20_000;

export interface MessagesInput {
  messages: RawJson[];
  /** They follow the branch's first `count` messages. The unanswered turns after those leave it. */
  base?: { count: number; context: number };
  /** The client's own time, UTC. */
  occurredAt?: string;
  /** Recorded from a spool, after the ledger had been unreachable. */
  late?: boolean;
  /** Opens the call that will send the branch with these turns, which saves a round trip. */
  call?: Pick<CallInput, 'callId' | 'request' | 'betas'>;
}

export function appendMessages(
  workspace: Workspace,
  caller: Caller,
  id: string,
  input: MessagesInput,
): Promise<Receipt> {
  return onConversation(workspace, caller, id, PERMISSIONS.record, async (transaction) => {
    refuseImported(transaction);
    const { length } = input.messages;
    if ((length === 0 && !input.base) || length > MAX_MESSAGES_A_CALL)
      throw invalidField('messages', `must hold 1 to ${MAX_MESSAGES_A_CALL} messages.`);
    const messages = input.messages.map((raw, index) => checkMessage(raw, 'messages', index));
    const summary = messages.findIndex(compactionBlockOf);
    if (summary !== -1) {
      const reason =
        'holds a compaction block. A summary enters through the gate, or is recorded as ungated with its exchange.';
      throw invalidField(`messages[${summary}]`, reason);
    }
    if (input.base) await withdrawAfter(transaction, input.base);
    const late = input.late || undefined;
    const unmapped = mappingStart(transaction, messages);
    const marksOf = await pinMarks(transaction);
    const append = (message: Message) =>
      transaction.record(appended(message, { late, ...marksOf(message) }, input.occurredAt));
    // No user turn may follow a system message, so pins go before any that close this turn.
    const closing = messages.findLastIndex(({ value }) => value.role !== 'system') + 1;
    for (const message of messages.slice(0, closing)) {
      if (message.value.role === 'assistant') noteDroppedPins(transaction);
      append(message);
    }
    if (messages[closing - 1]?.value.role !== 'assistant') await deliverPins(transaction);
    messages.slice(closing).forEach(append);
    if (messages.at(-1)?.value.role === 'user') await restateInstructions(transaction);
    await recordMappedFacts(workspace, transaction, unmapped);
    if (!input.call) return;
    const { branch, context } = transaction.state;
    await recordOpening(workspace, transaction, { ...input.call, base: { count: branch.count, context } });
  });
}

/** A user turn that Claude has yet to answer is the one place for the instructions that a summary dropped. */
async function restateInstructions(transaction: ConversationTransaction): Promise<void> {
  const { state } = transaction;
  const restates = state.restating;
  if (restates === undefined) return;
  const messages = contentOf(await readMessages(transaction, state.branch));
  const instructions = await pendingInstructions(transaction, state, messages);
  for (const instruction of restate(messages, instructions, messages.length - 2).slice(messages.length)) {
    transaction.record(appended(instruction, { restates }));
  }
}
