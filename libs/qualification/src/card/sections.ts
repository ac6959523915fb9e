import { SIDES, whoseSignature } from '@palimpsest/domain';
import type { SignatureView } from '@palimpsest/identity';
import { CATEGORY_LABELS, type PairedCost } from '@palimpsest/reporting';
import type { Adjudication } from '../score/record.js';
import { MEASURE_NAMES, MEASURES } from '../suite/suite.js';
import { type ReportCard, isUnmet, type Miss, type Split, SPLITS } from './card.js';
import { fraction, showProportion } from './proportion.js';

// The card's words and tables, which the terminal and the page each lay out in their own way.

export interface Table {
  header: string[];
  rows: string[][];
}

const words = (code: string): string => code.replaceAll('-', ' ');
export const dollars = (usd: string | null): string =>
  usd === null ? 'unpriced' : `$${usd}`.replace('$-', '-$');
const shown = (value: Miss['expected']): string => (value === null ? 'unknown' : [value].flat().join(', '));

export function cardHeadline({ outcome, criteria, trials, release }: ReportCard): string {
  if (outcome === 'incomplete') return `Incomplete: ${trials.ended} of ${trials.planned} trials have ended`;
  const unmet = criteria.filter(isUnmet).length;
  const met =
    outcome === 'passed'
      ? 'Every release criterion is met'
      : `${unmet} of ${criteria.length} release criteria are not met`;
  return `${met}. ${release.decision?.outcome === 'released' ? 'Released' : 'Not released'}.`;
}

export function about({
  run,
  plannedAt,
  provenance,
  trials,
  earlierRuns,
  configuration,
}: ReportCard): [string, string][] {
  const { model, platform, endpoint, tools, builder, cache, contract } = configuration;
  const earlier = earlierRuns.map(({ run: id, outcome }) => `${id} ${outcome}`).join(', ');
  return [
    ['Run', `${run}, planned ${plannedAt.slice(0, 16).replace('T', ' ')} UTC`],
    ['Model', `${model}${platform ? ` on ${platform}` : ''}, at ${endpoint}`],
    [
      'Contract',
      `${contract.id}, version ${contract.version}, ${contract.inForce ? 'in force' : 'not in force'}`,
    ],
    ['Tools', tools.join(', ') || 'none'],
    ['Requests', `builder ${builder}, cache ${cache}`],
    ['Cases', provenance],
    [
      'Trials',
      `${trials.ended} of ${trials.planned}${trials.carried ? `, ${trials.carried} of them carried over from an earlier run` : ''}`,
    ],
    ['Earlier runs', earlier || 'none of this configuration and contract version'],
  ];
}

export const criteriaTable = ({ criteria }: ReportCard): Table => ({
  header: ['Criterion', 'Required', 'Found', 'Result'],
  rows: criteria.map(({ title, required, found, outcome }) => [title, required, found, words(outcome)]),
});

export const measuresTable = ({ measures }: ReportCard): Table => ({
  header: ['Measure', 'Uncompacted', 'Compacted'],
  rows: MEASURE_NAMES.map((name) => [
    MEASURES[name],
    showProportion(measures[name].uncompacted),
    showProportion(measures[name].compacted),
  ]),
});

export const rowsTable = ({ rows }: ReportCard): Table => ({
  header: ['Row', 'Uncompacted', 'Compacted', 'Applicable', 'Excluded', 'Adjudicated'],
  rows: rows.map(({ title, uncompacted, compacted, applicable, excluded, adjudicated, notApplicable }) => [
    title,
    ...[uncompacted, compacted].map((value) => (notApplicable ? 'not applicable' : showProportion(value))),
    ...[applicable, excluded, adjudicated].map(String),
  ]),
});

export const familiesTable = ({ families }: ReportCard): Table => ({
  header: ['Family', 'Probes', 'Failures'],
  rows: families.map(({ family, probes, failures }) => [
    words(family),
    String(probes),
    probes ? String(failures) : 'not run',
  ]),
});

