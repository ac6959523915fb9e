// The conversations' messages, in order, with tool calls laid out. Long ones are cut at limits that the report states.

import {
  isFromTool,
  isToolCall,
  isToolError,
  isToolResult,
  rawBlocksOf,
  readableText,
  textIn,
} from '@palimpsest/claude';
import { describe, type TypedEnvelope } from '@palimpsest/domain';
import { RawJson } from '@palimpsest/json';
import type { ConversationResult } from '@palimpsest/packet';
import { truncate } from '@palimpsest/review';
import type { Stored } from '@palimpsest/runtime';
import { anchorOf } from './contents.js';
import { type Block, type Span, spansOf, type Text } from './document.js';
import type { PacketContent } from './packet-content.js';
import { numeral, told } from './plain-words.js';
import { ABSENT, heading, paragraph, quiet, stacked, strong, table, utc } from './words.js';

/** A line is at most this many characters, which is about what a page's line holds. */
const LINE = 100;
export const TRANSCRIPT_LINES = { message: 150, report: 6000 };
/** The name, the time and the revision take this much of the page, however short a message is. */
const LEAST_LINES = 3;

const WHERE_TO_READ =
  'Every message that was not erased is whole in this packet, in data/bodies.jsonl. To read it, open the packet in verify.html, the page that "palimpsest verifier" writes.';

export interface Transcripts {
  blocks: Block[];
  /** The conversations of which anything is printed. */
  printed: Set<string>;
  /** A sentence for page one, if any message is cut or left out. */
  note?: string;
}

const SPEAKERS = { user: 'User', assistant: 'Claude', system: 'System' };

/** These events are shown between the messages. */
const MILESTONES = new Set([
  'compaction.opened',
  'compaction.committed',
  'compaction.recovered',
  'compaction.ungated',
  'branch.forked',
  'branch.rolled-back',
  'action.authorized',
  'action.advanced',
]);

const isMessage = (event: TypedEnvelope): event is TypedEnvelope<'message.appended' | 'message.extended'> =>
  event.type === 'message.appended' || event.type === 'message.extended';

/** `tools` has the name of each call so far, by its id. */
function blockText(block: RawJson, tools: Map<string | undefined, string>): Text | false {
  const text = readableText([block]);
  const afterFirstLine = () => text.slice(text.indexOf('\n') + 1 || text.length);
  if (isToolCall(block)) {
    const name = textIn(block, 'name') ?? 'a tool';
    tools.set(textIn(block, 'id'), name);
    return stacked(strong(`Calls ${name}`), afterFirstLine());
  }
  if (!isToolResult(block)) return textIn(block, 'type') === 'text' ? text.trim() : quiet(text);
  const tool = tools.get(textIn(block, 'tool_use_id')) ?? 'a tool';
  return isToolError(block)
    ? stacked(strong(`Error from ${tool}`, 'bad'), afterFirstLine())
    : stacked(strong(`Result of ${tool}`), text);
}

/** Returns as much of a text as fits in `most` lines, the lines that it takes, and how many characters were cut. */
function fitted(text: Text, most: number): { spans: Span[]; lines: number; cut: number } {
  const spans: Span[] = [];
  let [lines, cut] = [1, 0];
  for (const span of spansOf(text)) {
    let end = 0;
    while (cut === 0 && end < span.text.length && lines <= most) {
      const stop = span.text.slice(end, end + LINE + 1).indexOf('\n');
      end += stop < 0 ? LINE : stop + 1;
      if (stop >= 0 || end < span.text.length) lines++;
    }
    if (end > 0) spans.push({ ...span, text: truncate(span.text, end) });
    cut += Math.max(0, span.text.length - end);
  }
  return { spans, lines, cut };
}

function speakerOf(event: TypedEnvelope<'message.appended' | 'message.extended'>, message?: RawJson): string {
  if (event.type === 'message.extended') return 'Claude, continued';
  if (event.meta.pins !== undefined && event.meta.via === 'harness') return 'Palimpsest';
  return message && isFromTool(message) ? 'Tool' : SPEAKERS[event.meta.role];
}

const placeText = ({ revision, recordedAt, occurredAt }: TypedEnvelope): Span =>
  quiet(`${occurredAt ? `${utc(occurredAt)}*` : utc(recordedAt)}\nrevision ${revision}`);

/** Prints messages until the report's lines are used up. */
class Printer {
  room = TRANSCRIPT_LINES.report;
  /** How many messages were printed, and how many of those were cut short. */
  messages = 0;
  shortened = 0;

  constructor(private readonly content: PacketContent) {}

