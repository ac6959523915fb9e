import { RawJson } from '@palimpsest/json';
import { invalidField } from '@palimpsest/problem';
import { cachedBranch, countBreakpoints, MAX_BREAKPOINTS, withoutBreakpoints } from './breakpoints.js';
import { withoutCredentials } from './credentials.js';
import { holdsThinking } from './cut.js';
import { isObject, isStrings, listAt, textAt, valueAt } from './fields.js';
import { toolChangesIn } from './instructions.js';
import { blocksOf, type Configuration, type Message, messageOf, withBlocks } from './message.js';
import { withPrompt } from './prompted.js';

/** Raise this version whenever the same input would give another request. That makes open candidates stale. */
export const BUILDER_VERSION = 2;
export const MAX_INSTRUCTIONS_LENGTH = 16_384;
export const CONTROL_PROMPT = 'Reply with the single word OK.';

const ON_DEMAND_BETA = 'compact-2026-09-04';
const INLINE_TOOLS_BETA = 'inline-tools-2026-09-15';
export const THINKING_CONTROLS_BETA = 'thinking-binding-controls-2026-08-01';
export const ANSWER_TOKENS = 4096;

/** No later request begins with a probe's or a control's prompt, so caching it would only add the price of a write. */
const UNCACHED = { cache_control: undefined };

export type Control = 'positive' | 'positive-restated' | 'negative';

export interface BuiltRequest {
  request: RawJson;
  betas: string[];
}

export interface RequestInput {
  configuration: Configuration;
  messages: readonly Message[];
  /** The app's other request fields, as `checkParameters` passed them. Its `betas` join the builder's. */
  parameters?: RawJson;
  /** For a probe or control: a budget in place of the usual one. */
  maxTokens?: number;
}

export function summaryRequest(
  input: RequestInput & { maxTokens: number; instructions?: string },
): BuiltRequest {
  const { instructions } = input;
  if (instructions !== undefined && instructions.length > MAX_INSTRUCTIONS_LENGTH) {
    throw invalidField('instructions', `must be at most ${MAX_INSTRUCTIONS_LENGTH} characters.`);
  }
  const compaction = { type: 'summarize', instructions: instructions || undefined };
  // Only under this beta does the block carry the tool changes of the messages that it replaces.
  const changesTools = input.messages.some((message) => toolChangesIn(message).length > 0);
  return build(input, input.maxTokens, { compaction }, [
    ON_DEMAND_BETA,
    ...(changesTools ? [INLINE_TOOLS_BETA] : []),
  ]);
}

/**
 * Asks a question on a fork of the candidate's branch. `sharesBranch` caches that branch for another probe, if the
 * app caches at all.
 */
export function probeRequest(
  input: RequestInput & { prompt: string; instructions?: readonly Message[]; sharesBranch?: boolean },
): BuiltRequest {
  const caches = input.sharesBranch && valueAt(input.parameters?.value, 'cache_control') != null;
  const messages = withPrompt(
    caches ? cachedBranch(input) : input.messages,
    input.prompt,
    input.instructions,
  );
  return buildInert({ ...input, messages }, UNCACHED, []);
}

/** Tests that kept thinking is still bound to the conversation, and that the API would say if it were not. */
export function controlRequest(
  input: RequestInput & { control: Control; instructions?: readonly Message[] },
): BuiltRequest {
  const history = input.control === 'negative' ? alterBeforeThinking(input.messages) : input.messages;
  const instructions = input.control === 'positive-restated' ? (input.instructions ?? []) : [];
  const given = input.parameters?.get('thinking');
  const isOn = ['enabled', 'adaptive'].includes(textAt(given?.value, 'type') ?? '');
  const thinking = (given && isOn ? given : RawJson.of({ type: 'adaptive' })).with({
    block_binding: { prefix_mismatch_behavior: 'error' },
  });
  const messages = withPrompt(history, CONTROL_PROMPT, instructions);
  return buildInert({ ...input, messages }, { ...UNCACHED, thinking }, [THINKING_CONTROLS_BETA]);
}

/** Returns the betas without which the API refuses these messages. */
export function betasFor(messages: readonly Message[]): string[] {
  const betas = new Set<string>();
  for (const message of messages) {
    if (valueAt(message.value, 'clear_at')) betas.add('mid-conversation-system-clear-at-2026-08-21');
    if (valueAt(message.value, 'output_config')) betas.add('mid-conversation-output-config-2026-07-01');
    for (const block of blocksOf(message))
      if (block.type === 'compaction') betas.add(block.signature ? ON_DEMAND_BETA : 'compact-2026-01-12');
    for (const { value } of toolChangesIn(message)) {
      const isInline = textAt(value, 'tool', 'type') === 'tool_definition';
      betas.add(isInline ? INLINE_TOOLS_BETA : 'mid-conversation-tool-changes-2026-07-01');
    }
  }
  return [...betas];
}

