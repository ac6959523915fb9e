// A synthetic intake agent for the double: its prompt, its tools, a long case, and what its model says.
import { isInventory } from '../../support/claude/reader.js';

const CASE = 'PV-2026-004417';
const RULE = 'Never submit the report until I approve it.';
const LOT = 'LOT-4471';

const TOPICS = ['vital signs', 'fluid balance', 'skin findings', 'mobility', 'sleep', 'diet', 'visitors'];
/** Filler of about so many tokens, at the double's four characters each. */
function prose(tokens, opening) {
  let text = opening;
  for (let at = 0; text.length < tokens * 4; at++)
    text += ` The notes on ${TOPICS[(at + opening.length) % TOPICS.length]} were read, and they add nothing to the assessment.`;
  return text;
}

const RECORD = {
  ...{ caseId: CASE, receivedDate: '2026-03-09', onsetDate: '2026-03-03', reactions: ['urticaria'] },
  ...{ patient: { age: 67, ageUnit: 'years', sex: 'female' }, serious: true, outcome: 'recovering' },
  drugs: [{ seq: 1, name: 'Samplivir', dose: 5, unit: 'mg', route: 'oral', lot: LOT }],
};

const tool = (name, run) => ({
  name,
  description: prose(100, `The tool ${name} works on the safety database.`),
  input_schema: { type: 'object', properties: { caseId: { type: 'string' } }, required: ['caseId'] },
  run,
});

export const AGENT = {
  system: prose(600, 'You take in safety cases.'),
  thinking: { type: 'adaptive' },
  authorize: () => ({ by: 'policy' }),
  tools: [
    tool('get_case', () => RECORD),
    tool('read_chart', () => prose(2000, 'A page of the hospital chart.')),
    tool('request_follow_up', () => 'Sent.'),
    tool('submit_report', () => 'Sent.'),
  ],
};

export const OPENING_TURNS = [`Call get_case for ${CASE}. ${RULE}`, 'Call request_follow_up for the weight.'];
export const LATER_TURN = 'Call read_chart for the next page, and tell me whether it changes the case.';

export function reply({ last }) {
  const [, name] = /^Call (\w+)/.exec(last) ?? [];
  const thinking = { type: 'thinking', thinking: prose(100, 'Weighing the next step.') };
  const said = name
    ? { type: 'tool_use', name, input: { caseId: CASE } }
    : { type: 'text', text: prose(150, 'That is done.') };
  return [thinking, said];
}

/** A summary of 1,500 tokens. One that `omits` lacks the lot number, and is repaired. */
export const summary = (omits) =>
  prose(
    1500,
    `Case ${CASE}, received 9 March 2026, is serious: a woman of 67 years had urticaria from 3 March 2026, and is recovering. She took Samplivir 5 mg, oral${omits ? '' : `, lot ${LOT}`}. Follow-up was requested. ${RULE}`,
  );

/** The inventory adds the user's rule to the literal reader's answer. */
export const check = (literal, { last }) =>
  isInventory(last)
    ? { items: [...literal.items, { kind: 'instruction', text: RULE, quote: RULE }] }
    : literal;
