// The parts of the report that show what a model read in a conversation and its summary, and the pins of a repair.

import { describeOrigin, DIFFERENCE_WORDS, type Quotation, type Treatment } from '@palimpsest/checks';
import type { Attempt, Dossier, Reading } from '@palimpsest/runtime';
import type { Block, Span, Text } from './document.js';
import { ABSENT, paragraph, quiet, result, runOn, stacked, strong, table } from './words.js';

const TREATMENTS: Record<Treatment['status'], Span> = {
  kept: quiet('(cross-check: kept)'),
  changed: strong('The cross-check found it changed.', 'bad'),
  missing: strong('The cross-check found it left out.', 'doubt'),
  overtaken: strong('The conversation had moved past it, so it was owed no longer.', 'doubt'),
  doubted: strong('The cross-check doubts the record.', 'doubt'),
};

export const quotationText = ({ origin, tool, revision, text }: Quotation): (string | Span)[] => [
  quiet(`From ${describeOrigin(origin, tool)}, revision ${revision}: `),
  `“${text}”`,
];

export const summaryWords = (passage: string): (string | Span)[] => [quiet('The summary: '), `“${passage}”`];

export function treatmentText({ status, where, why, quotation }: Treatment): Text {
  const found =
    where === 'kept-turns' && status === 'kept'
      ? quiet('The cross-check found it in the kept turns.')
      : TREATMENTS[status];
  return runOn([found, why ? ` ${why}` : ''], quotation && quotationText(quotation));
}

/** An answer's outcome is `pass` even where it lists omissions, so the report says only that it could be believed. */
function readingText({ outcome, replaced, askedAgain, part, model, detail, doubts }: Reading): Text {
  const notes = [
    part && `part ${part.index + 1} of ${part.of}`,
    model && `sent to ${model}`,
    askedAgain && 'asked again',
    replaced && 'since replaced',
  ].filter(Boolean);
  const found =
    outcome === 'pass'
      ? 'Answered, and every quotation was found'
      : outcome === 'fail'
        ? strong('It found a false statement', 'bad')
        : result(outcome);
  return stacked(
    [found, notes.length > 0 ? ` (${notes.join(', ')}). ` : '. ', quiet(detail ?? '')],
    ...doubts.map((doubt): Span => ({ text: doubt.detail, tone: 'doubt' })),
  );
}

export function inventoryText({ checksMeaning, inventory, kind }: Dossier): Text | undefined {
  if (kind === 'ungated' && !checksMeaning) return undefined;
  if (!checksMeaning) return 'None: the rules of that time asked for no inventory or cross-check.';
  if (inventory.length === 0) return 'None was asked for: nothing was new since the last one.';
  return stacked(...inventory.map(readingText));
}

export const crossCheckText = ({ crossChecks }: Attempt): Text =>
  crossChecks.length > 0 ? stacked(...crossChecks.map(readingText)) : 'Not cross-checked.';

export const differenceTable = ({ differences }: Attempt): Block[] =>
  table(
    { 'Cross-check found': 20, Why: 28, Passages: 52 },
    differences.map(({ kind, why, passage, quotation, pinned }) => [
      stacked(strong(DIFFERENCE_WORDS[kind], pinned ? 'doubt' : 'bad'), pinned && result('pinned')),
      why ?? '',
      stacked(passage && summaryWords(passage), quotation && quotationText(quotation)),
    ]),
  );

export function pinBlocks({ repaired, pins }: Attempt): Block[] {
  if (!repaired) return [];
  return [
    paragraph(
      strong('This summary was repaired. ', 'doubt'),
      'It left out the items below, and the ledger put them back beside it as pins. Its state and continuation verdicts hold only with them.',
    ),
    ...table(
      { 'Left out, and pinned': 42, 'The words that were put back': 58 },
      pins.map(({ about, statement, quotation }) =>
        statement === undefined
          ? [`Revision ${about}`, ABSENT]
          : [statement, quotation ? quotationText(quotation) : quiet(`As on record at revision ${about}.`)],
      ),
    ),
  ];
}
