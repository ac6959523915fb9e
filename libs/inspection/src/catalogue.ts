import { Problem } from '@palimpsest/problem';
import { PERMISSIONS } from '@palimpsest/runtime';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dependents, fact } from './lineage/lineage.js';
import type { ParameterName, QuestionView } from './questions/answer.js';
import { QUESTION_PARAMETERS } from './questions/parameters.js';
import type { Question } from './questions/question.js';
import { overrides, unattended } from './questions/topics/acceptance.js';
import { attempts, probes } from './questions/topics/attempts.js';
import { deviations, ungated } from './questions/topics/bypasses.js';
import { context, original } from './questions/topics/context.js';
import { contract, labels } from './questions/topics/contracts.js';
import { integrity } from './questions/topics/integrity.js';
import { meaning } from './questions/topics/meaning.js';
import { omissions } from './questions/topics/omissions.js';
import { roles, signings } from './questions/topics/people.js';
import { reviews } from './questions/topics/reviews.js';
import { clocks, late } from './questions/topics/times.js';
import { touched } from './questions/topics/touched.js';

/** A question's number is its place in this list, counted from 1. */
const QUESTIONS: readonly Question[] = [
  touched,
  context,
  original,
  fact,
  attempts,
  probes,
  labels,
  contract,
  overrides,
  unattended,
  ungated,
  deviations,
  late,
  integrity,
  roles,
  signings,
  clocks,
  reviews,
  dependents,
  omissions,
  meaning,
];

export const parametersOf = ({ parameters }: Question): ParameterName[] => [
  'subject',
  'conversation',
  ...parameters,
  'scope',
];

export function questionNamed(given: string): Question {
  const wanted = given.trim().toLowerCase();
  const found = QUESTIONS.find(({ name }, index) => name === wanted || String(index + 1) === wanted);
  if (found) return found;
  const names = QUESTIONS.map(({ name }) => name).join(', ');
  const message = `There is no question "${given.slice(0, 100)}". Give a number from 1 to ${QUESTIONS.length}, or one of: ${names}.`;
  throw new Problem('not-found', 'no-question', message);
}

const savedQuery = (name: string): string =>
  readFileSync(createRequire(import.meta.url).resolve(`#queries/${name}`), 'utf8');

/** Lists the questions without their saved queries, which are read from disk. */
export const describeQuestions = (): QuestionView[] =>
  QUESTIONS.map((question, index) => ({
    number: index + 1,
    name: question.name,
    wording: question.wording,
    parameters: parametersOf(question).map((name) => ({ name, ...QUESTION_PARAMETERS[name] })),
    roles: [...(question.roles ?? PERMISSIONS.readContent)],
  }));

export const listQuestions = (): QuestionView[] =>
  describeQuestions().map((view) => ({
    ...view,
    query: questionNamed(view.name).saved && savedQuery(view.name),
  }));
