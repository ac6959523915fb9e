// The contents page, with the few terms that the plain part of the report uses, and how to verify.

import { counted } from '@palimpsest/domain';
import { mapInSeries } from '@palimpsest/runtime';
import type { Block, Cell } from './document.js';
import type { PacketContent } from './packet-content.js';
import { CHECK_NAMES, numeral } from './plain-words.js';
import { fields, heading, paragraph, quiet, stacked, strong, table, utc } from './words.js';

export const anchorOf = (part: 'story' | 'transcript' | 'detail', stream: string): string =>
  `${part}-${stream}`;

/** A part of the report after the contents: its anchor, its title, and what it holds. A section has only the first two. */
export type Part = [anchor: string, title: string, holds?: string];

const TERMS = {
  Gate: 'The part of Palimpsest that holds a summary back until it has passed three checks, and has every signature that its contract asks for.',
  Contract: 'An approved document that says which facts a summary must keep, and who must sign for it.',
  [CHECK_NAMES.transport]:
    "Whether Claude's service can use the summary. The technical detail calls it the transport verdict.",
  [CHECK_NAMES.state]:
    'Whether the facts survived. A model compares the summary with the conversation, and Claude is asked for the facts from the summary. This is the state verdict.',
  [CHECK_NAMES.continuation]:
    'Whether Claude would still take the right next step. This is the continuation verdict.',
  Quarantined: 'The summary failed a check. It stays on the record, and was never used.',
  Repaired:
    'The summary only left something out, so Palimpsest put that back beside it. What is put back is a pin.',
  Ledger:
    "The log in which Palimpsest records each event. An event's position is its place in the ledger, and its revision is its place in its conversation.",
  'Whose word it is':
    "A signature by passkey is the signer's own: anyone who has their key's fingerprint can check it. Any other is the ledger's word that they proved who they were, and rests on whoever runs the ledger.",
  "Claude's answers":
    'They are as the app reported them to the ledger, and the checks are worked out from those.',
};

const verifyingBlocks = ({ checkpoint: { origin, size, root } }: PacketContent, key: string): Block[] => [
  heading(2, 'How to verify this packet'),
  paragraph(
    "Get the ledger's key, and verify.html, by another route than this packet, since a forged packet would bring forged ones. " +
      'Open verify.html in a browser and drop the packet on it, or run ',
    strong('palimpsest verify PACKET.zip --key KEY'),
    ". Neither needs a network. Each checks every digest, proof and signature, this report's too, replays the gate's rules, and works out " +
      'again the results that this report is drawn from (results.jsonl). Neither runs the checks on a summary again, or shows that nothing happened after the export.',
  ),
  fields({
    Checkpoint: `${origin}: ${counted(size, 'event')}, root hash ${root.toString('base64')}`,
    'Key, as stated here': key,
  }),
];

/** `transcribed` has the conversations whose transcript is printed. */
export async function contentsBlocks(
  content: PacketContent,
  parts: readonly Part[],
  transcribed: ReadonlySet<string>,
  key: string,
): Promise<Block[]> {
  const { records } = content;
  const rows = await mapInSeries(content.results.conversations, async (conversation): Promise<Cell[]> => {
    const { stream, from, messages, compactions } = conversation;
    const { actor, meta } = (await records.event<'conversation.started'>(stream, 0)).envelope;
    const cases = await mapInSeries(conversation.cases, (id) => records.name(id));
    const source = meta.source === 'api' ? '' : `, from ${meta.source}`;
    const pageOf = (part: 'story' | 'detail') =>
      compactions.length > 0 ? { pageOf: anchorOf(part, stream) } : quiet('None');
    return [
      stacked(
        [strong(await content.nameOf(stream)), meta.parent ? `, a ${meta.parent.relation}` : ''],
        cases.length > 0 && `${cases.length === 1 ? 'Case' : 'Cases'} ${cases.join(', ')}`,
        quiet(`Begun ${utc(from)} by ${await records.name(actor)}${source}`),
      ),
      numeral(messages),
      pageOf('story'),
      transcribed.has(stream) ? { pageOf: anchorOf('transcript', stream) } : quiet('Left out'),
      pageOf('detail'),
    ];
  });
  return [
    heading(1, 'Contents'),
    ...table(
      { Part: 30, 'What it holds': 60, Page: 10 },
      parts.map(([pageOf, title, holds]) => [
        holds ? strong(title) : `    ${title}`,
        holds ?? '',
        { pageOf },
      ]),
    ),
    heading(2, 'Words that this report uses'),
    fields(TERMS),
    ...verifyingBlocks(content, key),
    ...(rows.length > 0 ? [heading(2, 'Conversations, and their pages')] : []),
    ...table({ Conversation: 56, Messages: 10, 'In plain words': 12, Transcript: 11, Detail: 11 }, rows),
  ];
}
