// Lets a qualification run put other text through the cross-check that a real candidate had. Nothing here writes.
import {
  askAgain,
  type CrossCheck,
  type Quotations,
  readCrossCheck,
  type Treatment,
} from '@palimpsest/checks';
import { answerText, type BuiltRequest, stopReasonOf, summaryText } from '@palimpsest/claude';
import { type Answer, checksOf, cutOf, isCrossCheck } from '@palimpsest/domain';
import { bodyAt, eventAt, operator, PERMISSIONS, storedEvents, type Workspace } from '@palimpsest/runtime';
import { questionRequest } from '../compactions/build-request.js';
import { onCompaction, resolveCompaction } from '../compactions/on-compaction.js';
import { screenSummary } from '../compactions/screen-candidate.js';
import { contextText } from '../conversations/configuration.js';
import { candidateMessage, keptBranch } from '../conversations/materials.js';
import { assess, lacksMost } from '../meaning/assessment.js';
import { crossCheckQuestions } from '../meaning/cross-check.js';
import { type Owed, readOwed } from '../meaning/owed.js';
import type { CrossCheckQuestion, Question } from '../meaning/question.js';
import { readRecall } from '../meaning/recall.js';
import { hasFalseStatement } from '../meaning/repair.js';
import { quotationsIn, sourceMessages } from '../meaning/source.js';
import { weigh, type Weighed } from '../meaning/weigh.js';

/** What the checker made of a summary. With `error`, a request got no answer that could be read. */
export type CheckerReading = Weighed & { error?: string };

/** A candidate's cross-check, on its conversation as it stood then. */
export interface ReplayedCheck {
  summary: string;
  owed: Owed;
  /** How the real cross-check said that the summary treats each owed item. */
  treatments: Treatment[];
  quotations: Quotations;
  /** The event as of which requests are built, and the number of messages on the branch there. */
  at: { revision: number; position: number; messages: number };
  /** Builds a request that asks the agent's own model something about the source. */
  ask(prompt: string): Promise<BuiltRequest>;
  /** Has the contract's checker read this text in the candidate's place. */
  read(summary: string, send: (built: BuiltRequest) => Promise<Answer>): Promise<CheckerReading>;
}

/** Returns nothing where the latest candidate had no cross-check, or had it in parts. */
export async function replayCheck(workspace: Workspace, id: string): Promise<ReplayedCheck | undefined> {
  const { ledger, streams } = workspace;
  const { target, revision: opened } = await resolveCompaction(workspace, operator, id, PERMISSIONS.record);
  const compaction = await streams.read(target, ({ state }) => structuredClone(state.compactions[opened]));
  const candidate = compaction?.candidates.at(-1);
  const revision = candidate?.evaluation.screen;
  if (!compaction || !candidate || revision === undefined) return undefined;
  const requests = checksOf(compaction, candidate).filter(isCrossCheck);
  if (requests.length === 0 || requests.some(({ part }) => part)) return undefined;

  const events = storedEvents(ledger, target.stream);
  const { position = 0 } = (await eventAt(events, revision)).envelope;
  const { state } = await streams.readAt(target, position);
  const history = { ...events, ledger, revision, state };
  const tail = keptBranch(history, compaction);
  const owed = await readOwed(history, compaction);
  const messages = await sourceMessages(history, compaction, tail);
  const [quotations, cut] = [quotationsIn(history, compaction, tail), cutOf(compaction.covers)];
  const context = await contextText(history, compaction.configuration);
  const build = (question: Question) => questionRequest(history, compaction, { question, tail });
  const treatments: Treatment[] = [];
  for (const { answer } of requests)
    if (answer)
      treatments.push(...(((await bodyAt(history, answer.revision)).value as CrossCheck).treatments ?? []));

  /** As at the gate, a tool call is forbidden once it is tried, and what cannot be believed is asked for once more. */
  async function readOne(
    summary: string,
    question: CrossCheckQuestion,
    send: (built: BuiltRequest) => Promise<Answer>,
    isRepeat = false,
  ): Promise<CheckerReading> {
    const answer = await send(await build(question));
    if (stopReasonOf(answer) === 'tool_use' && !question.forbidsTools)
      return readOne(summary, { ...question, forbidsTools: true }, send, isRepeat);
    const reply = answerText(answer);
    if ('error' in reply) return { charges: [], missing: [], omitted: [], error: reply.error };
    const found = await readCrossCheck(reply.text, { ...question, summary, quotations, cut, context });
    const weighed = weigh(found, question.owed);
    const problems = found.doubts.flatMap(({ detail, final }) => (final ? [] : detail));
    if (isRepeat || problems.length === 0 || weighed.charges.some(({ result }) => result === 'fail'))
      return weighed;
    const again = await readOne(
      summary,
      { ...question, prompt: askAgain(question.prompt, problems) },
      send,
      true,
    );
    return merged([weigh({ ...found, doubts: [] }, question.owed), again]);
  }

  return {
    summary: summaryText(await candidateMessage(history, candidate.revision)),
    owed,
    treatments,
    quotations,
    at: { revision, position, messages: messages.length },
    ask: (prompt) => build({ prompt }),
    async read(summary, send) {
      const { findings } = await screenSummary(history, compaction, summary, owed);
      const readings: CheckerReading[] = [];
      for (const question of await crossCheckQuestions(
        history,
        compaction,
        { summary, tail, findings },
        owed,
      ))
        readings.push(await readOne(summary, question, send));
      return merged(readings);
    },
  };
}

const merged = (readings: CheckerReading[]): CheckerReading => ({
  charges: readings.flatMap(({ charges }) => charges),
  missing: readings.flatMap(({ missing }) => missing),
  omitted: readings.flatMap(({ omitted }) => omitted),
  error: readings.find(({ error }) => error)?.error,
});

/** Whether the latest candidate left something out and said nothing false, which an enforcing gate mends with pins. */
export async function onlyOmits(workspace: Workspace, id: string): Promise<boolean> {
  let omits = false;
  await onCompaction(workspace, operator, id, PERMISSIONS.record, async (transaction, compaction) => {
    const candidate = compaction.candidates.at(-1);
    if (candidate?.evaluation.screen === undefined) return;
    const assessment = await assess(transaction, compaction, candidate);
    omits =
      assessment.missing.length + assessment.omitted.length > 0 &&
      !assessment.errored &&
      !lacksMost(compaction, assessment) &&
      !hasFalseStatement(assessment, await readRecall(transaction, compaction, candidate));
  });
  return omits;
}
