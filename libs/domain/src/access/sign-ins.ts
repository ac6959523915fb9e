import type { Aggregate } from '../aggregate.js';
import type { Failure, SessionTerms, UsedChallenge, UsedCode } from './events.js';

export const MAX_FAILURES = 5;
export const LOCKOUT_MINUTES = 15;
/** A further sign-in ends the oldest session. */
const MAX_SESSIONS = 20;
const KEPT_LOCKOUTS = 10;
/** How long a passkey has to answer a challenge. */
export const CHALLENGE_SECONDS = 5 * 60;

export interface Session extends SessionTerms {
  revision: number;
}

export interface SignInState {
  /** Wrong passwords and codes in a row, since the last lockout. */
  failures: number;
  lockedUntil?: string;
  /** When each of the latest lockouts was to end. */
  lockouts: string[];
  sessions: Session[];
  /** No code of this step, or of an earlier one, is taken again. */
  lastCode?: UsedCode;
  /** The challenges that passkeys have answered lately. None is taken again. */
  challenges?: UsedChallenge[];
  signings: number;
}

export const isGuess = (failure: Failure): boolean =>
  failure === 'wrong-password' || failure === 'wrong-code';

/**
 * Returns whether the account is locked. A lockout with over twice its length left is ignored, since the
 * clock must have been put back.
 */
export function isLocked({ lockedUntil = '' }: SignInState, time: string): boolean {
  const minutesLeft = (Date.parse(lockedUntil) - Date.parse(time)) / 60_000;
  return minutesLeft > 0 && minutesLeft <= 2 * LOCKOUT_MINUTES;
}

/** Returns the answered challenges that may not have expired by the time of a later one. */
const stillOpen = ({ challenges = [] }: SignInState, later: UsedChallenge): UsedChallenge[] =>
  challenges.filter(
    ({ askedAt }) => Date.parse(later.askedAt) - Date.parse(askedAt) < 2 * CHALLENGE_SECONDS * 1000,
  );

/** One account's sign-ins and signings. */
export const signIns: Aggregate<SignInState> = {
  name: 'sign-ins/3',
  initial: () => ({ failures: 0, lockouts: [], sessions: [], signings: 0 }),
  violation: () => undefined,

  evolve(state, event) {
    // eslint-disable-next-line @typescript-eslint/switch-exhaustiveness-check -- Only these events matter.
    switch (event.type) {
      case 'authentication.succeeded': {
        const { purpose, session, code, challenge } = event.meta;
        state.failures = 0;
        if (code) state.lastCode = code;
        if (challenge) state.challenges = [...stillOpen(state, challenge), challenge];
        if (purpose === 'signing') state.signings++;
        if (!session) break;
        state.sessions = [...state.sessions, { ...session, revision: event.revision }].slice(-MAX_SESSIONS);
        break;
      }
      case 'authentication.failed':
        if (isGuess(event.outcome)) state.failures++;
        if (!event.meta.lockedUntil) break;
        state.failures = 0;
        state.lockedUntil = event.meta.lockedUntil;
        state.lockouts = [...state.lockouts, state.lockedUntil].slice(-KEPT_LOCKOUTS);
        break;
      case 'authentication.unlocked':
        state.failures = 0;
        delete state.lockedUntil;
        break;
      case 'session.ended':
        state.sessions = state.sessions.filter(({ revision }) => revision !== event.meta.session);
    }
  },
};