const SET_BY_BUILDER = ['model', 'system', 'tools', 'messages', 'compaction', 'stream', 'thread'];
const REFUSED_BESIDE_COMPACTION = [
  'context_management',
  'stop_sequences',
  'output_format',
  'output_config.format',
  'output_config.task_budget.remaining',
];

export function checkParameters(raw: RawJson, field = 'parameters'): RawJson {
  const parameters = raw.value;
  if (!isObject(parameters)) throw invalidField(field, 'must be an object of Messages API request fields.');
  const isGiven = (path: string): boolean => valueAt(parameters, ...path.split('.')) != null;
  const reserved = SET_BY_BUILDER.find(isGiven);
  if (reserved) throw invalidField(`${field}.${reserved}`, 'is decided by the gate. Leave it out.');
  const forcesTool = ['any', 'tool'].includes(textAt(parameters, 'tool_choice', 'type') ?? '');
  const refused = forcesTool ? 'tool_choice' : REFUSED_BESIDE_COMPACTION.find(isGiven);
  if (refused)
    throw invalidField(`${field}.${refused}`, 'is refused by the API beside compaction. Leave it out.');
  if (withoutCredentials(raw) !== raw)
    throw invalidField(
      `${field}.mcp_servers`,
      'holds an authorization_token, which would be stored. Leave it out.',
    );
  const { betas, max_tokens: maxTokens } = parameters;
  if (betas != null && !isStrings(betas)) {
    throw invalidField(`${field}.betas`, 'must be a list of strings.');
  }
  if (maxTokens != null && !(Number.isSafeInteger(maxTokens) && Number(maxTokens) > 0)) {
    throw invalidField(`${field}.max_tokens`, 'must be a whole number above 0.');
  }
  return raw;
}

/** The tools stay listed, since kept thinking is bound to them, but none can be called. */
export function buildInert(input: RequestInput, fields: object, betas: string[]): BuiltRequest {
  const hasTools =
    Boolean(input.configuration.tools?.items().length) ||
    betasFor(input.messages).some((beta) => beta.includes('tool')) ||
    listAt(input.parameters?.value, 'mcp_servers').length > 0;
  const given = valueAt(input.parameters?.value, 'max_tokens');
  const toolChoice = hasTools ? { type: 'none' } : undefined;
  return build(
    input,
    Math.max(input.maxTokens ?? 0, typeof given === 'number' ? given : ANSWER_TOKENS),
    { ...fields, tool_choice: toolChoice },
    betas,
  );
}

export function build(input: RequestInput, maxTokens: number, fields: object, betas: string[]): BuiltRequest {
  const { configuration, messages, parameters = RawJson.of({}) } = input;
  const { model, system, tools } = configuration;
  // The API wants max_tokens above a manual thinking budget.
  const thinkingBudget = Number(valueAt(parameters.value, 'thinking', 'budget_tokens')) || 0;
  const budget = maxTokens > thinkingBudget ? maxTokens : maxTokens + thinkingBudget;
  const appBetas = listAt(parameters.value, 'betas').filter((beta) => typeof beta === 'string');
  // An app moves its breakpoint along, while the record keeps each message as it was first sent.
  const fixed = countBreakpoints([system, tools]);
  const automatic = Number(
    valueAt(parameters.value, 'cache_control') != null && !('cache_control' in fields),
  );
  const fits = fixed + automatic + countBreakpoints(messages) <= MAX_BREAKPOINTS;
  const outline = parameters.with({
    betas: undefined,
    model,
    max_tokens: budget,
    system,
    tools,
    messages: [],
    ...fields,
    ...(!fits && fixed >= MAX_BREAKPOINTS && UNCACHED),
  });
  // The messages stay apart, so that a long request is never copied whole.
  const sent = RawJson.ofItems(fits ? messages : messages.map(withoutBreakpoints));
  return {
    request: RawJson.ofMembers(new Map(outline.members()).set('messages', sent)),
    betas: [...new Set([...betasFor(messages), ...betas, ...appBetas])],
  };
}

function alterBeforeThinking(messages: readonly Message[]): Message[] {
  const thinking = messages.findLastIndex(holdsThinking);
  if (thinking < 1)
    throw invalidField('messages', 'must keep a thinking block after the summary for this control.');
  const alteration = RawJson.of({ type: 'text', text: 'This sentence was added as a negative control.' });
  const target = messages.findLastIndex(
    (message, at) => at > 0 && at < thinking && message.value.role === 'user',
  );
  // Where the kept turns open with the thinking there is no message to alter, and a new one changes the prefix.
  if (target === -1) return messages.toSpliced(1, 0, messageOf('user', [alteration]));
  return messages.map((message, at) => (at === target ? withBlocks(message, [alteration]) : message));
}
