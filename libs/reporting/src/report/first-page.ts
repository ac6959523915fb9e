// Page one: what happened, whether anything needs attention, and who signed. Its counts come from the results.

import { kindOf, whoseSignature } from '@palimpsest/domain';
import type { Notice } from '@palimpsest/ledger';
import {
  ATTENTION_FLAGS,
  type ConversationResult,
  type Ending,
  type FlagCode,
  NOTE_FLAGS,
} from '@palimpsest/packet';
import { mapInSeries } from '@palimpsest/runtime';
import { withheldIn } from './closing.js';
import type { Block, Text } from './document.js';
import { erasedIn } from './erasures.js';
import type { PacketContent } from './packet-content.js';
import { ENDING_SENTENCES, firstFew, FLAG_SENTENCES, numeral, plainly, told } from './plain-words.js';
import type { ListedSignature } from './signatures.js';
import {
  fields,
  heading,
  list,
  note,
  paragraph,
  quiet,
  sentence,
  signingTime,
  stacked,
  strong,
  table,
  utc,
} from './words.js';

/** A longer list is run on, to leave the page to what needs attention and who signed. */
const LISTED = 6;
const NAMED_CASES = 12;
const NAMED_CONVERSATIONS = 3;
const NAMED_SIGNATURES = 2;

const sum = <T>(items: readonly T[], count: (item: T) => number): number =>
  items.reduce((total, item) => total + count(item), 0);

/** A key that was handed over in good order is no cause for doubt. */
const isRoutine = ({ code }: Notice): boolean => code === 'key-rotated';

const timesRaised = ({ flags }: ConversationResult, code: FlagCode): number =>
  sum(flags, ({ flag }) => Number(flag === code));

async function happenings(content: PacketContent): Promise<Block[]> {
  const { conversations } = content.results;
  const compactions = conversations.flatMap((conversation) => conversation.compactions);
  const cases = [...new Set(conversations.flatMap((conversation) => conversation.cases))];
  const names = await mapInSeries(cases.slice(0, NAMED_CASES), (id) => content.records.name(id));
  const about =
    cases.length > 0
      ? `, about ${cases.length === 1 ? 'case' : 'the cases'} ${firstFew(names, NAMED_CASES, cases.length)}`
      : '';
  const actions = sum(conversations, (each) => each.actions);
  const attempts = sum(compactions, (each) => each.attempts.length);
  const counts = [
    ...Object.entries(ENDING_SENTENCES).map(
      ([ending, words]) =>
        [sum(compactions, (each) => Number(each.ending === (ending as Ending))), words] as const,
    ),
    ...NOTE_FLAGS.map(
      (code) => [sum(conversations, (each) => timesRaised(each, code)), FLAG_SENTENCES[code]] as const,
    ),
  ];
  const happened = counts.filter(([count]) => count > 0).map(([count, words]) => `${told(count, words)}.`);
  const erased = conversations.filter(({ stream }) => content.isErased(stream)).length;
  if (erased > 0)
    happened.push(`The content of ${told(erased, '{conversation|conversations}')} was erased since.`);
  return [
    heading(2, 'What happened'),
    paragraph(
      strong(
        `This is the record of ${told(conversations.length, '{conversation|conversations}')} with Claude, an AI model${about}. `,
      ),
      `It holds ${told(
        sum(conversations, (each) => each.messages),
        '{message|messages}',
      )}`,
      actions > 0 ? `, and ${told(actions, '{action that was|actions that were}')} cleared to run. ` : '. ',
      'When a conversation grows long, a summary takes the place of its earlier messages. That is a compaction, and it can lose a fact, ' +
        'so a gate checks each summary before it is used. ',
      compactions.length === 0
        ? 'No compaction is on this record.'
        : `This record has ${told(compactions.length, '{compaction|compactions}')}${attempts > 0 ? `, with ${told(attempts, '{attempt|attempts}')} at a summary` : ''}.`,
    ),
    ...(happened.length > LISTED ? [paragraph(happened.join(' '))] : list(happened)),
  ];
}

/** A conversation's flags follow from its own events, so they miss a withdrawal on its contract or its release. */
function withdrawnElsewhere(signatures: readonly ListedSignature[]): Text[] {
  const withdrawn = signatures.filter(
    ({ signature: { stream, withdrawal } }) => withdrawal && kindOf(stream) !== 'conv',
  );
  if (withdrawn.length === 0) return [];
  const names = [...new Set(withdrawn.map(({ about }) => about))];
  const words =
    '{signature on something that this record relies on has|signatures on things that this record relies on have} been withdrawn';
  return [
    [
      strong(`${told(withdrawn.length, words)}.`),
      quiet(` On ${firstFew(names, NAMED_CONVERSATIONS, names.length)}.`),
    ],
  ];
}

