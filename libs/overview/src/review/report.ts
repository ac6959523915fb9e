import { EVERY_SCOPE, whoseSignature } from '@palimpsest/domain';
import { recordReading } from '@palimpsest/identity';
import {
  type Block,
  fields,
  heading,
  ledgerMarks,
  paragraph,
  quiet,
  type Report,
  reportPdf,
  sentence,
  signingTime,
  strong,
  table,
  utc,
} from '@palimpsest/reporting';
import { type Caller, type DossierSignature, Records, type Workspace } from '@palimpsest/runtime';
import type { Figures } from '../model.js';
import { plotsOf } from '../plots.js';
import {
  changeText,
  daysText,
  dayText,
  FIGURE_WORDS,
  GROUP_COLUMNS,
  itemText,
  netSaving,
  passesText,
  resultsText,
  shiftText,
  totalCost,
  unitOf,
  valueIn,
} from '../words.js';
import { type PeriodicReview, REVIEW_MEANING, type ReviewedFigures } from './model.js';
import { readReview } from './periodic-review.js';
import { pictureOf } from './pictures.js';

/** Returns a signed periodic review as a PDF, and records the reading. */
export async function exportReview(
  workspace: Workspace,
  caller: Caller,
  id: string,
): Promise<AsyncIterable<Buffer>> {
  const { ledger, clock } = workspace;
  const review = await readReview(workspace, caller, id);
  const { scope, signature } = review;
  const records = Records.of(ledger);
  const { software } = (await records.event(signature.stream, signature.revision)).envelope;
  await recordReading(workspace, caller, { scope, stream: signature.stream }, 'periodic-review-pdf');
  const date = clock();
  const exported = `${utc(date.toISOString())}, by ${await records.name(caller.actor)}`;
  const report: Report = {
    title: 'Periodic review',
    date,
    software,
    marks: [...ledgerMarks(ledger), ...(signature.withdrawal ? ['SIGNATURE WITHDRAWN'] : [])],
    footer: `Palimpsest periodic review · ${id} · ${daysText(review)}`,
    // eslint-disable-next-line @typescript-eslint/require-await -- A report's blocks are read as a stream.
    async *blocks() {
      yield* [...cover(review, exported, ledger.verifierKey), ...figureBlocks(review)];
    },
  };
  return reportPdf(report);
}

const signatureFields = (signature: DossierSignature, meaning: string): Block =>
  fields({
    'Signed by': `${signature.name}, as ${sentence(signature.role).toLowerCase()}`,
    Meaning: meaning,
    'Date and time': signingTime(signature),
    'Whose word it is': whoseSignature(signature),
    'In the ledger': `Position ${signature.position}, bound to digest ${signature.digest}`,
  });

function cover(review: PeriodicReview, exported: string, key: string): Block[] {
  const { scope, conclusion, signature, since, overview } = review;
  const { figures, changes } = overview;
  const { withdrawal, reason = '' } = signature;
  const shifts = changes
    .filter(({ shift }) => shift)
    .map((change) => `${shiftText(change)}: ${changeText(change)}.`);
  return [
    { kind: 'title', text: 'Periodic review' },
    fields({
      Scope: scope === EVERY_SCOPE ? 'Every scope' : scope,
      Period: `${daysText(review)}, in UTC`,
      Conclusion: conclusion === 'no-issues' ? strong('No issues', 'good') : strong('Issues found', 'bad'),
      'First-attempt passes': passesText(figures),
      Shifts: shifts.join('\n') || 'None shown',
      Cost: `${figures.uncostedCalls > 0 ? 'At least ' : ''}${valueIn('usd', totalCost(figures))}, at the list prices of ${overview.pricesAsOf}`,
      'Net saving': `${valueIn('usd', netSaving(figures))}, an estimate`,
      Exported: exported,
      "Ledger's key": key,
    }),
    heading(2, 'Statement'),
    { kind: 'quote', text: reason },
    signatureFields(signature, `Review. ${REVIEW_MEANING}`),
    ...(withdrawal
      ? [
          heading(2, 'This signature was withdrawn'),
          { kind: 'quote', text: withdrawal.reason ?? '' } as const,
          signatureFields(withdrawal, 'Withdrawal'),
        ]
      : []),
    heading(2, 'Since it was signed'),
    paragraph(
      since.length === 0
        ? "The period's totals are still as they were signed."
        : `These pages show the figures as they were signed. A late record, an erasure or new prices have since moved these totals. ${since.join('. ')}.`,
    ),
    paragraph(
      quiet(
        'This is a readable copy. The figures and the signature are events in the ledger, which "palimpsest verify" checks.',
      ),
    ),
  ];
}

function figureBlocks({ overview, breakdowns }: ReviewedFigures): Block[] {
  const { figures, periods, changes, lost, step } = overview;
  const names = Object.keys(FIGURE_WORDS) as (keyof Figures)[];
  return [
    heading(1, `Over time, by ${step}`),
    ...plotsOf(overview).flatMap((plot): Block[] => [
      heading(3, plot.title),
      { kind: 'picture', picture: pictureOf(plot, periods) },
    ]),
    heading(2, 'Changes of model or contract'),
    ...table(
      { Change: 40, 'First attempts before': 22, After: 22, Finding: 16 },
      changes.map((change) => [
        `${dayText(change.day)}: ${changeText(change)}`,
        resultsText(change.before),
        resultsText(change.after),
        change.shift
          ? strong(shiftText(change), change.shift === 'worse' ? 'bad' : 'good')
          : shiftText(change),
      ]),
      'No app changed its model or contract.',
    ),
    heading(2, 'What was lost most'),
    ...table(
      { What: 70, Compactions: 30 },
      lost.map(({ item, count }) => [itemText(item), valueIn('count', count)]),
      'Nothing was found to be lost.',
    ),
    ...[overview, ...breakdowns].flatMap(({ by, groups }) => breakdown(`By ${by}`, groups)),
    ...breakdown(
      `By ${step}`,
      periods.map((period) => ({ name: daysText(period), figures: period.figures })),
    ),
    heading(2, 'Totals, and what each counts'),
    ...table(
      { Figure: 24, Total: 12, Meaning: 64 },
      names.map((name) => [
        FIGURE_WORDS[name][0],
        valueIn(unitOf(name), figures[name]),
        FIGURE_WORDS[name][1],
      ]),
    ),
  ];
}

const DOLLARS = ['turnsUsd', 'summariesUsd', 'checksUsd', 'savedUsd'] as const;

function breakdown(title: string, rows: { name: string; figures: Figures }[]): Block[] {
  const counts = Object.entries(GROUP_COLUMNS);
  const sharing = (headings: string[], share: number) =>
    Object.fromEntries(headings.map((name) => [name, share / headings.length]));
  return [
    heading(2, title),
    ...table(
      { Of: 19, 'First-attempt passes': 11, ...sharing(Object.keys(GROUP_COLUMNS), 70) },
      rows.map(({ name, figures }) => [
        name,
        passesText(figures),
        ...counts.map(([, figure]) => valueIn('count', figures[figure])),
      ]),
      'Nothing was recorded in this period.',
    ),
    ...table(
      { 'Cost of': 30, ...sharing([...DOLLARS.map((name) => FIGURE_WORDS[name][0]), 'Net saving'], 70) },
      rows.map(({ name, figures }) => [
        name,
        ...[...DOLLARS.map((figure) => figures[figure]), netSaving(figures)].map((usd) =>
          valueIn('usd', usd),
        ),
      ]),
    ),
  ];
}
