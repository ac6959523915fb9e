// What system messages set, which a summary drops: their text, the effort level, and changes to the tools.
import type { RawJson } from '@palimpsest/json';
import { messagePrint } from './compare.js';
import { listAt, textAt, valueAt } from './fields.js';
import { type Block, type Message, messageOf, rawBlocksOf } from './message.js';
import { perPart } from './per-part.js';

const isSystem = ({ value }: Message): boolean => value.role === 'system';
const setsEffort = ({ value }: Message): boolean => valueAt(value, 'output_config') != null;

const isToolChange = (block: unknown): boolean =>
  ['tool_addition', 'tool_removal'].includes(textAt(block, 'type') ?? '');

/** Returns a message's tool changes, with those that its compaction block carries. */
export const toolChangesIn = perPart((message: Message): readonly RawJson<Block>[] =>
  /"tool_(?:addition|removal)"/.test(message.text)
    ? rawBlocksOf(message)
        .flatMap((block) => [block, ...(block.get('tool_changes')?.items<Block>() ?? [])])
        .filter(({ value }) => isToolChange(value))
    : [],
);

const toolOf = ({ value }: RawJson<Block>): string =>
  JSON.stringify([
    textAt(value, 'tool', 'server_name'),
    textAt(value, 'tool', 'name') ?? textAt(value, 'tool', 'definition', 'name'),
  ]);

/**
 * Returns the system messages that put back what a summary drops. Text that clears at the next user message is left
 * out, since restating comes after that message. So are tool changes, if the summary's block carries them.
 */
export function instructionsToRestate(summarised: readonly Message[], summary?: Message): Message[] {
  const isCarried =
    !summary || rawBlocksOf(summary).some(({ value }) => listAt(value, 'tool_changes').length > 0);
  const changes = isCarried ? [] : summarised.flatMap(toolChangesIn);
  const effort = summarised.filter(isSystem).findLast(setsEffort);
  const all = [
    ...summarised.filter(isSystem).flatMap(textAlone),
    ...changes.map((change) => messageOf('system', [change])),
    ...(effort ? [effort.with({ content: [], clear_at: undefined })] : []),
  ];
  // An instruction that was repeated takes its latest place, where it overrides those before it.
  const prints = all.map(messagePrint);
  const latest = new Map(prints.map((print, at) => [print, at]));
  return all.filter((_, at) => latest.get(prints[at]!) === at);
}

function textAlone(message: Message): Message[] {
  const blocks = rawBlocksOf(message);
  const texts = blocks.filter((block) => block.value?.type === 'text');
  if (texts.length === 0 || message.value.clear_at === 'next_user_message') return [];
  if (texts.length === blocks.length && !setsEffort(message)) return [message];
  return [message.with({ content: texts, output_config: undefined })];
}

/** Leaves out the effort level and the tool changes that `later` messages have overridden. */
export function notOverridden(instructions: readonly Message[], later: readonly Message[]): Message[] {
  const stated = later.filter(isSystem);
  const changed = new Set(stated.flatMap(toolChangesIn).map(toolOf));
  return instructions.filter((instruction) =>
    setsEffort(instruction) && rawBlocksOf(instruction).length === 0
      ? !stated.some(setsEffort)
      : !toolChangesIn(instruction).some((change) => changed.has(toolOf(change))),
  );
}
