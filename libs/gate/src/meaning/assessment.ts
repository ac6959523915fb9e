import {
  type CrossCheck,
  type Difference,
  type Doubt,
  fieldOf,
  type Finding,
  type OwedItem,
  type ScreenResult,
  showValue,
  type Treatment,
} from '@palimpsest/checks';
import {
  type Candidate,
  type Examination,
  cutOf,
  factsFor,
  inventoriesOf,
  isCrossCheck,
  isOwed,
  type Request,
} from '@palimpsest/domain';
import { type EventSource, recallBody } from '@palimpsest/runtime';
import type { ConversationTransaction } from '../conversations/resolve.js';
import { factAt } from '../state/facts.js';
import { keyFor, omittedItem } from './extracted-facts.js';
import type { CrossCheckQuestion } from './question.js';
import { contractOf } from './source.js';
import { type Charge, weigh } from './weigh.js';

/** All that the screen, the inventory and the cross-checks hold against a candidate. */
export interface Assessment {
  charges: Charge[];
  /** What it merely left out. `omitted` passages come with the answer that gave them. */
  missing: OwedItem[];
  omitted: (Difference & { answer: number })[];
  owed: OwedItem[];
  treatments: Map<number, Treatment>;
  /** Some request never got an answer that could be read. */
  errored: boolean;
}

/** A candidate, or a summary that is checked after the fact. */
interface Examined {
  revision: number;
  evaluation: Pick<Candidate['evaluation'], 'screen' | 'requests'>;
}

export const isOmission = ({ kind, exact }: Finding): boolean => kind === 'lost-identifier' && exact === true;

export async function assess(
  transaction: ConversationTransaction,
  compaction: Examination,
  candidate: Examined,
): Promise<Assessment> {
  const { evaluation } = candidate;
  const requests = compaction.requests.filter(
    (request) => isCrossCheck(request) && evaluation.requests.includes(request.revision),
  );
  const { findings } = (await recallBody(transaction, evaluation.screen as number)).value as ScreenResult;
  const failing = findings.filter(({ severity }) => severity === 'fail');
  const charges = failing.filter((finding) => !isOmission(finding)).map(findingCharge);
  const [owed, missing] = [new Map<number, OwedItem>(), new Map<number, OwedItem>()];
  const omitted = new Map<string, Assessment['omitted'][number]>();
  const treatments = new Map<number, Treatment>();

  for (const request of requests) {
    const reading = await readingOf(transaction, request);
    for (const item of reading.owed) owed.set(item.about, item);
    // Only a second asking, or a second part, can find the same thing twice.
    const made = new Set(charges.map(nameOf));
    charges.push(...reading.charges.filter((charge) => !made.has(nameOf(charge))));
    for (const item of reading.missing) missing.set(item.about, item);
    for (const each of reading.omitted) omitted.set(each.quotation!.text, each);
    for (const treatment of reading.treatments) treatments.set(treatment.about, treatment);
  }
  // Judging again is no way to have an omission forgotten. Only a change to that very fact is.
  for (const request of voidedOmissions(compaction, candidate)) {
    const reading = await readingOf(transaction, request);
    const lacking = reading.missing.map(({ about }) => about);
    for (const each of reading.omitted) {
      const fact = transaction.state.facts[keyFor(transaction, omittedItem(each))];
      const latest = fact?.versions.at(-1);
      if (!fact) omitted.set(each.quotation!.text, each);
      else if (latest?.extracted) lacking.push(latest.revision);
    }
    for (const about of lacking) if (owed.has(about)) missing.set(about, owed.get(about)!);
  }
  // Code finds an exact value or does not, whatever the model says.
  for (const { about = -1, detail } of failing.filter(isOmission))
    missing.set(about, owed.get(about) ?? { about, verdict: 'state', statement: detail, exact: true });
  if (treatments.get(compaction.revision)?.where === 'kept-turns')
    missing.set(compaction.revision, owed.get(compaction.revision)!);

  const inventories = inventoriesOf(compaction);
  charges.push(
    ...(await inventoryCharges(transaction, inventories)),
    ...(await conflicts(transaction, compaction)),
  );
  return {
    charges,
    missing: [...missing.values()],
    omitted: [...omitted.values()],
    owed: [...owed.values()],
    treatments,
    errored: [...inventories, ...requests].some(
      ({ answer, repeated }) => !repeated && answer?.outcome === 'error',
    ),
  };
}

