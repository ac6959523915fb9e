import { hasCode } from '@palimpsest/problem';
import retry from 'p-retry';
import { UNREACHABLE } from './problems.js';

/** Ten seconds is long enough for a database to restart, and short enough that callers hear of an outage. */
const RETRY_FOR_MS = 10_000;

/** Repeats `attempt` for up to ten seconds while the store cannot be reached. `attempt` must be safe to repeat. */
export async function retryWhileUnreachable<T>(attempt: () => Promise<T>): Promise<T> {
  const began = performance.now();
  // Every statement passes through here and nearly all succeed, so only a failed one pays for the retry helper.
  try {
    return await attempt();
  } catch (error) {
    if (!hasCode(error, UNREACHABLE) || performance.now() - began >= RETRY_FOR_MS) throw error;
  }
  return retry(attempt, {
    retries: Infinity,
    minTimeout: 10,
    maxTimeout: 500,
    maxRetryTime: Math.max(0, RETRY_FOR_MS - (performance.now() - began)),
    shouldRetry: ({ error }) => hasCode(error, UNREACHABLE),
  });
}