  async conversation({ stream, messages, compactions }: ConversationResult): Promise<Block[]> {
    const rows: Text[][] = [];
    const tools = new Map<string | undefined, string>();
    const numbers = new Map(compactions.map(({ revision }, index) => [revision, index + 1]));
    const before = this.messages;
    for await (const page of this.content.records.source(stream).events({})) {
      for (const event of page as Stored[]) {
        if (this.room <= 0) break;
        if (isMessage(event.envelope)) rows.push(this.#message(event, tools));
        else if (MILESTONES.has(event.envelope.type)) rows.push(await this.#milestone(event, numbers));
      }
      if (this.room <= 0) break;
    }
    const rest = messages - (this.messages - before);
    return [
      ...table({ 'Who, and when': 23, 'What was said or done': 77 }, rows, 'It has no messages.'),
      ...(rest > 0
        ? [
            paragraph(
              strong(
                `The report's limit is reached: ${told(rest, 'more {message|messages}')} of this conversation follow in the packet.`,
                'doubt',
              ),
            ),
          ]
        : []),
    ];
  }

  #message({ envelope, body }: Stored, tools: Map<string | undefined, string>): Text[] {
    const event = envelope as TypedEnvelope<'message.appended' | 'message.extended'>;
    const json = body === null ? undefined : new RawJson(body);
    const message = json?.get('message');
    const blocks = message ? rawBlocksOf(message) : json?.get('blocks')?.items();
    const { spans, lines, cut } = fitted(
      blocks ? stacked(...blocks.map((block) => blockText(block, tools))) : ABSENT,
      TRANSCRIPT_LINES.message,
    );
    this.room -= Math.max(lines, LEAST_LINES);
    if (event.type === 'message.appended') this.messages++;
    if (cut > 0) this.shortened++;
    return [
      stacked(strong(speakerOf(event, message)), placeText(event)),
      stacked(
        spans.length > 0 ? spans : quiet('(no text)'),
        cut > 0 &&
          strong(`Cut here: ${told(cut, 'more {character is|characters are}')} in the packet.`, 'doubt'),
      ),
    ];
  }

  async #milestone({ envelope, body }: Stored, numbers: Map<number, number>): Promise<Text[]> {
    const { records } = this.content;
    const { compaction = envelope.revision, action } = (
      envelope as { meta: { compaction?: number; action?: number } }
    ).meta;
    const tool =
      action === undefined
        ? undefined
        : (await records.body<'action.intended'>(envelope.stream, action)).tool;
    const about = tool ?? (numbers.has(compaction) && `Compaction ${numbers.get(compaction)}`);
    this.room -= LEAST_LINES;
    return [
      placeText(envelope),
      [
        strong(about ? `${truncate(about, LINE)}. ` : '', 'quiet'),
        quiet(`${truncate(describe(envelope, body), 2 * LINE)} (${await records.name(envelope.actor)})`),
      ],
    ];
  }
}

export async function readTranscripts(content: PacketContent): Promise<Transcripts> {
  const [blocks, printed] = [[] as Block[], new Set<string>()];
  if (content.redacted || content.results.conversations.length === 0) return { blocks, printed };
  const printer = new Printer(content);
  let total = 0;
  for (const conversation of content.results.conversations) {
    const { stream, messages } = conversation;
    const isErased = content.isErased(stream);
    if (!isErased) total += messages;
    if (printer.room <= 0) continue;
    printed.add(stream);
    printer.room -= LEAST_LINES;
    blocks.push(
      heading(2, await content.nameOf(stream), anchorOf('transcript', stream)),
      ...(isErased
        ? [paragraph(`The content of its ${told(messages, '{message|messages}')} was erased.`)]
        : await printer.conversation(conversation)),
    );
  }
  const { messages, shortened } = printer;
  const isWhole = printer.room > 0 && shortened === 0;
  const note = isWhole
    ? undefined
    : `This report prints ${numeral(messages)} of ${told(total, '{message|messages}')}${shortened > 0 ? `, and cuts ${numeral(shortened)} of those short` : ''}.`;
  const limits = `It prints up to ${TRANSCRIPT_LINES.message} lines of a message, and stops after ${numeral(TRANSCRIPT_LINES.report)} lines in all. A conversation that is exported alone has all of those lines to itself.`;
  const opening: Block[] = [
    heading(1, 'Transcript', 'transcript'),
    paragraph(
      "These are the messages as they were recorded, including those that a summary later replaced. Claude's private reasoning, images and documents are only named, in brackets. " +
        'A time is when the ledger recorded the message, or with * when its source says that it was sent.',
    ),
    note
      ? { kind: 'banner', tone: 'doubt', text: [strong(`${note} `, 'doubt'), `${limits} ${WHERE_TO_READ}`] }
      : paragraph(WHERE_TO_READ),
  ];
  return {
    blocks: [...opening, ...blocks],
    printed,
    note: note && `${note} The packet has all of them whole.`,
  };
}