export const splitsTable = ({ splits }: ReportCard): Table => ({
  header: ['Uncompacted → compacted', 'Recall', 'Citations', 'Decisions', 'Actions', 'Additions'],
  rows: (Object.keys(SPLITS) as Split[]).flatMap((split) =>
    splits[split].map(({ value, measures }) => [
      `${SPLITS[split]}: ${value}`,
      ...MEASURE_NAMES.map((name) => {
        const { uncompacted, compacted } = measures[name];
        return uncompacted.denominator === 0
          ? 'not run'
          : `${fraction(uncompacted)}\u00a0→\u00a0${fraction(compacted)}`;
      }),
    ]),
  ),
});

export const checksTable = ({ checks }: ReportCard): Table => ({
  header: ['Drill or control', 'Found', 'Result'],
  rows: checks.map(({ name, detail, outcome }) => [words(name), detail, words(outcome)]),
});

export function gateLines({ gate }: ReportCard): string[] {
  return [
    `The gate ran in shadow mode: each first candidate was used whatever its verdicts, with no second attempt and no pins. So the compacted figures are those of summaries that nothing mended. Candidates that failed a verdict: ${showProportion(gate.refused)}.`,
    ...(gate.repairable?.denominator
      ? [
          `Of those, ${fraction(gate.repairable)} only left something out. An enforcing gate would have repaired them, if the app delivers pins and the pins fit, and probed them again. This run does not show how a repaired branch does.`,
        ]
      : []),
    ...(gate.unnoticed.denominator > 0
      ? [
          `It failed no verdict in ${fraction(gate.unnoticed)} of the trials in which compaction lost an answer.`,
        ]
      : []),
  ];
}

export interface MissGroup {
  title: string;
  facts: [string, string][];
}

/** Groups the misses that differ only in their trial, so that each is reported once. */
export function grouped(
  misses: { id: string; title: string; facts: [string, string | undefined][] }[],
): MissGroup[] {
  const groups = new Map<string, MissGroup & { ids: string[] }>();
  for (const { id, title, facts } of misses) {
    const key = JSON.stringify([title, facts]);
    const given = facts.filter((fact): fact is [string, string] => fact[1] !== undefined);
    if (!groups.get(key)?.ids.push(id)) groups.set(key, { title, facts: given, ids: [id] });
  }
  return [...groups.values()].map(({ title, facts, ids }) => ({
    title,
    facts: [...facts, ['Probes', ids.join(' ')]],
  }));
}

export const judgedBy = (adjudication?: Adjudication): string | undefined =>
  adjudication && `${words(adjudication.judgement)}, by ${adjudication.by}: ${adjudication.reason}`;

/** A miss of both branches is told once only if they gave the same answer with the same result. */
function branchesOf({ missedIn, compacted, uncompacted }: Miss): Miss['missedIn'][] {
  const isAlike = compacted.actual === uncompacted.actual && compacted.result === uncompacted.result;
  return missedIn === 'both' && !isAlike ? [...SIDES] : [missedIn];
}

export const missGroups = ({ misses, rows }: ReportCard): MissGroup[] =>
  grouped(
    misses.flatMap((miss) =>
      branchesOf(miss).map((side) => {
        const { id, result, actual, detail, failureClass, adjudication } =
          miss[side === 'both' ? 'compacted' : side];
        return {
          id,
          title: `${rows.find(({ row }) => row === miss.row)?.title}: ${miss.question}`,
          facts: [
            ['Expected', shown(miss.expected)],
            ['Source', miss.source],
            ['Actual', actual ?? 'nothing, or unknown'],
            ['Detail', detail?.startsWith('Expected') ? undefined : detail],
            ['Result', `${result} in ${side === 'both' ? 'both branches' : `the ${side} branch`}`],
            [
              'Class',
              result === 'fail' ? (failureClass ?? 'not determined: the label has no cues') : undefined,
            ],
            ['Family', miss.families.map(words).join(', ')],
            ['Judged', judgedBy(adjudication)],
          ],
        };
      }),
    ),
  );