async function attention(content: PacketContent, signatures: readonly ListedSignature[]): Promise<Block[]> {
  const items: Text[] = content.notices
    .filter((notice) => !isRoutine(notice))
    .map(({ message }) => strong(message));
  for (const code of ATTENTION_FLAGS) {
    const where = content.results.conversations.filter((each) => timesRaised(each, code) > 0);
    if (where.length === 0) continue;
    const names = await mapInSeries(where.slice(0, NAMED_CONVERSATIONS), ({ stream }) =>
      content.nameOf(stream),
    );
    items.push([
      strong(
        `${told(
          sum(where, (each) => timesRaised(each, code)),
          FLAG_SENTENCES[code],
        )}.`,
      ),
      quiet(` In ${firstFew(names, NAMED_CONVERSATIONS, where.length)}.`),
    ]);
  }
  items.push(...withdrawnElsewhere(signatures));
  const banner: Block =
    items.length === 0
      ? {
          kind: 'banner',
          tone: 'good',
          text: [strong('No. ', 'good'), 'Nothing in this record was open or in doubt when it was exported.'],
        }
      : {
          kind: 'banner',
          tone: 'doubt',
          text: [
            strong('Yes. ', 'doubt'),
            'What follows was open or in doubt when this record was exported.',
          ],
        };
  return [heading(2, 'Does anything need attention?'), banner, ...list(items)];
}

function signedText({ signature, about }: ListedSignature): Text {
  const { text, withdrawal, voided } = signature;
  const ended = withdrawal ? ' Withdrawn.' : voided && ' Void.';
  return [
    `${plainly(text)}: ${about}`,
    quiet(`, ${signingTime(signature)}.`),
    ...(ended ? [strong(ended, 'bad')] : []),
  ];
}

/** A signer has a row for each role, and for each way in which their signatures are vouched for. */
function signers(signatures: readonly ListedSignature[]): Block[] {
  const groups = new Map<string, ListedSignature[]>();
  for (const listed of signatures) {
    const { signer, role } = listed.signature;
    const key = `${signer} ${role} ${whoseSignature(listed.signature)}`;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)?.push(listed);
  }
  const rows = [...groups.values()].map((group) => {
    const { signature } = group[0]!;
    const more = group.slice(NAMED_SIGNATURES);
    const ended = more.filter((each) => each.signature.withdrawal ?? each.signature.voided).length;
    return [
      stacked(strong(signature.name ?? signature.signer), sentence(signature.role)),
      stacked(
        ...group.slice(0, NAMED_SIGNATURES).map(signedText),
        more.length > 0 &&
          quiet(`and ${numeral(more.length)} more${ended > 0 ? `, ${ended} of them withdrawn or void` : ''}`),
      ),
      whoseSignature(signature),
    ];
  });
  return [
    heading(2, 'Who signed'),
    ...table(
      { 'Name and role': 24, 'What they signed': 48, 'Whose word it is': 28 },
      rows,
      'No one signed anything in this record.',
    ),
  ];
}

async function details(content: PacketContent, transcriptNote: string | undefined): Promise<Block[]> {
  const { streams, exported, records, results } = content;
  const { purpose, recipient, from, to } = await records.body<'packet.exported'>(exported.stream, 0);
  const [withheld, erased] = [sum(streams, withheldIn), sum(streams, erasedIn)];
  const times = results.conversations.flatMap((each) => [each.from, each.to]).sort();
  const lacking = [
    withheld > 0 &&
      `The content of ${told(withheld, '{event|events}')} is withheld${content.redacted ? ', since this copy is redacted' : ', none of it from a conversation that was asked for'}.`,
    erased > 0 && `The content of ${told(erased, '{event|events}')} was erased.`,
    transcriptNote,
  ].filter(Boolean);
  return [
    heading(2, 'About this copy'),
    fields({
      Scope: exported.scope,
      'Case asked for': await content.caseAskedFor(),
      'Period asked for':
        (from ?? to) && `${from ? utc(from) : 'From the start'} to ${to ? utc(to) : 'the export'}`,
      Recorded: times.length > 0 && `${utc(times[0]!)} to ${utc(times.at(-1)!)}`,
      Exported: `${utc(exported.recordedAt)}, by ${await records.name(exported.actor)}, with ${exported.software}`,
      Purpose: purpose ?? quiet('Not stated'),
      Recipient: recipient ?? quiet('Not stated'),
      'Changes of key': content.notices
        .filter(isRoutine)
        .map(({ message }) => message)
        .join('\n'),
      'Left out': lacking.join(' ') || 'Nothing of these records.',
    }),
    note(
      'Reading this report verifies nothing. The contents page says how to check that the record is unaltered.',
    ),
  ];
}

export async function firstPage(
  content: PacketContent,
  signatures: readonly ListedSignature[],
  transcriptNote: string | undefined,
): Promise<Block[]> {
  return [
    ...(await happenings(content)),
    ...(await attention(content, signatures)),
    ...signers(signatures),
    ...(await details(content, transcriptNote)),
  ];
}
