import {
  type CrossCheck,
  crossCheckPrompt,
  type Finding,
  type OwedItem,
  type Piece,
  Quotations,
  readCrossCheck,
} from '@palimpsest/checks';
import { summaryText } from '@palimpsest/claude';
import { type Branch, cutOf, type Examination, emptyBranch, type Occurrence } from '@palimpsest/domain';
import { branchMessages, type History } from '../conversations/branch-messages.js';
import { contextText } from '../conversations/configuration.js';
import { candidateMessage } from '../conversations/materials.js';
import type { ConversationTransaction } from '../conversations/resolve.js';
import type { Owed } from './owed.js';
import type { CrossCheckQuestion } from './question.js';
import { quotationsIn } from './source.js';

/** The answer gives a passage for each item, and must fit its budget of tokens. */
const MAX_ITEMS_A_REQUEST = 150;

/** Every summary owes this, so a checker that has read nothing has something to fail on. It names the snapshot. */
const gistOf = ({ revision }: Examination): OwedItem => ({
  about: revision,
  verdict: 'state',
  statement: 'the gist: what the replaced messages were about, as told by the summary itself',
});

async function firstPiece(history: History, branch: Branch): Promise<Piece | undefined> {
  for await (const message of branchMessages(history, branch)) {
    const piece = (await new Quotations(() => [message]).pieces()).find(({ origin }) => origin !== 'summary');
    if (piece) return piece;
  }
  return undefined;
}

export async function crossCheckQuestions(
  transaction: History,
  compaction: Examination,
  { summary, tail, findings }: { summary: string; tail: Branch; findings: Finding[] },
  { contract, items }: Owed,
): Promise<CrossCheckQuestion[]> {
  const firstKept = await firstPiece(transaction, tail);
  const suspicions = findings.filter(({ kind }) => kind === 'unsupported-value');
  const all = [gistOf(compaction), ...items];
  return Array.from({ length: Math.ceil(all.length / MAX_ITEMS_A_REQUEST) }, (_, index) => {
    const owed = all.slice(index * MAX_ITEMS_A_REQUEST, (index + 1) * MAX_ITEMS_A_REQUEST);
    const asked = { owed, asksDifferences: index === 0 };
    const prompt = crossCheckPrompt({
      ...asked,
      summary,
      intendedUse: contract?.intendedUse,
      suspicions,
      firstKept,
    });
    return { ...asked, prompt, model: contract?.checker?.model };
  });
}

export async function readCrossCheckAnswer(
  transaction: ConversationTransaction,
  compaction: Examination,
  {
    candidate = compaction.ungated ?? 0,
    tail = emptyBranch(),
  }: Occurrence<'compaction.requested' | 'check.requested'>['meta'],
  { owed, asksDifferences }: CrossCheckQuestion,
  text: string,
): Promise<CrossCheck> {
  return readCrossCheck(text, {
    summary: summaryText(await candidateMessage(transaction, candidate)),
    owed,
    asksDifferences,
    quotations: quotationsIn(transaction, compaction, tail),
    cut: cutOf(compaction.covers),
    context: await contextText(transaction, compaction.configuration),
  });
}
