import { type Doubt, inventoryPrompt, type Piece, readInventory } from '@palimpsest/checks';
import {
  type Branch,
  type Examination,
  type ConversationState,
  emptyBranch,
  factsFor,
  isOwed,
  type Occurrence,
  readUpTo,
} from '@palimpsest/domain';
import { contextText } from '../conversations/configuration.js';
import type { ConversationTransaction } from '../conversations/resolve.js';
import { describeFacts } from '../state/facts.js';
import { recordInventory } from './extracted-facts.js';
import { knownActions } from './owed.js';
import type { InventoryQuestion } from './question.js';
import { contractOf, quotationsIn } from './source.js';

/** Pins, and a summary whose source had its inventory, only repeat the record. Reading them again would let it drift. */
function newPieces({ compactions }: ConversationState, since: number): (piece: Piece) => boolean {
  const gated = Object.values(compactions);
  const summaries = new Set(
    gated.map(({ commit, checksMeaning }) => checksMeaning && since >= 0 && commit?.revision),
  );
  const pinned = new Set(gated.map(({ pins }) => pins?.message));
  // An app may put the pins into one message with the user's words or a tool's result, and those are new.
  return ({ revision, origin }) =>
    revision > since && !summaries.has(revision) && !(origin === 'harness' && pinned.has(revision));
}

/** `since` is given where the question is asked again, since the first answer may have moved it on. */
export async function inventoryQuestion(
  transaction: ConversationTransaction,
  compaction: Examination,
  tail: Branch,
  since = readUpTo(transaction.state, compaction),
): Promise<InventoryQuestion> {
  const { state } = transaction;
  const contract = await contractOf(transaction, compaction);
  const owed = factsFor(state, compaction).filter((fact) => isOwed(state, fact, Infinity));
  const known = await describeFacts(transaction, owed);
  const pieces = await quotationsIn(transaction, compaction, tail).pieces();
  const firstNew = pieces.findIndex(newPieces(state, since));
  const actions = await knownActions(transaction, compaction);
  return {
    prompt: inventoryPrompt({
      contract,
      known,
      actions,
      firstNew: firstNew > 0 ? pieces[firstNew] : undefined,
    }),
    model: contract?.checker?.model,
    known: known.map(({ revision }) => revision),
    since,
    needsTask: !known.some(({ kind }) => kind === 'task'),
  };
}

/** Reads an inventory's answer. `record` appends its facts, once the answer itself has the revision that they name. */
export async function readInventoryAnswer(
  transaction: ConversationTransaction,
  compaction: Examination,
  { tail = emptyBranch(), part }: Occurrence<'compaction.requested' | 'check.requested'>['meta'],
  { known, since, needsTask }: InventoryQuestion,
  text: string,
): Promise<{ doubts: Doubt[]; record(answer: number): Promise<void> }> {
  const contract = await contractOf(transaction, compaction);
  const inventory = await readInventory(text, {
    contract,
    quotations: quotationsIn(transaction, compaction, tail),
    isNew: newPieces(transaction.state, since),
    context: await contextText(transaction, compaction.configuration),
    known,
    needsTask: needsTask && (part?.index ?? 0) === 0,
  });
  return {
    doubts: inventory.doubts,
    record: (answer) => recordInventory(transaction, contract, inventory, answer),
  };
}
