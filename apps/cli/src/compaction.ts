import { whoseSignature } from '@palimpsest/domain';
import type { Pin, Quotation } from '@palimpsest/checks';
import type { CompactionView } from '@palimpsest/gate';
import type { Deviation } from '@palimpsest/runtime';
import type { Command } from 'commander';
import { globalOptions } from './options.js';
import { print, printJson, utc } from './output.js';

export function printCompaction(command: Command, view: CompactionView): void {
  if (globalOptions(command).json) return printJson(view);
  const { id, state, mode, covers, attempts, candidate, review, next } = view;
  const repaired = candidate?.repaired ? ', as repaired' : '';
  print(`${id}: ${state}${repaired}${mode === 'shadow' ? ' (shadow mode: nothing is validated)' : ''}`);
  print(
    `It covers ${covers} messages of ${view.conversation}. Attempt ${attempts.made} of ${attempts.allowed}.`,
  );
  if (candidate) {
    print(
      '',
      candidate.quarantined ? 'Summary (quarantined):' : 'Summary:',
      candidate.summary.replace(/^/gm, '  '),
      '',
    );
    printPins(candidate.pins);
    for (const [kind, { outcome, by }] of Object.entries(candidate.standing)) {
      print(
        `${kind}: ${outcome}${by && by !== 'server' ? `, by ${by}` : ''}${kind === 'transport' ? '' : repaired}`,
      );
      const deviations = candidate.verdicts
        .filter((verdict) => verdict.kind === kind)
        .flatMap((verdict) => verdict.deviations);
      for (const [index, deviation] of deviations.entries())
        printDeviation(deviation, index + 1, view.conversation);
    }
    for (const { severity, value, detail } of candidate.findings)
      if (severity !== 'fail') print(`Screen, ${severity}: ${value}. ${detail}`);
    for (const { meaning, name, role, signedAt = '', zone, revision, ...how } of candidate.signatures) {
      print(`Signed (${meaning}) by ${name} as ${role}, ${utc(signedAt)}, in ${zone}; revision ${revision}.`);
      print(`  ${whoseSignature(how)}.`);
    }
  }
  if (next.kind === 'wait') print('', next.reason);
  if (next.kind === 'commit') print('', 'The app may now commit it.');
  if (next.kind === 'done' && next.outcome === 'recovered') print('', next.detail);
  if (review) print(`Digest: ${review.digest}`, `Seen: ${view.revision}`);
}

const quoted = ({ revision, text }: Quotation): string =>
  `The conversation, at revision ${revision}: ${JSON.stringify(text)}`;

function printPins(pins: Pin[]): void {
  if (pins.length === 0) return;
  print('Repaired. The summary left these out, and the ledger pins them beside it:');
  for (const { statement, quotation } of pins)
    print(`  - ${JSON.stringify(statement)}`, ...(quotation ? [`    ${quoted(quotation)}`] : []));
  print('');
}

function printDeviation(deviation: Deviation, number: number, conversation: string): void {
  const { from, result, detail, expected, actual, waivable, summaryPassage, quotation } = deviation;
  const lines = [
    from === 'probe' && `Expected ${JSON.stringify(expected)}; the model answered ${JSON.stringify(actual)}.`,
    summaryPassage && `The summary: ${JSON.stringify(summaryPassage)}`,
    quotation && quoted(quotation),
    from === 'conflict' &&
      `To settle it, see \`facts list ${conversation}\`, then \`facts correct\` or \`facts dismiss\`.`,
  ];
  print(
    `  ${number}. [${result}${waivable ? '' : ', cannot be waived'}] ${detail}`,
    ...lines.flatMap((line) => (line ? `     ${line}` : [])),
  );
}
