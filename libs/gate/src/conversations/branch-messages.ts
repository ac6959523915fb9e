import type { SourceMessage } from '@palimpsest/checks';
import { type Message, prepareForRequests, rawBlocksOf, withBlocks } from '@palimpsest/claude';
import { type Branch, type ConversationState, holds, type Occurrence, type Span } from '@palimpsest/domain';
import { requireHeap } from '@palimpsest/problem';
import { bodyAt, bodyOf, type EventSource, readOnce, recall, Yielder } from '@palimpsest/runtime';

/** A branch that is read whole is held as text, parsed, and in a request, at up to two bytes a character. */
const HEAP_BYTES_PER_CHARACTER = 6;

/** A conversation's events up to a revision. */
export interface History extends EventSource {
  revision: number;
  state: Pick<ConversationState, 'source' | 'unbound'>;
}

/** The branch's messages in order, a few in memory at a time. */
export async function* branchMessages(history: History, branch: Branch): AsyncIterable<SourceMessage> {
  if (branch.summary !== null) {
    const message = (await bodyAt(history, branch.summary)).get('message') as Message;
    yield { revision: branch.summary, message, via: 'summary' };
  }
  for (const span of branch.spans) yield* spanMessages(history, span);
}

/** Returns a function to await during work on a whole branch. An append needs several turns of the event loop. */
export function pauses(): () => Promise<void> {
  const yielder = new Yielder(0.5);
  return () => yielder.yieldIfDue();
}

export async function readMessages(
  history: History,
  branch: Branch,
  prepare?: (message: Message) => Promise<void>,
): Promise<SourceMessage[]> {
  const messages: SourceMessage[] = [];
  let characters = 0;
  for await (const each of branchMessages(history, branch)) {
    characters += each.message.text.length;
    requireHeap('So long a branch', characters * HEAP_BYTES_PER_CHARACTER);
    await prepare?.(each.message);
    messages.push(each);
  }
  return messages;
}

/** Reads messages that the later steps of a compaction will need too, and readies them for its requests. */
export function recallMessages(history: History, branch: Branch): Promise<readonly SourceMessage[]> {
  const { summary, spans } = branch;
  const { source, unbound } = history.state;
  const pause = pauses();
  const read = () => readMessages(history, branch, (message) => (prepareForRequests(message), pause()));
  // Any later event of a transcript may extend a reply, so its messages are not kept for another step.
  if (source !== 'api') return readOnce(history, JSON.stringify([summary, spans, history.revision]), read);
  return recall(history, {
    name: JSON.stringify(['messages', summary, spans, unbound]),
    spans: summary === null ? spans : [[summary, summary], ...spans],
    read,
    charactersOf: (messages) => messages.reduce((sum, { message }) => sum + message.text.length, 0),
  });
}

export const contentOf = (messages: readonly SourceMessage[]): Message[] =>
  messages.map(({ message }) => message);

export async function messageEnvelopes(
  source: EventSource,
  { spans }: Branch,
): Promise<Occurrence<'message.appended'>[]> {
  const envelopes: Occurrence<'message.appended'>[] = [];
  for (const [from, to] of spans) {
    for await (const page of source.events({ from, to, bodies: false })) {
      for (const { envelope } of page) if (envelope.type === 'message.appended') envelopes.push(envelope);
    }
  }
  return envelopes;
}

export async function branchRevisions(source: EventSource, branch: Branch): Promise<number[]> {
  const revisions = (await messageEnvelopes(source, branch)).map(({ revision }) => revision);
  return branch.summary === null ? revisions : [branch.summary, ...revisions];
}

/** A message that holds nothing else keeps its thinking, since the API refuses an empty one. */
function withoutThinking(message: Message): Message {
  const content = rawBlocksOf(message).filter(({ value }) => !value.type.endsWith('thinking'));
  return content.length > 0 ? message.with({ content }) : message;
}

async function* spanMessages(history: History, [from, last]: Span): AsyncIterable<SourceMessage> {
  // A transcript may add to a reply until the next one begins, so a reply and what follows it are held back.
  const extensible = history.state.source !== 'api';
  let held: SourceMessage[] = [];
  // Past the span, only what extends its last reply is read.
  const bodiesOf = ({ type, revision }: { type: string; revision: number }) =>
    type === 'message.extended' || (type === 'message.appended' && revision <= last);
  const range = { from, to: extensible ? history.revision : last, bodiesOf };
  reading: for await (const page of history.events(range)) {
    for (const event of page) {
      const { envelope } = event;
      const [reply] = held;
      if (envelope.type === 'message.extended' && envelope.meta.message === reply?.revision) {
        reply.message = withBlocks(reply.message, bodyOf(event).get('blocks')?.items() ?? []);
      }
      if (envelope.type !== 'message.appended') continue;
      const { role, thinking, via } = envelope.meta;
      const mayExtendPast = extensible && reply && role !== 'assistant';
      if (!mayExtendPast) {
        if (envelope.revision > last) break reading;
        yield* held;
        held = [];
      }
      if (envelope.revision > last) continue;
      const recorded = bodyOf(event).get('message') as Message;
      const isUnbound = thinking && holds(history.state.unbound, envelope.revision);
      const message = {
        revision: envelope.revision,
        message: isUnbound ? withoutThinking(recorded) : recorded,
        via,
      };
      if (role === 'assistant' || mayExtendPast) held.push(message);
      else yield message;
    }
  }
  yield* held;
}
