// Cache breakpoints. The API refuses a request with more than four, and a top-level `cache_control` is one of them.
import type { RawJson } from '@palimpsest/json';
import { valueAt } from './fields.js';
import { type Configuration, type Message, rawBlocksOf } from './message.js';
import { perPart } from './per-part.js';

export const MAX_BREAKPOINTS = 4;
export const EPHEMERAL = { type: 'ephemeral' };

const isList = ({ text }: RawJson): boolean => text.startsWith('[');

const breakpointsIn = perPart((part: RawJson): number => {
  if (!part.text.includes('"cache_control"')) return 0;
  if (isList(part)) return countBreakpoints(part.items());
  if (!part.text.startsWith('{')) return 0;
  return Number(valueAt(part.value, 'cache_control') != null) + countBreakpoints([part.get('content')]);
});

/** Counts the breakpoints in messages, blocks or tools, and in the blocks that those hold. */
export const countBreakpoints = (parts: readonly (RawJson | undefined)[]): number =>
  parts.reduce((count, part) => count + (part ? breakpointsIn(part) : 0), 0);

const unmarked = perPart((part: RawJson): RawJson => {
  const content = part.get('content');
  return part.with({
    cache_control: undefined,
    ...(content && isList(content) && { content: content.items().map(withoutBreakpoints) }),
  });
});

/** Returns a message or a block without its breakpoints. */
export const withoutBreakpoints = <T>(part: RawJson<T>): RawJson<T> =>
  breakpointsIn(part) === 0 ? part : (unmarked(part) as RawJson<T>);

/** Puts a breakpoint on the last block that can take one, before any closing system messages. */
export function endingInBreakpoint(messages: readonly Message[]): Message[] {
  const place = messages.findLastIndex(({ value }) => value.role !== 'system');
  const last = messages[place];
  const blocks = last ? rawBlocksOf(last) : [];
  const at = blocks.findLastIndex(({ value }) => !value.type.endsWith('thinking') && value.text !== '');
  if (!last || at === -1) return [...messages];
  const marked = blocks[at]!.with({ cache_control: EPHEMERAL });
  return messages.with(place, last.with({ content: blocks.with(at, marked) }));
}

/** One breakpoint at the branch's end lets the next question read what this one wrote. Recorded ones are stale. */
export function cachedBranch({
  configuration: { system, tools },
  messages,
}: {
  configuration: Configuration;
  messages: readonly Message[];
}): Message[] {
  const bare = messages.map(withoutBreakpoints);
  return countBreakpoints([system, tools]) < MAX_BREAKPOINTS ? endingInBreakpoint(bare) : bare;
}