const nameOf = ({ result, about, summaryPassage, quotation, detail }: Charge): string =>
  JSON.stringify([result, about, summaryPassage ?? quotation?.text ?? detail]);

/** The candidate's cross-checks that found an omission before a new fact had it judged again. */
export const voidedOmissions = ({ requests }: Examination, { revision, evaluation }: Examined): Request[] =>
  requests.filter(
    (request) =>
      request.revision > revision && request.answer?.omits && !evaluation.requests.includes(request.revision),
  );

/** What one cross-check asked and found. Asking again clears an answer's doubts, and nothing that it bore out. */
export async function readingOf(events: EventSource, { revision, answer, part, repeated }: Request) {
  const { owed } = (await recallBody<'compaction.requested'>(events, revision)).value
    .question as CrossCheckQuestion;
  if (!answer || answer.outcome === 'error')
    return { owed, charges: [], missing: [], omitted: [], treatments: [] };
  const read = (await recallBody(events, answer.revision)).value as CrossCheck;
  const { charges, missing, omitted } = weigh(repeated ? { ...read, doubts: [] } : read, owed, part);
  const found = omitted.map((each) => ({ ...each, answer: answer.revision }));
  return { owed, charges, missing, omitted: found, treatments: read.treatments };
}

/** Whether too little is left for pins to make a summary of it. Items that the kept turns give count neither way. */
export function lacksMost({ revision }: Examination, { missing, owed, treatments }: Assessment): boolean {
  const isElsewhere = (treatment?: Treatment) =>
    treatment?.where === 'kept-turns' || treatment?.status === 'overtaken';
  const due = owed.filter(({ about }) => about !== revision && !isElsewhere(treatments.get(about)));
  return (
    missing.some(({ about }) => about === revision) || (owed.length > 0 && missing.length > due.length / 2)
  );
}

const findingCharge = ({ exact, detail, about, summaryPassage }: Finding): Charge => ({
  verdict: 'state',
  from: 'screen',
  result: 'fail',
  waivable: !exact,
  detail,
  about,
  summaryPassage,
});

export async function inventoryCharges(
  transaction: ConversationTransaction,
  inventories: Request[],
): Promise<Charge[]> {
  const doubts: Doubt[] = [];
  for (const { answer } of inventories) {
    if (answer?.outcome === 'undecided')
      doubts.push(
        ...((await recallBody<'compaction.answered'>(transaction, answer.revision)).value.doubts as Doubt[]),
      );
  }
  return doubts.map(({ detail }) => ({
    verdict: 'state',
    from: 'inventory',
    result: 'undecided',
    waivable: true,
    detail: `The inventory may be incomplete. ${detail}`,
  }));
}

async function conflicts(transaction: ConversationTransaction, compaction: Examination): Promise<Charge[]> {
  const { state } = transaction;
  const contract = await contractOf(transaction, compaction);
  const charges: Charge[] = [];
  for (const fact of factsFor(state, compaction)) {
    const [about, proposal] = [fact.versions.at(-1)?.revision, fact.proposal];
    if (
      !fact.dispute ||
      about === undefined ||
      proposal === undefined ||
      !isOwed(state, fact, cutOf(compaction.covers))
    )
      continue;
    const [standing, other] = [await factAt(transaction, about), await factAt(transaction, proposal)];
    const [expected, actual] = [standing.value, showValue(other.value)];
    charges.push({
      verdict: 'state',
      from: 'conflict',
      result: 'undecided',
      // No check covers a value that is in dispute, and no one may waive an exact one.
      waivable: standing.kind !== undefined || fieldOf(contract, standing.field)?.compare !== 'exact',
      detail: `The record gives ${JSON.stringify(showValue(expected))} for ${standing.field}, and the conversation also gives ${JSON.stringify(actual)}. A person must say which holds.`,
      about,
      expected,
      actual,
      quotation: other.quotation,
    });
  }
  return charges;
}
