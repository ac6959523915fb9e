// The report's last sections: corrections, gaps and withheld content. One with nothing to list is left out.

import type { Quotation } from '@palimpsest/checks';
import { counted, gapsOf, kindOf, sizeOf, type TypedEnvelope } from '@palimpsest/domain';
import { gapView } from '@palimpsest/gate';
import type { PinnedStream } from '@palimpsest/packet';
import type { Records } from '@palimpsest/runtime';
import type { Block, Text } from './document.js';
import { quotationText } from './meaning-parts.js';
import type { PacketContent } from './packet-content.js';
import {
  ABSENT,
  heading,
  paragraph,
  quiet,
  runOn,
  sentence,
  stacked,
  strong,
  table,
  utc,
  valueText,
} from './words.js';

async function correctionRow(
  records: Records,
  event: TypedEnvelope<'fact.recorded' | 'fact.retired'>,
  about: string,
): Promise<Text[]> {
  const { stream, revision, actor, recordedAt, position } = event;
  const isDismissal = event.type === 'fact.retired';
  const later = await records.body<'fact.recorded'>(stream, revision);
  const earlier = await records.body<'fact.recorded'>(
    stream,
    isDismissal ? event.meta.fact : (event.meta.supersedes ?? revision),
  );
  const { field, group, subject } = isDismissal ? earlier : later;
  const { reason, source, quotation } = later;
  const why = quotation
    ? stacked(quiet('A model read this as a correction.'), quotationText(quotation as Quotation))
    : runOn(reason ?? quiet('No reason was given.'), source && quiet(`Source: ${source}`));
  return [
    stacked(
      field === undefined ? ABSENT : strong(field + (group ? ` [${group}]` : '')),
      quiet(subject ?? about),
    ),
    valueText(earlier.value),
    isDismissal ? strong('Dismissed') : valueText(later.value),
    field === undefined ? ABSENT : why,
    stacked(await records.name(actor), quiet(`${utc(recordedAt)}, position ${position}`)),
  ];
}

export async function correctionBlocks(content: PacketContent): Promise<Block[]> {
  const { records } = content;
  const rows: Text[][] = [];
  for (const { stream, flags } of content.results.conversations) {
    for (const { revision } of flags.filter(({ flag }) => flag === 'corrected')) {
      const { envelope } = await records.event<'fact.recorded' | 'fact.retired'>(stream, revision);
      rows.push(content.worded(stream, await correctionRow(records, envelope, await content.nameOf(stream))));
    }
  }
  if (rows.length === 0) return [];
  return [
    heading(2, 'Corrections', 'corrections'),
    ...table({ Fact: 18, From: 12, To: 12, Why: 26, 'By whom, when': 32 }, rows),
  ];
}

export async function gapBlocks(content: PacketContent): Promise<Block[]> {
  const rows: Text[][] = [];
  for (const { stream, flags } of content.results.conversations) {
    if (!flags.some(({ flag }) => flag === 'gap')) continue;
    for (const gap of gapsOf((await content.outlineOf(stream)).state)) {
      const { text, recordedAt, position } = await gapView(content.records.source(stream), gap);
      rows.push([await content.nameOf(stream), text, utc(recordedAt), `${position}`]);
    }
  }
  if (rows.length === 0) return [];
  return [
    heading(2, 'Gaps in the record', 'gaps'),
    paragraph(
      'The record is known to lack these. Claude may have received and answered a request that has no answer here, or the call may have been under way at the export. What a damaged line held may be missing from its conversation.',
    ),
    ...table({ Conversation: 27, Gap: 47, Recorded: 15, Position: 11 }, rows),
  ];
}

export const withheldIn = ({ withheld }: PinnedStream): number => sizeOf(withheld);

const KINDS: Record<string, string> = {
  conv: 'Conversations',
  contract: 'Contracts',
  account: 'Accounts',
  subject: 'Cases',
  app: "Apps' own events",
  run: 'Qualification runs',
  retention: 'Retention periods and holds',
  erasure: 'Erasures',
};

function reasonFor({ role, stream }: PinnedStream, redacted: boolean): string {
  if (redacted) return 'The packet is redacted.';
  if (role === 'chosen') return 'They are outside the period or the case that was asked for.';
  return kindOf(stream) === 'account'
    ? 'They are here only to show who held which role.'
    : 'They are here only because other events rely on them.';
}

export function withheldBlocks(streams: readonly PinnedStream[], redacted: boolean): Block[] {
  const groups = new Map<string, { kind: string; reason: string; withheld: number; events: number }>();
  for (const pin of streams.filter(withheldIn)) {
    const [kind, reason] = [
      KINDS[kindOf(pin.stream)] ?? sentence(kindOf(pin.stream)),
      reasonFor(pin, redacted),
    ];
    const { withheld = 0, events = 0 } = groups.get(kind + reason) ?? {};
    groups.set(kind + reason, {
      kind,
      reason,
      withheld: withheld + withheldIn(pin),
      events: events + pin.revision + 1,
    });
  }
  const rows = [...groups.values()].map(({ kind, reason, withheld, events }) => [
    kind,
    `${withheld} of ${counted(events, 'event')}`,
    reason,
  ]);
  if (rows.length === 0) return [];
  return [
    heading(2, 'What was withheld', 'withheld'),
    paragraph(
      'Who did what and when still shows for each of these events, and still verifies. contents.json lists them.',
    ),
    ...table({ Records: 24, 'Content withheld': 24, Why: 52 }, rows),
  ];
}
