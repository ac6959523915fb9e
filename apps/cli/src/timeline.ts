import { counted, whoseSignature, zonedTime } from '@palimpsest/domain';
import type { GapView, Timeline, TimelineEntry } from '@palimpsest/gate';
import type { Ledger } from '@palimpsest/ledger';
import { labelOf } from './label.js';
import { excerpt, print, utc } from './output.js';

const INDENT = ' '.repeat(12);

export function printTimeline(
  conversation: Timeline,
  { sample, development }: Ledger['marks'],
  gaps: GapView[] = [],
): void {
  const { id, scope, messages, compactions, ungated, parent, children, timeline } = conversation;
  print(`${id}  ${labelOf(conversation)}`);
  print(
    `Scope ${scope}. ${counted(messages, 'message')}, ${counted(compactions, 'compaction')} (${ungated} ungated).`,
  );
  if (sample) print('Sample data: the case is synthetic, and the model replies are scripted.');
  if (development) print('Development ledger: people may approve their own work.');
  if (parent) print(`Started by ${parent}.`);
  print('', `POSITION  ${'TIME (UTC)'.padEnd(20)}  EVENT`);
  for (const entry of timeline) {
    const time = utc(entry.occurredAt ?? entry.recordedAt);
    print(`${String(entry.position).padStart(8)}  ${time}  ${excerpt(entry.text, 160)}`);
    if (entry.signed) print(`${INDENT}Signed ${zonedTime(entry.signed)}. ${whoseSignature(entry.signed)}.`);
    if (entry.screen) printScreen(entry.screen);
  }
  if (gaps.length > 0) print('', `Its record has ${counted(gaps.length, 'gap')}:`);
  for (const { position, recordedAt, text } of gaps)
    print(`${String(position).padStart(8)}  ${utc(recordedAt)}  ${excerpt(text, 160)}`);
  if (children.length > 0)
    print('', 'It started:', ...children.map((child) => `  ${child.id}  ${labelOf(child)}`));
}

function printScreen({ findings, counts }: NonNullable<TimelineEntry['screen']>): void {
  for (const { kind, severity, value, detail, source } of findings) {
    print(
      `${INDENT}${severity === 'advice' ? '' : `[${severity}] `}${kind.replaceAll('-', ' ')}: ${excerpt(value, 140)}`,
    );
    print(`${INDENT}    ${excerpt(detail, 200)}`);
    if (source && !value.includes(source.passage))
      print(`${INDENT}    Source: ${excerpt(source.passage, 140)}`);
  }
  if (counts.unlisted === 0) return;
  print(
    `${INDENT}Of ${counted(counts.values, 'identifier-like value')}, the summary lacks ${counts.absent}. This list leaves out ${counts.unlisted}. The console lists them all.`,
  );
}
