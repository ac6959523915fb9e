import { RawJson } from '@palimpsest/json';
import { cachedBranch, countBreakpoints, withoutBreakpoints } from './breakpoints.js';
import { listAt, textAt } from './fields.js';
import type { Message } from './message.js';
import { perPart } from './per-part.js';
import { withPrompt } from './prompted.js';
import { type RequestInput, betasFor, build, buildInert, type BuiltRequest } from './request.js';

/** The app runs these tools, so a call of one does nothing here. Any other typed tool may run on the API's side. */
const CLIENT_TOOL = /^(?:custom$|bash_|text_editor_|computer_|memory_)/;

export interface SourceQuestion extends RequestInput {
  prompt: string;
  maxTokens: number;
  /** Another model than the agent's. It has no cache to share, and may not take the agent's settings. */
  model?: string;
  forbidsTools?: boolean;
}

/**
 * Asks a question on the branch as it stands. It repeats the agent's own prefix, `tool_choice` and thinking settings,
 * since a change of any of them would lose the cache. The prompt tells the model to call no tool.
 */
export function sourceRequest(input: SourceQuestion): BuiltRequest {
  const model = input.model ?? input.configuration.model;
  const ownSettings =
    model === input.configuration.model ? {} : { thinking: undefined, output_config: undefined };
  const basis = {
    ...input,
    configuration: { ...input.configuration, model },
    parameters: (input.parameters ?? RawJson.of({})).with({ cache_control: undefined, ...ownSettings }),
    messages: withPrompt(cachedBranch(input), input.prompt),
  };
  return input.forbidsTools || mayRunTools(input)
    ? buildInert(basis, {}, [])
    : build(basis, input.maxTokens, {}, []);
}

const mayAddTool = perPart(({ text }: Message) => text.includes('"tool_addition"'));

/**
 * Does all the work on a message that follows its length. A request that is then built from many such messages
 * only looks the results up, so a server can prepare a long branch a little at a time.
 */
export function prepareForRequests(message: Message): void {
  const forms = [message, withoutBreakpoints(message)];
  betasFor(forms);
  countBreakpoints(forms);
  mayAddTool(message);
}

function mayRunTools({ configuration, parameters, messages }: RequestInput): boolean {
  const tools = (configuration.tools?.items() ?? []).map(({ value }) => textAt(value, 'type') ?? 'custom');
  return (
    tools.some((type) => !CLIENT_TOOL.test(type)) ||
    listAt(parameters?.value, 'mcp_servers').length > 0 ||
    messages.some(mayAddTool)
  );
}
