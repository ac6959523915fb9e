// How the figures read, in the console, the API's reference, the metrics and the periodic review.
import {
  type Change,
  type Days,
  type Figures,
  type FirstAttempts,
  firstAttempts,
  type Setup,
} from './model.js';

export const FIGURE_WORDS: Record<keyof Figures, [name: string, meaning: string]> = {
  firstPassed: ['Passed', 'First candidates that passed all three verdicts as they were written.'],
  firstRepaired: [
    'Passed with pins',
    'First candidates that passed once what they left out was pinned back.',
  ],
  firstUndecided: ['Undecided', 'First candidates that the checks neither passed nor failed.'],
  firstFailed: ['Failed', 'First candidates that failed a verdict.'],
  committed: ['Committed', 'Gated compactions whose summary became the branch.'],
  recovered: ['Ended with no summary', 'Gated compactions that ended with the last valid branch standing.'],
  repairs: ['Repaired', 'Repairs of a candidate with pins, at any attempt.'],
  quarantined: ['Rejected by the gate', 'Candidates that were quarantined for a failed verdict.'],
  rejected: ['Rejected by a reviewer', 'Signed rejections of a candidate.'],
  approved: ['Approved', 'Signed approvals of a candidate.'],
  adjudicated: ['Adjudicated', "Signed adjudications of a verdict's deviations."],
  overrides: ['Overrides', 'Adjudications that set a failed verdict aside.'],
  lost: ['Losses', 'Kinds of thing that a summary left out or changed, each counted once for a compaction.'],
  ungated: ['Ungated compactions', 'Compactions that did not pass through the gate.'],
  ungatedFailed: [
    'Failed ungated summaries',
    'Failures of an ungated summary that were put before a person.',
  ],
  deviations: ['Requests off the branch', 'Requests to Claude that differed from the accepted branch.'],
  gaps: ['Gaps', 'Requests with no answer on record, refused records, and damaged lines of imports.'],
  calls: ['Calls', 'Calls to Claude that were, or may have been, billed.'],
  uncostedCalls: [
    'Calls with no cost',
    'Calls with no usage on record, or no price. The cost leaves them out.',
  ],
  turnsUsd: ['Turns', 'The cost of ordinary turns, in US dollars at list prices.'],
  summariesUsd: ['Summaries', 'The cost of summaries and failed attempts, in US dollars at list prices.'],
  checksUsd: ['Checks', "The cost of the gate's checks, in US dollars at list prices."],
  savedUsd: ['Saved on turns', 'An estimate of what later turns saved by a shorter context, in US dollars.'],
  waiting: ['Waiting', 'Items in the review queue at the end of the period.'],
  waitedSeconds: ['Mean wait', 'The mean time that those items had waited, in seconds.'],
};

/** The counts that a table of groups shows, by their headings. */
export const GROUP_COLUMNS = {
  Repaired: 'repairs',
  'Gate rejected': 'quarantined',
  'Reviewer rejected': 'rejected',
  Overrides: 'overrides',
  Ungated: 'ungated',
  Gaps: 'gaps',
  Waiting: 'waiting',
} as const;

export type Unit = 'count' | 'usd' | 'seconds';

export const unitOf = (figure: string): Unit =>
  figure.endsWith('Usd') ? 'usd' : figure.endsWith('Seconds') ? 'seconds' : 'count';

const SPANS = [
  ['d', 86_400],
  ['h', 3600],
  ['min', 60],
] as const;

export function valueIn(unit: Unit, value: number): string {
  if (unit === 'count') return value.toLocaleString('en-GB');
  if (unit === 'usd') {
    const digits = value !== 0 && Math.abs(value) < 0.01 ? 4 : 2;
    const text = Math.abs(value).toLocaleString('en-GB', {
      minimumFractionDigits: digits,
      maximumFractionDigits: digits,
    });
    return `${value < 0 ? '−' : ''}$${text}`;
  }
  const [name, seconds] = SPANS.find(([, length]) => value >= length) ?? ['s', 1];
  return `${Number((value / seconds).toFixed(1))} ${name}`;
}

/** One miss never rounds to 100%, nor one hit to 0%. */
function shareText(hits: number, of: number): string {
  if (of === 0) return 'None judged';
  const percent = Math.min(Math.max(Math.round((100 * hits) / of), hits > 0 ? 1 : 0), hits < of ? 99 : 100);
  return `${valueIn('count', hits)} of ${valueIn('count', of)} (${percent}%)`;
}

export const passesText = (results: FirstAttempts): string =>
  shareText(results.firstPassed, firstAttempts(results));

export const totalCost = ({ turnsUsd, summariesUsd, checksUsd }: Figures): number =>
  turnsUsd + summariesUsd + checksUsd;

/** What later turns saved, less what the summaries and their checks cost. */
export const netSaving = ({ savedUsd, summariesUsd, checksUsd }: Figures): number =>
  savedUsd - summariesUsd - checksUsd;

/** Writes a field's name, such as `receivedDate`, in words. */
export const itemText = (item: string): string =>
  item
    .replace(/(?<=[a-z])[A-Z](?=[a-z])/g, (letter) => ` ${letter.toLowerCase()}`)
    .replace(/^./, (first) => first.toUpperCase());

const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];

export const shortDay = (day: string): string =>
  `${Number(day.slice(8))} ${MONTHS[Number(day.slice(5, 7)) - 1]}`;
export const dayText = (day: string): string => `${shortDay(day)} ${day.slice(0, 4)}`;
export const daysText = ({ from, to }: Days): string =>
  from === to ? dayText(to) : `${dayText(from)} to ${dayText(to)}`;

const contractText = ({ contract, version }: Setup): string =>
  version === null ? 'no contract' : `${contract.name} version ${version}`;

export function changeText({ app, before, after }: Change): string {
  const [model, next] = [before.model.name, after.model.name];
  const target =
    before.contract.key === after.contract.key ? `version ${after.version}` : contractText(after);
  const moves = [
    model !== next && `from ${model} to ${next}`,
    contractText(before) !== contractText(after) && `from ${contractText(before)} to ${target}`,
  ].filter(Boolean);
  return `${app.name} went ${moves.join(', and ')}`;
}

export const shiftText = ({ shift }: Change): string => (shift ? `Shift for the ${shift}` : 'No shift shown');

export const resultsText = (setup: Setup): string =>
  `${passesText(setup)} passed, ${valueIn('count', setup.firstFailed)} failed`;
