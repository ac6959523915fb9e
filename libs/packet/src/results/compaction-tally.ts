import { type TypedEnvelope, waives } from '@palimpsest/domain';
import type { AttemptResult, CompactionResult, FlagCode } from './results.js';

const newAttempt = (revision: number): AttemptResult => ({
  revision,
  answer: null,
  outcome: 'unanswered',
  fate: 'unused',
  repaired: false,
  verdicts: [],
});

/** Follows the events that name one compaction. */
export class CompactionTally {
  readonly #result: CompactionResult;
  #commit: { revision: number; signatures: number[]; sampled: boolean } | undefined;
  /** The revision of the last referral to a person, and of the last check after the fact. */
  #referral: number | undefined;
  #check = -1;
  readonly #reviews: { revision: number; outcome: string }[] = [];

  constructor({ type, revision, meta }: TypedEnvelope<'compaction.opened' | 'compaction.ungated'>) {
    this.#result = {
      revision,
      covers: meta.covers.count,
      ending: type === 'compaction.ungated' ? 'ungated' : 'open',
      cause: null,
      check: null,
      rolledBack: false,
      attempts: [],
    };
  }

  add(event: TypedEnvelope): void {
    const result = this.#result;
    const { revision } = event;
    // eslint-disable-next-line @typescript-eslint/switch-exhaustiveness-check -- Only these events matter.
    switch (event.type) {
      case 'compaction.requested':
        if (event.meta.kind === 'summary') result.attempts.push(newAttempt(revision));
        return;
      case 'compaction.supplied':
        result.attempts.push({ ...newAttempt(revision), answer: revision, outcome: 'candidate' });
        return;
      case 'compaction.attempted': {
        const attempt = result.attempts.find((each) => each.revision === event.meta.request);
        if (attempt) [attempt.answer, attempt.outcome] = [revision, event.outcome];
        return;
      }
      case 'compaction.committed': {
        const { signatures, sampled = false } = event.meta;
        this.#commit = { revision, signatures: [...signatures], sampled };
        result.ending = event.outcome;
        break;
      }
      case 'compaction.recovered':
        [result.ending, result.cause] = ['recovered', event.outcome];
        return;
      case 'check.concluded':
        [this.#check, result.check] = [revision, event.outcome];
        return;
      case 'check.referred':
        this.#referral = revision;
        return;
      case 'check.reviewed':
      case 'acceptance.reviewed':
        this.#reviews.push({ revision, outcome: event.outcome });
        return;
    }
    const { candidate } = (event as { meta: { candidate?: number } }).meta;
    const attempt = result.attempts.find(({ answer }) => answer === candidate);
    if (attempt) judge(attempt, event);
  }

  /** Marks it as rolled back if its summary became the branch at or after `replacement`. */
  rollBack(replacement: number): void {
    const { ending, revision } = this.#result;
    const began = ending === 'ungated' ? revision : this.#commit?.revision;
    if (began !== undefined && began >= replacement) this.#result.rolledBack = true;
  }

  /** `withdrawn` has the revisions of the conversation's withdrawn signatures. */
  finish(withdrawn: ReadonlySet<number>): CompactionResult {
    for (const verdict of this.#result.attempts.flatMap(({ verdicts }) => verdicts))
      if (withdrawn.has(verdict.adjudication?.revision ?? -1)) verdict.adjudication = null;
    return this.#result;
  }

  /** Yields what is open or in doubt about it, each with the revision that shows it. */
  *doubts(withdrawn: ReadonlySet<number>): Generator<[FlagCode, number]> {
    const { ending, revision, check } = this.#result;
    const [commit, referral] = [this.#commit, this.#referral];
    const reviews = this.#reviews.filter((review) => !withdrawn.has(review.revision));
    if (ending === 'open' || ending === 'ungated' || ending === 'shadow') yield [ending, revision];
    if (commit?.signatures.some((signed) => withdrawn.has(signed))) yield ['undermined', commit.revision];
    if (commit?.sampled && reviews.length === 0) yield ['unreviewed', commit.revision];
    if (check === 'failed') yield ['check-failed', this.#check];
    if (referral !== undefined && reviews.every((review) => review.revision < referral))
      yield ['awaits-review', referral];
    for (const review of reviews)
      if (review.outcome === 'issues-found') yield ['issues-found', review.revision];
  }
}

function judge(attempt: AttemptResult, event: TypedEnvelope): void {
  const { revision } = event;
  if (event.type === 'compaction.judged') {
    const { kind, by, deviations } = event.meta;
    attempt.verdicts.push({ revision, kind, by, outcome: event.outcome, deviations, adjudication: null });
  } else if (event.type === 'compaction.adjudicated') {
    const verdict = attempt.verdicts.find((each) => each.revision === event.meta.verdict);
    if (verdict) verdict.adjudication = { revision, waived: waives(event.meta.judgements) };
  } else if (event.type === 'compaction.repaired') attempt.repaired = true;
  else if (event.type === 'compaction.quarantined') attempt.fate = 'quarantined';
  else if (event.type === 'compaction.decided' && event.outcome === 'rejected') attempt.fate = 'rejected';
  else if (event.type === 'compaction.committed')
    [attempt.fate, attempt.repaired] = ['committed', event.meta.repair !== undefined];
}
