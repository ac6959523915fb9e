// The probes that ask the model, on the candidate's branch, for what the ledger knows.
import {
  type Comparison,
  type Contract,
  fieldOf,
  findIn,
  planProbes,
  type Probe,
  type ProbeItem,
  type Treatment,
} from '@palimpsest/checks';
import { type Candidate, checksOf, type Compaction, isRecall, SYSTEM } from '@palimpsest/domain';
import { recallBody } from '@palimpsest/runtime';
import { keptBranch } from '../conversations/materials.js';
import type { ConversationTransaction } from '../conversations/resolve.js';
import type { Owed } from './owed.js';
import type { Charge } from './weigh.js';

export interface Asked {
  item: ProbeItem;
  /** Absent where the request ended in an error. */
  comparison?: Comparison;
}

export function requestRecall(
  transaction: ConversationTransaction,
  compaction: Compaction,
  { revision: candidate, evaluation: { repair } }: Candidate,
  { contract, facts, actions }: Owed,
): void {
  const tail = keptBranch(transaction, compaction);
  const meta = { compaction: compaction.revision, candidate, kind: 'probe', tail, repair } as const;
  for (const probe of planProbes(contract, { facts, actions }))
    transaction.record({ type: 'compaction.requested', meta, body: { probe } }, SYSTEM);
}

export async function readRecall(
  transaction: ConversationTransaction,
  compaction: Compaction,
  candidate: Candidate,
): Promise<Asked[]> {
  const asked: Asked[] = [];
  for (const { revision, answer } of checksOf(compaction, candidate).filter(isRecall)) {
    const { items } = (await recallBody<'compaction.requested'>(transaction, revision)).value.probe as Probe;
    const answered = answer && (await recallBody<'compaction.answered'>(transaction, answer.revision));
    const comparisons = new Map(
      (answered?.value.comparisons as Comparison[] | undefined)?.map((one) => [one.item, one]),
    );
    asked.push(...items.map((item) => ({ item, comparison: comparisons.get(item.id) })));
  }
  return asked;
}

export const aboutOf = ({ covers, about }: ProbeItem): number[] => covers ?? [about ?? []].flat();

const amountOf = (value: unknown): string | undefined => /^\d[\d.,]*(?=\s*\p{L}+$)/u.exec(String(value))?.[0];

/**
 * Code cannot compare the model's answer, but the cross-check found the value kept, and the answer is either the
 * summary's own words for it or the right amount with its unit in another language.
 */
function isVouchedFor(
  { item, comparison }: Asked,
  treatments: Map<number, Treatment>,
  contract?: Contract,
): boolean {
  const isWording = comparison?.result === 'undecided' || fieldOf(contract, item.field)?.type === 'term';
  if (item.asks !== 'fact' || item.compare !== 'typed' || !isWording || !comparison?.actual) return false;
  const found = aboutOf(item).map((about) => treatments.get(about));
  const passages = found.flatMap((treatment) => treatment?.passages ?? []).join('\n');
  const given = comparison.actual.split(', ').filter((words) => findIn(passages, words));
  const isSameAmount =
    amountOf(item.expected) !== undefined && amountOf(item.expected) === amountOf(comparison.actual);
  const isGiven = isSameAmount || given.length >= [item.expected].flat().length;
  return isGiven && found.every((treatment) => treatment?.status === 'kept');
}

export function recallCharge(
  asked: Asked,
  treatments: Map<number, Treatment>,
  contract?: Contract,
): Charge | [] {
  const { item, comparison } = asked;
  if (!comparison || comparison.result === 'match' || isVouchedFor(asked, treatments, contract)) return [];
  const { verdict, question, expected, about, compare } = item;
  return {
    verdict,
    from: 'probe',
    // An exact field either matches or fails: no one may judge it near enough.
    result: comparison.result === 'mismatch' || compare === 'exact' ? 'fail' : 'undecided',
    waivable: compare !== 'exact',
    detail: [question, comparison.detail].filter(Boolean).join(' '),
    about,
    expected,
    actual: comparison.actual,
    reminder: `${question} The answer is: ${JSON.stringify(expected ?? 'unknown')}`,
  };
}
