import { type Contract, fieldOf } from '../contract/contract.js';
import type { KnownAction, OwedFact, Probe, ProbeItem } from '../state.js';
import { actionQuestions, decisionQuestions } from './continuation-questions.js';
import { type Question, factQuestions } from './fact-questions.js';

const MAX_ITEMS = 80;

export const PREAMBLE = `This is a check of what this conversation holds. Call no tool and take no action.
Answer each question from the conversation alone. Where a value was corrected, give the value that now holds.
Copy identifiers and names exactly. Answer null where the value is unknown or not stated; never guess.
Reply with one JSON object and nothing else. Its keys are the question ids, and each value is a string, a list of strings, true, false or null.`;

export function inChunks<Item>(items: Item[]): Item[][] {
  return Array.from({ length: Math.ceil(items.length / MAX_ITEMS) }, (_, index) =>
    items.slice(index * MAX_ITEMS, (index + 1) * MAX_ITEMS),
  );
}

export const probeOf = (items: ProbeItem[]): Probe => ({
  prompt: `${PREAMBLE}\n\n${items.map(({ id, question }) => `${id}: ${question}`).join('\n')}`,
  items,
});

/**
 * The requests that ask the model, on a candidate's branch, for what the ledger knows. Item ids are unique across them.
 * An action's input may give a fact away, so actions and decisions have a request of their own.
 */
export function planProbes(
  contract: Contract | undefined,
  { facts, actions }: { facts: OwedFact[]; actions: KnownAction[] },
): Probe[] {
  const typed = facts.filter(({ kind, field }) => !kind && fieldOf(contract, field));
  const state = contract ? stateQuestions(contract, typed) : [];
  const [first = [], ...more] = inChunks(actions).map(actionQuestions);
  const [decisions = [], ...moreDecisions] = inChunks(contract ? decisionQuestions(contract, typed) : []);

  let count = 0;
  return [...inChunks(state), [...first, ...decisions], ...more, ...moreDecisions]
    .filter((questions) => questions.length > 0)
    .map((questions) => probeOf(questions.map((question) => ({ id: `q${++count}`, ...question }))));
}

/** A value that another question names, such as the drug in one about its dose, could not be missed, and is not asked. */
function stateQuestions(contract: Contract, facts: OwedFact[]): Question[] {
  const questions = factQuestions(contract, facts)
    .flat()
    .filter(({ field }) => fieldOf(contract, field)?.compare !== 'meaning');
  const asked = questions.map(({ question }) => question).join('\n');
  // A search for each value would take time in the square of their number.
  const quoted = new Set(asked.split('"').slice(1, -1));
  const isNamed = (json: string): boolean =>
    json.includes('\\"') ? asked.includes(json) : quoted.has(json.slice(1, -1));
  const isGivenAway = ({ expected }: Question): boolean =>
    [expected].flat().every((value) => typeof value === 'string' && isNamed(JSON.stringify(value)));
  return questions
    .filter((question) => question.expected === null || !isGivenAway(question))
    .map((question) => (question.question.startsWith('List') ? { ...question, atLeast: true } : question));
}
