import { Problem, type ProblemCode } from '@palimpsest/problem';

/**
 * Returns the problem of a store that no longer holds what was committed. `what` is a sentence without its full
 * stop.
 */
export const damaged = (code: ProblemCode, what: string, details: Record<string, unknown> = {}): Problem =>
  new Problem('integrity', code, `${what}. Run \`palimpsest verify\` to see what was changed.`, details);

export const ledgerClosed = (): Problem =>
  new Problem('unavailable', 'ledger-closed', 'The ledger has been closed.');

export const storeGone = (file: string): Problem =>
  new Problem(
    'unavailable',
    'store-gone',
    `${file} was moved, deleted or replaced while in use. Restart the server or the command.`,
  );

export const UNREACHABLE = 'store-unreachable';

export const unreachable = (store: string, cause: string): Problem =>
  new Problem(
    'unavailable',
    UNREACHABLE,
    `${store} cannot be reached (${cause}). Check that it is running, and try again.`,
  );

export const outcomeUnknown = (store: string): Problem =>
  new Problem(
    'unavailable',
    'outcome-unknown',
    `${store} did not confirm the append, which may or may not be recorded. ` +
      'Send it again with the same idempotency key, and it will be recorded once.',
  );

export const eventAltered = (position: number): Problem =>
  damaged('event-altered', `Event ${position} is missing or is not as it was committed`, { position });
