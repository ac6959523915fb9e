// The parts of the report that show an attempt's three verdicts.

import { counted, spaced, type VerdictKind } from '@palimpsest/domain';
import { excerpt, truncate } from '@palimpsest/review';
import type { Attempt, Check, DossierVerdict, FactRow, Passage } from '@palimpsest/runtime';
import type { Block, Span, Text } from './document.js';
import {
  crossCheckText,
  differenceTable,
  pinBlocks,
  quotationText,
  summaryWords,
  treatmentText,
} from './meaning-parts.js';
import type { Repeats } from './repeats.js';
import { FINDING_GROUPS } from './result-words.js';
import {
  ABSENT,
  labelled,
  quiet,
  result,
  runOn,
  sentence,
  stacked,
  standingText,
  strong,
  table,
  utc,
  valueText,
  verdictResult,
} from './words.js';

const SEVERITIES = {
  fail: strong('Fails it', 'bad'),
  suspect: strong('Suspect', 'doubt'),
  advice: quiet('Advice'),
};

/** A passage is given on one line, with this many characters on each side of what it is quoted for. */
const AROUND = 16;

const PASSAGE = 60;

const oneLine = (text: string): string => text.replace(/\s+/g, ' ');

function highlighted({ text, match, offset = 0 }: Omit<Passage, 'revision'>): (string | Span)[] {
  if (text === undefined) return [ABSENT];
  if (!match) return [truncate(oneLine(text), PASSAGE)];
  const [before, after] = [oneLine(text.slice(0, offset)), oneLine(text.slice(offset + match.length))];
  const lead =
    before.length > AROUND ? `…${before.slice(-AROUND).replace(/^\S* |^[\udc00-\udfff]/, '')}` : before;
  return [lead, strong(oneLine(match)), truncate(after, AROUND)];
}

export function passageText(passage: Passage): (string | Span)[] {
  const { revision, role = 'message', searched } = passage;
  const place = `${sentence(role)}, revision ${revision}${searched ? ', found by its value' : ''}: `;
  return [quiet(place), ...highlighted(passage)];
}

const noVerdict = ({ outcome }: Attempt): string =>
  outcome === 'ungated' ? 'None: it bypassed the gate.' : 'None: there was no candidate to judge.';

/** The report says once, among its terms, whose word the answers are. */
const detailText = (detail = ''): Span =>
  quiet(detail.replace(', from answers as the app reported them', ''));

/** Shows the standing result first, then each verdict that was given, including the machine's own. */
function verdictField({ standing, verdicts, repaired }: Attempt, kind: VerdictKind): Text | undefined {
  const withPins = repaired && kind !== 'transport';
  const given = verdicts.filter((verdict) => verdict.kind === kind);
  const line = ({ outcome, source, by, at, detail, replaced }: DossierVerdict) => [
    `${verdictResult(outcome, withPins && !replaced).text}, ${source === 'server' ? 'as computed' : `by ${by}`} at ${utc(at)}${replaced ? ' (since replaced)' : ''}. `,
    detailText(detail),
  ];
  const [only, ...others] = given;
  if (only && others.length === 0 && standing?.[kind].by === 'server')
    return [
      verdictResult(only.outcome, withPins),
      `, as computed at ${utc(only.at)}. `,
      detailText(only.detail),
    ];
  return standing && stacked(standingText(standing[kind], withPins), ...given.map(line));
}

