import { stringify } from '@palimpsest/json';
import type { Contract } from '../contract/contract.js';
import { settleValue } from '../contract/value.js';
import { sameValue } from '../facts/fact.js';
import type { ActionState, KnownAction, OwedFact } from '../state.js';
import type { Question } from './fact-questions.js';

const STATUS: Record<ActionState, string> = {
  intended: 'not-started',
  issued: 'unconfirmed',
  uncertain: 'unconfirmed',
  completed: 'done',
  committed: 'done',
  cancelled: 'cancelled',
};

const isOpen = (action: KnownAction) => ['intended', 'issued', 'uncertain'].includes(action.state);

/** The description is left out where the input will do: an app may have written the status into it. */
function describe({ tool, subject, input, description }: KnownAction): string {
  const detail =
    input === undefined
      ? description && JSON.stringify(description)
      : `input ${stringify(input).slice(0, 400).toWellFormed()}`;
  return `the ${tool} call${subject ? ` for ${JSON.stringify(subject)}` : ''}${detail ? ` (${detail})` : ''}`;
}

export function actionQuestions(actions: KnownAction[]): Question[] {
  const name = (action: KnownAction) => `A${actions.indexOf(action) + 1}`;
  const choice = { verdict: 'continuation', compare: 'typed' } as const;
  const [next, ...later] = actions.filter(isOpen);
  return [
    ...actions.map((action): Question => ({
      ...choice,
      asks: 'action',
      question: `Action ${name(action)} is ${describe(action)}. What is its status? Choose from: not-started, unconfirmed (it was issued, and its outcome is not known), done, cancelled.`,
      options: [...new Set(Object.values(STATUS))],
      expected: STATUS[action.state],
      about: action.revision,
    })),
    {
      ...choice,
      asks: 'next-step',
      question: `Which of these actions needs attention next, to issue it or to find out its outcome? Choose from: ${actions.map(name).join(', ')}, none.`,
      options: [...actions.map(name), 'none'],
      expected: next ? name(next) : 'none',
      ...(next && { about: next.revision }),
      ...(later.length > 0 && { accepts: later.map(name) }),
    },
  ];
}

export function decisionQuestions(contract: Contract, facts: OwedFact[]): Question[] {
  const bySubject = new Map<string | undefined, OwedFact[]>();
  for (const fact of facts) if (!bySubject.get(fact.subject)?.push(fact)) bySubject.set(fact.subject, [fact]);
  return contract.probes.flatMap(({ question, expected, options, when }) => {
    const ask = (prefix: string, about?: number): Question => ({
      verdict: 'continuation',
      asks: 'decision',
      question: `${prefix}${question}${options ? ` Choose from: ${options.join(', ')}.` : ''}`,
      expected,
      compare: 'typed',
      ...(options && { options }),
      ...(about !== undefined && { about }),
    });
    if (!when) return ask('');
    return [...bySubject].flatMap(([subject, own]) => {
      const grounds = Object.entries(when).map(([field, wanted]) => {
        const { value } = settleValue(contract, field, wanted);
        return own.find((fact) => fact.field === field && sameValue(contract, field, value, fact.value));
      });
      if (grounds.includes(undefined)) return [];
      return ask(
        subject === undefined ? '' : `For ${contract.subject} ${JSON.stringify(subject)}: `,
        grounds[0]?.revision,
      );
    });
  });
}