export function costTable({ uncompacted, compacted }: PairedCost): Table {
  const categories = Object.keys(CATEGORY_LABELS) as (keyof typeof CATEGORY_LABELS)[];
  return {
    header: ['Cost', 'Uncompacted', 'Compacted'],
    rows: [
      ...categories.map((name) => [
        CATEGORY_LABELS[name],
        ...[uncompacted, compacted].map(({ byCategory }) => dollars(byCategory[name].usdExact)),
      ]),
      ['Total', dollars(uncompacted.usdExact), dollars(compacted.usdExact)],
    ],
  };
}

export const pairsTable = ({ pairs }: PairedCost): Table => ({
  header: ['Trial', 'Turns', 'Saving', 'Paid for itself'],
  rows: pairs.map(({ name, turns, savingUsd, paidAtTurn, estimatedTurn }) => {
    const later = estimatedTurn ? `not yet; estimate: turn ${estimatedTurn}` : 'not yet';
    return [
      name,
      String(turns),
      savingUsd === null ? 'unknown' : dollars(savingUsd),
      paidAtTurn ? `at turn ${paidAtTurn}` : savingUsd === null ? 'unknown' : later,
    ];
  }),
});

export function costLines({
  savingUsd,
  pairs,
  inputOnlyEstimate,
  pricesAsOf,
  ...sides
}: PairedCost): string[] {
  const paid = pairs.flatMap(({ paidAtTurn }) => paidAtTurn ?? []);
  const [first, last] = [Math.min(...paid), Math.max(...paid)];
  const when = paid.length === 0 ? '' : `, at turn ${first === last ? first : `${first} to ${last}`}`;
  const result = savingUsd?.startsWith('-') ? `cost $${savingUsd.slice(1)} more` : `saved $${savingUsd}`;
  const caveats = [sides.uncompacted, sides.compacted].flatMap(({ unpriced, notes }) => [
    ...unpriced.map(({ model, reason }) => `${model} is unpriced: ${reason}.`),
    ...notes,
  ]);
  return [
    savingUsd === null
      ? 'The saving cannot be given: it needs whole pairs, with the usage and price of every call.'
      : `Compaction ${result} over these turns. It paid for itself in ${paid.length} of ${pairs.length} trials${when}.`,
    `Estimate, by input price alone: ${inputOnlyEstimate.tokensSaved} tokens saved, ${dollars(inputOnlyEstimate.usd)}. That leaves out the cache, the summaries and the gate.`,
    "The turns are the suite's tasks, rehydration included. Scripted history is never billed, and trials with the same history may share a cache.",
    `Prices as of ${pricesAsOf}.`,
    ...new Set(caveats),
  ];
}

const signedBy = ({
  name,
  signer,
  role,
  meaning,
  signedAt = '',
  zone = 'UTC',
  revision,
  ...how
}: SignatureView): string =>
  `${name ?? signer}, ${words(role)}, ${signedAt.slice(0, 19).replace('T', ' ')} UTC (signed in ${zone}). Meaning: ${meaning}. Revision ${revision}. ${whoseSignature(how)}.`;

export function releaseLines({
  release: { approval, decision, obstacles, digest },
}: ReportCard): [string, string][] {
  const lines: [string, string | undefined][] = [
    ['Thresholds', approval ? `Approved beforehand by ${signedBy(approval)}` : 'Not approved.'],
    [
      'Decision',
      decision
        ? `${decision.outcome === 'released' ? 'Released' : 'Refused'} by ${signedBy(decision)}`
        : 'None is signed.',
    ],
    ['Reason', decision?.reason],
    ...obstacles.map((obstacle): [string, string] => ['In the way', obstacle]),
    ['Digest', digest],
  ];
  return lines.filter((line): line is [string, string] => line[1] !== undefined);
}

export const INTERVALS =
  'Brackets give 95% Wilson intervals. They treat probes as independent, which those of one case are not, so the true uncertainty is wider.';