function deviationTable(verdicts: DossierVerdict[]): Block[] {
  const rows = verdicts.flatMap(({ kind, deviations, deviationCount, adjudication, replaced }): Text[][] => {
    const verdict = sentence(kind) + (replaced ? ' (replaced)' : '');
    if (deviations.length < deviationCount)
      return [[verdict, [`${counted(deviationCount, 'deviation')}. `, ABSENT], '', adjudication?.text ?? '']];
    return deviations.map(
      ({
        detail,
        expected,
        actual,
        result: found,
        waivable,
        judgement,
        reason,
        from,
        summaryPassage,
        quotation,
      }) => [
        verdict,
        runOn(
          detail,
          expected !== undefined && from !== 'conflict' && [quiet('Expected: '), valueText(expected)],
          actual !== undefined && from !== 'conflict' && [quiet('Answered: '), actual ?? 'nothing'],
          summaryPassage && summaryWords(summaryPassage),
          quotation && quotationText(quotation),
        ),
        result(found),
        judgement
          ? stacked(strong(sentence(judgement)), reason, quiet(adjudication?.name ?? ''))
          : quiet(waivable ? 'Not adjudicated' : 'No one can waive it'),
      ],
    );
  });
  return table({ Verdict: 13, Deviation: 58, Machine: 11, Adjudication: 18 }, rows);
}

export function transportText(attempt: Attempt): Text {
  if (!attempt.standing) return noVerdict(attempt);
  const control = ({ kind, outcome, detail, replaced }: Check) => [
    `Thinking control, ${spaced(kind)}${replaced ? ' (replaced)' : ''}: `,
    result(outcome),
    quiet(detail ? ` ${detail}` : ''),
  ];
  const verdict = verdictField(attempt, 'transport');
  return attempt.controls.length > 0
    ? stacked(verdict, ...attempt.controls.map(control))
    : runOn(verdict, quiet('No thinking control was issued.'));
}

export const transportTables = ({ verdicts }: Attempt): Block[] =>
  deviationTable(verdicts.filter(({ kind }) => kind === 'transport'));

function summaryPassageText({
  summaryPassage,
  summaryMatch,
  pinned,
  value = null,
}: FactRow): (string | Span)[] {
  if (summaryPassage === null) return [strong('Absent.', pinned ? 'doubt' : 'bad')];
  if (summaryPassage === undefined) return [quiet('not looked for')];
  return highlighted(excerpt(summaryPassage, summaryMatch ?? value) ?? { text: summaryPassage });
}

export const factName = ({ label, field, group, subject }: FactRow, withSubject: boolean): string =>
  `${sentence(label ?? field ?? '')}${group ? ` (entry ${group})` : ''}${withSubject && subject ? `, ${subject}` : ''}`;

export const hasSeveralSubjects = (facts: readonly FactRow[]): boolean =>
  new Set(facts.map(({ subject }) => subject).filter(Boolean)).size > 1;

function factCells(fact: FactRow, withSubject: boolean): Text[] {
  const { value, superseded, source, passage, answer, judgement, quotation, dispute, checker } = fact;
  if (value === undefined)
    return [`Revision ${fact.revision}`, ABSENT, '', fact.pinned ? result('pinned') : ''];
  return [
    runOn(
      [strong(factName(fact, withSubject)), ':'],
      valueText(value),
      ...superseded.map((earlier) => [quiet('(was '), valueText(earlier), quiet(')')]),
      fact.exact && quiet('(must be exact)'),
      dispute && [strong('Disputed: ', 'doubt'), valueText(dispute.value)],
    ),
    runOn(
      source && quiet(`${source}.`),
      passage?.match === undefined && quotation
        ? quotationText(quotation)
        : passage
          ? passageText(passage)
          : quiet('No source message was named.'),
      dispute?.quotation && [strong('Against it. ', 'doubt'), ...quotationText(dispute.quotation)],
    ),
    runOn(
      fact.foundIn === 'kept-turns' && quiet('Only in the kept turns:'),
      summaryPassageText(fact),
      checker && fact.details.length === 0 && treatmentText(checker),
      ...fact.details.map((text): Span => ({
        text: `\n${text}`,
        tone: fact.result === 'mismatch' ? 'bad' : 'doubt',
      })),
    ),
    runOn(
      result(fact.result),
      fact.result !== 'match' && answer !== undefined && [quiet('Answered: '), answer ?? 'nothing'],
      judgement && `Judged ${spaced(judgement)}`,
    ),
  ];
}

/** Facts with these results are listed first, in the reverse of this order. */
const FIRST: FactRow['result'][] = ['advice', 'pinned', 'undecided', 'mismatch'];

