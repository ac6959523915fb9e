import {
  type BuiltRequest,
  classifyAttempt,
  isSetupFault,
  type Message,
  succeeded,
} from '@palimpsest/claude';
import { type Answer, callKey, type RunEvents } from '@palimpsest/domain';
import { Problem } from '@palimpsest/problem';
import retry from 'p-retry';
import type { RunContext } from './run-context.js';

const MAX_TRIES = 4;

/** One call of a trial, on a conversation as it stood at `revision`. */
export interface TrialCall {
  meta: RunEvents['run.answered']['meta'];
  built: BuiltRequest;
  conversation: string;
  revision: number;
  /** The number of the request's messages that the conversation has on record. */
  onBranch: number;
  held?: string[];
  /** Its request is in a `run.asked` of its own, so its answer need not repeat it. */
  isAsked?: true;
}

export const messagesIn = ({ request }: BuiltRequest): Message[] => request.get('messages')?.items() ?? [];

/** An outage or a wrong key says nothing about compaction. It is recorded, and halts the run if it lasts. */
export function sendUntilAnswered(
  context: RunContext,
  call: TrialCall,
  open: () => Promise<unknown>,
  wait = 0,
): Promise<Answer> {
  let transientFailure: Problem | undefined;
  const attempt = async (attemptNumber: number): Promise<Answer> => {
    const answer = await context.send(call.built, open, wait);
    const failure = failureOf(answer);
    if (!failure || !(failure.transient || isSetupFault(answer))) return answer;
    await recordCall(context, call, answer, 'failed');
    if (!failure.transient) throw callFailed(failure.detail);
    wait = answer.retryAfter ?? 2 ** (attemptNumber - 1);
    throw (transientFailure = callFailed(failure.detail));
  };
  // The context does the waiting, because it cuts a wait short when the run halts.
  return retry(attempt, {
    retries: MAX_TRIES - 1,
    minTimeout: 0,
    shouldRetry: ({ error }) => error === transientFailure,
  });
}

/**
 * Makes a call, unless its answer is on record. Only a refusal on the compacted side counts as a result; other
 * failures halt the run.
 */
export async function callOnce(context: RunContext, given: TrialCall): Promise<Answer> {
  const call = { ...given, isAsked: true as const };
  const recorded = context.answers.get(`${call.meta.trial}/${callKey(call.meta)}`);
  if (recorded) return recorded;
  const open = () => context.record({ type: 'run.asked', ...describeCall(call) });
  const answer = await sendUntilAnswered(context, call, open);
  const failure = call.meta.side === 'uncompacted' && failureOf(answer);
  await recordCall(context, call, answer, failure ? 'failed' : 'answered');
  if (failure) throw callFailed(failure.detail);
  return answer;
}

function describeCall({ meta, built, conversation, revision, onBranch }: TrialCall) {
  const request = built.request.with({ messages: undefined });
  const body = { request, added: messagesIn(built).slice(onBranch), betas: built.betas };
  return { meta, relies: [{ stream: conversation, revision }], body };
}

function recordCall(
  context: RunContext,
  call: TrialCall,
  answer: Answer,
  outcome: 'answered' | 'failed',
): Promise<void> {
  const { body, ...described } = describeCall(call);
  return context.record({
    type: 'run.answered',
    outcome,
    ...described,
    body: { ...answer, held: call.held, ...(!call.isAsked && body) },
  });
}

/** Returns why a call failed, and whether sending it again might help. */
export function failureOf(answer: Answer): { detail: string; transient: boolean } | undefined {
  const attempt = succeeded(answer) ? undefined : classifyAttempt(answer);
  if (!attempt || attempt.outcome === 'candidate') return undefined;
  return { detail: attempt.detail, transient: attempt.outcome === 'transient' };
}

const callFailed = (detail: string): Problem => new Problem('unavailable', 'call-failed', detail);
