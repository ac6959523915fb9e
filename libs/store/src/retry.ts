import { hasCode } from '@palimpsest/problem';
import retry from 'p-retry';
import { UNREACHABLE } from './problems.js';

/** Ten seconds is long enough for a database to restart, and short enough that callers hear of an outage. */
const RETRY_FOR_MS = 10_000;

/** Repeats `attempt` for up to ten seconds while the store cannot be reached. `attempt` must be safe to repeat. */
export const retryWhileUnreachable = <T>(attempt: () => Promise<T>): Promise<T> =>
  retry(attempt, {
    retries: Infinity,
    minTimeout: 10,
    maxTimeout: 500,
    maxRetryTime: RETRY_FOR_MS,
    shouldRetry: ({ error }) => hasCode(error, UNREACHABLE),
  });
