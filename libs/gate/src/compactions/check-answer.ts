// What the server makes of the answer to a probe or a control, as the app reported it.
import { type Comparison, type Doubt, judgeAnswer, type Probe } from '@palimpsest/checks';
import { answerText, isSetupFault, judgeControl, remedyFor } from '@palimpsest/claude';
import {
  type Answer,
  type Check,
  type Compaction,
  type Events,
  hasEnded,
  isCheck,
  lastCallWith,
  type Request,
} from '@palimpsest/domain';
import { recallEvent } from '@palimpsest/runtime';
import type { ConversationTransaction } from '../conversations/resolve.js';
import { readCrossCheckAnswer } from '../meaning/cross-check.js';
import { findOvertaken } from '../meaning/extracted-facts.js';
import { readInventoryAnswer } from '../meaning/inventory.js';
import type { CrossCheckQuestion, InventoryQuestion } from '../meaning/question.js';
import { contractOf } from '../meaning/source.js';
import { weigh } from '../meaning/weigh.js';
import { shareNegative } from './negative-control.js';

type Answered = Events['compaction.answered'];

export async function recordCheckAnswer(
  transaction: ConversationTransaction,
  compaction: Compaction | Check,
  request: Request,
  answer: Answer,
): Promise<void> {
  const { control, purpose, part } = request;
  const asked = await recallEvent<'compaction.requested'>(transaction, request.revision);
  const { meta } = asked.envelope;
  const { probe, question } = asked.body.value;
  // A check can be posted again, so one whose key or model is at fault ends at once.
  const remedy = isCheck(compaction) && isSetupFault(answer) ? 'halt' : remedyFor(answer);
  const record = (outcome: Answered['outcome'], found: Partial<Answered['body']>, more = {}): number => {
    const body = { ...answer, ...found };
    const own = {
      candidate: meta.candidate,
      request: request.revision,
      closes: lastCallWith(transaction.state, request.revision),
      kind: control ? ('control' as const) : ('probe' as const),
      purpose,
      remedy: outcome === 'error' ? remedy : undefined,
      ...more,
    };
    return transaction.record(
      isCheck(compaction)
        ? {
            type: 'check.answered',
            outcome,
            meta: { check: compaction.revision, compaction: compaction.ungated, ...own },
            body,
          }
        : { type: 'compaction.answered', outcome, meta: { compaction: compaction.revision, ...own }, body },
    );
  };

  if (control && !isCheck(compaction)) {
    const { outcome, detail } = judgeControl(control, answer);
    if (control === 'negative' && (outcome === 'pass' || outcome === 'not-applicable'))
      await shareNegative(transaction, compaction, asked, { outcome, detail, requestId: answer.requestId });
    return void record(outcome, { detail });
  }
  const read = answerText(answer);
  if ('error' in read) return void record('error', { detail: read.error });
  // An answer that comes after the end is on the record, and changes nothing.
  const counts = isCheck(compaction) || !hasEnded(compaction);

  if (purpose === 'inventory') {
    const inventory = await readInventoryAnswer(
      transaction,
      compaction,
      meta,
      question as InventoryQuestion,
      read.text,
    );
    const revision = record(doubtsOutcome(request, inventory.doubts) ?? 'pass', { doubts: inventory.doubts });
    if (counts) await inventory.record(revision);
  } else if (purpose === 'cross-check') {
    const { owed } = question as CrossCheckQuestion;
    const given = await readCrossCheckAnswer(
      transaction,
      compaction,
      meta,
      question as CrossCheckQuestion,
      read.text,
    );
    const overtaken = await findOvertaken(transaction, given.treatments);
    const found = { ...given, treatments: overtaken.treatments };
    const { charges, missing, omitted } = weigh(found, owed, part);
    const outcome = charges.some(({ result }) => result === 'fail')
      ? 'fail'
      : (doubtsOutcome(request, found.doubts) ?? (charges.length > 0 ? 'undecided' : 'pass'));
    const verdictsOf = (items: { verdict: string }[]) =>
      items.length > 0 ? [...new Set(items.map(({ verdict }) => verdict))] : undefined;
    const omits = verdictsOf([...missing, ...omitted.map(() => ({ verdict: 'state' }))]);
    const revision = record(outcome, found, { against: verdictsOf(charges), omits });
    if (counts) overtaken.record(revision);
  } else {
    const comparisons = judgeAnswer(await contractOf(transaction, compaction), probe as Probe, read.text);
    const any = (result: Comparison['result']): boolean => comparisons.some((each) => each.result === result);
    record(any('mismatch') ? 'fail' : any('undecided') ? 'undecided' : 'pass', { comparisons });
  }
}

/** What cannot be believed is asked for once more, and then goes to a person. */
function doubtsOutcome({ askedAgain }: Request, doubts: Doubt[]): 'unfounded' | 'undecided' | undefined {
  if (doubts.length === 0) return undefined;
  return askedAgain || doubts.every(({ final }) => final) ? 'undecided' : 'unfounded';
}
