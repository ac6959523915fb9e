import { formatAnswer } from '@palimpsest/checks';
import { answerCheck, recordProbeAnswer } from '@palimpsest/gate';
import { RawJson, stringify } from '@palimpsest/json';
import { bodyAt, storedEvents } from '@palimpsest/runtime';
import { readLiterally } from './claude/reader.js';

export { scriptedSummary } from '../../libs/jobs/src/sample/scripted-model.js';

/** Claude's answer with this text. Anything else is written as JSON. */
export const textAnswer = (text) => ({
  status: 200,
  requestId: 'scripted-sample',
  response: RawJson.of({
    type: 'message',
    role: 'assistant',
    content: [{ type: 'text', text: typeof text === 'string' ? text : JSON.stringify(text) }],
    stop_reason: 'end_turn',
  }),
});

/** The literal reader's answer to an inventory or a cross-check, as an HTTP body. */
export const literalAnswer = ({ request }) =>
  JSON.parse(stringify(textAnswer(readLiterally(JSON.parse(stringify(request))))));

/**
 * Answers each probe that the gate issues. `valueOf` answers a question, by default with its label.
 * `check(literal, next)` may give another answer to an inventory or a cross-check than the literal reader's.
 * `caller` may be a function that gives each request's caller.
 */
export async function answerProbes(
  workspace,
  caller,
  from,
  valueOf = (item) => item.expected,
  check = undefined,
) {
  let view = from;
  while (view.next.kind === 'probe') {
    const next = JSON.parse(stringify(view.next));
    const { probe } = (await bodyAt(storedEvents(workspace.ledger, view.conversation), next.issued)).value;
    const literal = probe ? undefined : readLiterally(next.request);
    const text = probe ? formatAnswer(probe, valueOf) : (check?.(literal, next) ?? literal);
    view = await recordProbeAnswer(
      workspace,
      typeof caller === 'function' ? caller() : caller,
      view.id,
      textAnswer(text),
    );
  }
  return view;
}

/** Answers each request of a check after the fact. `edit` is as `check` above. */
export async function answerChecks(workspace, caller, from, edit = (literal, _next) => literal) {
  let view = from;
  while (view.next.kind === 'probe') {
    const next = JSON.parse(stringify(view.next));
    view = await answerCheck(workspace, caller, view.id, textAnswer(edit(readLiterally(next.request), next)));
  }
  return view;
}
