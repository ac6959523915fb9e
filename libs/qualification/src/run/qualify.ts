import { LISTED_PRICES, type Prices } from '@palimpsest/claude';
import { callKey, type Draft } from '@palimpsest/domain';
import { stateOf, trialStream } from '@palimpsest/gate';
import { Problem } from '@palimpsest/problem';
import { billingEvents, callsIn } from '@palimpsest/reporting';
import { bodyOf, storedEvents, type Workspace } from '@palimpsest/runtime';
import { recordScore } from '../runs.js';
import { readPlan } from '../score/record.js';
import { trialName } from '../suite/suite.js';
import { Budget } from './budget.js';
import type { Endpoint } from './endpoint.js';
import type { PlannedRun } from './plan-run.js';
import { runDrill } from './run-drill.js';
import { conversationName, RunContext, sideName } from './run-context.js';
import { runTrial } from './trial.js';

const DEFAULT_CONCURRENCY = 4;

export interface RunOptions {
  /** How many trials run at once, and how many calls may be in flight. */
  concurrency?: number;
  /** The spending cap for the whole run, including what it spent before an interruption. */
  maxUsd?: number;
  prices?: Prices;
  signal?: AbortSignal;
  onProgress?: (done: number, total: number) => void;
}

/**
 * Runs what is left of a planned run, and records its score. Returns the problem that stopped it short, if
 * any.
 */
export async function qualify(
  workspace: Workspace,
  { run, plan, contract }: PlannedRun,
  endpoint: Endpoint,
  { concurrency = DEFAULT_CONCURRENCY, maxUsd, prices = LISTED_PRICES, signal, onProgress }: RunOptions = {},
): Promise<Problem | undefined> {
  const budget = new Budget(prices, plan.configuration.model, maxUsd);
  const context = new RunContext(workspace, run, plan, contract, endpoint, budget, concurrency);
  signal?.addEventListener('abort', () =>
    context.halt(new Problem('conflict', 'interrupted', 'It was interrupted.')),
  );
  await context.record({ type: 'run.started', meta: {}, body: {} });
  await carryOver(context);
  const drilled = await loadProgress(context);
  for (const drill of plan.drills)
    if (!drilled.has(drill) && !context.haltedBy) await runDrill(context, drill);

  const { tried } = await stateOf(workspace, run);
  const left = [...plan.trials.keys()].filter((trial) => !tried[trial]);
  let done = plan.trials.length - left.length;
  const work = async (): Promise<void> => {
    while (left.length > 0 && !context.haltedBy) {
      await runTrial(context, left.shift() as number);
      done++;
      onProgress?.(done, plan.trials.length);
    }
  };
  const workers = Math.min(concurrency, left.length);
  await Promise.all(Array.from({ length: workers }, () => work().catch((error) => context.halt(error))));
  const { haltedBy } = context;
  if (haltedBy && !(haltedBy instanceof Problem)) throw haltedBy as Error;
  await recordScore(workspace, run);
  return done < plan.trials.length ? (haltedBy as Problem) : undefined;
}

/** Loads the answers and costs from before an interruption, and returns the drills that have run. */
async function loadProgress({ workspace, run, plan, answers, budget }: RunContext): Promise<Set<string>> {
  const { ledger } = workspace;
  const drilled = new Set<string>();
  const begun = new Set<number>();
  const { tried } = await stateOf(workspace, run);
  for await (const page of storedEvents(ledger, run.stream).events({})) {
    for (const { envelope, body } of page) {
      if (envelope.type === 'run.drilled') drilled.add(envelope.meta.drill);
      if (envelope.type !== 'run.answered' || envelope.outcome !== 'answered') continue;
      const { trial } = envelope.meta;
      begun.add(trial);
      if (tried[trial]) continue;
      const answer = bodyOf<'run.answered'>({ envelope, body });
      answers.set(`${trial}/${callKey(envelope.meta)}`, {
        status: answer.value.status,
        response: answer.get('response'),
      });
    }
  }
  const compacted = [...plan.trials.keys()]
    .filter((trial) => begun.has(trial))
    .map((trial) =>
      trialStream(ledger, run.scope, conversationName(run.stream, sideName(trial, 'compacted'))),
    );
  budget.add(await callsIn(billingEvents(ledger, run.stream)));
  // A request of the gate that has no usage was held back by a halt, or has its failure in the run's stream.
  for (const stream of compacted)
    budget.add(
      (await callsIn(billingEvents(ledger, stream))).filter(
        ({ usage, category }) => usage ?? category !== 'failedAttempts',
      ),
    );
  return drilled;
}

/** Copies the earlier run's answers for the carried cases. They are scored again, and its adjudications stay behind. */
async function carryOver(context: RunContext): Promise<void> {
  const { workspace, plan, run } = context;
  if (!plan.carried) return;
  const { run: stream, cases } = plan.carried;
  const source = storedEvents(workspace.ledger, stream);
  const earlier = await readPlan(workspace.ledger, stream);
  const { tried } = await stateOf(workspace, run);
  const wanted = new Map(
    plan.trials.flatMap((trial, index) =>
      cases.includes(trial.case) && !tried[index] ? [[trialName(trial), index]] : [],
    ),
  );
  const copies: Draft[] = [];
  const asked = new Map<string, Draft>();
  for await (const page of source.events({})) {
    for (const event of page) {
      const { envelope } = event;
      if (envelope.type !== 'run.asked' && envelope.type !== 'run.answered' && envelope.type !== 'run.tried')
        continue;
      const original = earlier.trials[envelope.meta.trial];
      const trial = original && wanted.get(trialName(original));
      if (trial === undefined) continue;
      const copy = {
        type: envelope.type,
        outcome: 'outcome' in envelope ? envelope.outcome : undefined,
        meta: { ...envelope.meta, trial, carried: true },
        relies: [{ stream, revision: envelope.revision }, ...(envelope.relies ?? [])],
        body: bodyOf(event),
      } as Draft;
      // A request is copied only with its answer, since one that was lost is the earlier run's to count.
      const key = envelope.type === 'run.tried' ? '' : `${trial}/${callKey(envelope.meta)}`;
      if (envelope.type === 'run.asked') asked.set(key, copy);
      else copies.push(...[asked.get(key) ?? []].flat(), copy);
    }
  }
  await context.record(...copies);
}