export const byUrgency = (facts: readonly FactRow[]): FactRow[] =>
  facts.toSorted((a, b) => FIRST.indexOf(b.result) - FIRST.indexOf(a.result));

function screenText({ screen }: Attempt): string {
  if (!screen) return 'Not screened.';
  const { counts, findingCount } = screen;
  const absent =
    counts &&
    ` Of ${counted(counts.values, 'identifier-like value')} in the source, the summary lacks ${counts.absent}.`;
  return `${counted(findingCount, 'finding')}.${absent ?? ''} A screen is no pass.`;
}

/** Probes that were run again come first, in a table of their own. */
function probeTables({ probes }: Attempt, repeats: Repeats): Block[] {
  return [true, false].flatMap((replaced) => {
    const own = probes.filter((probe) => probe.replaced === replaced);
    const rows = own.flatMap(({ questions, outcome, revision, detail }): Text[][] =>
      questions.length === 0
        ? [[[`The probe at revision ${revision}. `, ABSENT], '', '', result(outcome)]]
        : questions.map(({ question, expected, actual, result: found }) => [
            question,
            valueText(expected),
            actual ?? quiet(detail ?? 'No answer'),
            result(found ?? outcome),
          ]),
    );
    const which = replaced ? 'Probes that were run again, and do not count' : 'Probes that count';
    const lead =
      own.length < probes.length
        ? `${which} (revision ${own.map(({ revision }) => revision).join(', ')}).`
        : '';
    const columns = {
      [replaced ? 'Question, run again later' : 'Probe question']: 60,
      Expected: 15,
      Answer: 15,
      Result: 10,
    };
    return repeats.table('questions', columns, rows, lead);
  });
}

export function stateText(attempt: Attempt): Text {
  if (!attempt.standing && attempt.outcome !== 'ungated') return noVerdict(attempt);
  return labelled({
    Verdicts: !attempt.standing && noVerdict(attempt),
    State: verdictField(attempt, 'state'),
    Continuation: verdictField(attempt, 'continuation'),
    Screen: screenText(attempt),
    'Cross-check': crossCheckText(attempt),
  });
}

const findingRows = ({ findings }: Attempt): Text[][] =>
  Object.entries(FINDING_GROUPS).flatMap(([key, kind]) =>
    findings[key as keyof typeof FINDING_GROUPS].map(
      ({ value, detail, severity, source, summaryPassage }) => [
        kind,
        stacked(detail, !detail.includes(value) && strong(value)),
        stacked(
          source && [quiet(`Revision ${source.revision}: `), source.passage],
          summaryPassage && [quiet('Summary: '), summaryPassage],
        ),
        SEVERITIES[severity],
      ],
    ),
  );

const actionRows = ({ actions }: Attempt): Text[][] =>
  actions.map(
    ({ revision, tool, description, state, pending, highStakes, authorization, checker, pinned }) => [
      runOn(strong(tool ?? `Revision ${revision}`), description, highStakes && quiet('(high-stakes)')),
      runOn(
        pending ? strong(`Pending (${state}).`, 'doubt') : `${sentence(state)}.`,
        checker && treatmentText(checker),
        pinned && result('pinned'),
      ),
      authorization,
    ],
  );

export function stateTables(attempt: Attempt, repeats: Repeats): Block[] {
  const withSubject = hasSeveralSubjects(attempt.facts);
  return [
    ...pinBlocks(attempt),
    ...repeats.table(
      'facts',
      { 'Fact, and its value': 25, Source: 36, 'In the summary': 26, Result: 13 },
      byUrgency(attempt.facts).map((fact) => factCells(fact, withSubject)),
    ),
    ...deviationTable(attempt.verdicts.filter(({ kind }) => kind !== 'transport')),
    ...differenceTable(attempt),
    ...table({ 'Screen found': 15, What: 33, Where: 42, Weight: 10 }, findingRows(attempt)),
    ...probeTables(attempt, repeats),
    ...repeats.table(
      'actions',
      { 'Action at the time': 32, State: 43, Authorization: 25 },
      actionRows(attempt),
    ),
  ];
}
