// Records attempts to authenticate, and locks an account after repeated failures.

import {
  credentialOf,
  type Failure,
  isGuess,
  isLocked,
  LOCKOUT_MINUTES,
  MAX_FAILURES,
  type Method,
  type Purpose,
  type SessionTerms,
  type SignInState,
  type UsedChallenge,
  type UsedCode,
} from '@palimpsest/domain';
import { Problem } from '@palimpsest/problem';
import { type Caller, system, type Workspace } from '@palimpsest/runtime';
import { type Account, signInTarget } from '../accounts/account-streams.js';
import { credentialObstacle } from './standing.js';

/** Attempts on names that no account has share a stream. The name is not kept: it may be a password. */
const NOBODY = `account_${'0'.repeat(24)}`;

type Refusal = Failure | 'code-required';

const REASONS: Record<Refusal, string> = {
  'wrong-password': `The password is wrong. ${MAX_FAILURES} wrong ones in a row lock the account.`,
  'code-required': 'Give the code that your authenticator shows, too.',
  'wrong-code': `The code is wrong, or the authenticator's clock and the server's disagree. ${MAX_FAILURES} wrong ones in a row lock the account.`,
  'code-used': 'This code has been used. Wait until your authenticator shows the next one.',
  'totp-required': 'This ledger requires an authenticator. Enrol one on your account page first.',
  'single-sign-on': 'This account has no password: it uses single sign-on, in the console.',
  'not-linked': 'No account is linked to this identity. Ask an admin for an invitation.',
  'stale-authentication': 'The provider did not authenticate you afresh, so nothing was signed.',
  'invalid-proof': 'This proof has lapsed, has been used or is for another signing. Authenticate again.',
  'invalid-assertion':
    "The passkey's answer was not accepted. The passkey may have been removed, or still wait for a second person, or its challenge may have lapsed.",
  'no-account': 'There is no account with this username.',
  disabled: 'The account is disabled.',
  locked: `The account is locked after ${MAX_FAILURES} wrong passwords or codes. Wait ${LOCKOUT_MINUTES} minutes, or ask an admin to unlock it.`,
  'not-a-person': "Only a person signs, with their own token and password. An app's credential cannot.",
  'not-own-account': 'You can sign only as yourself.',
  unconfirmed: 'Your way of signing in was reset. A second person must confirm that before you sign again.',
};

/** These refusals follow a right password or a provider's sign-in, or name no username, so they tell a stranger nothing. */
const TOLD_AT_SIGN_IN: readonly Refusal[] = ['code-required', 'code-used', 'not-linked', 'invalid-assertion'];

export interface AuthenticationAttempt {
  purpose: Purpose;
  /** The actor that makes the attempt: an account, the operator or the system. */
  by: Pick<Caller, 'actor' | 'trace'>;
  /** A reason to refuse the attempt even if the credentials are right. */
  refusal?: Failure;
  /** The session that begins if the attempt succeeds. */
  session?: SessionTerms;
}

/**
 * The check of the credentials that someone gave. `failure` runs inside the transaction on the account's
 * sign-in stream, so that no code or proof is spent twice.
 */
export interface CredentialCheck {
  method: Method;
  failure?: (state: SignInState) => Refusal | undefined;
  code?: UsedCode;
  challenge?: UsedChallenge;
}

/** Words a refusal so that someone who is not signed in learns nothing about which accounts exist. */
function problemFor(purpose: Purpose, refusal: Refusal): Problem {
  if (purpose !== 'sign-in')
    return new Problem('forbidden', refusal === 'locked' ? 'account-locked' : refusal, REASONS[refusal]);
  if (TOLD_AT_SIGN_IN.includes(refusal)) return new Problem('unauthenticated', refusal, REASONS[refusal]);
  return new Problem(
    'unauthenticated',
    'sign-in-failed',
    `The username, password or code is wrong, or the account is disabled or locked. ${MAX_FAILURES} wrong tries in a row lock it for ${LOCKOUT_MINUTES} minutes.`,
  );
}

/**
 * Records the attempt, and throws if it failed. Attempts on one account run one at a time, so guesses sent at
 * once still count towards the lockout one by one.
 */
export async function recordAttempt(
  workspace: Workspace,
  account: Account | undefined,
  { purpose, by, refusal, session }: AuthenticationAttempt,
  { method, code, challenge, failure: failureIn }: CredentialCheck,
): Promise<Account> {
  const recorder: Caller = { actor: by.actor, trace: by.trace, kind: 'service', grants: [] };
  const obstacle = account && (await credentialObstacle(workspace, account, credentialOf(account.state)));
  await workspace.streams.transact(signInTarget(account?.stream ?? NOBODY), recorder, (transaction) => {
    const { state, now } = transaction;
    let failure: Refusal | undefined = refusal;
    if (!account) failure ??= 'no-account';
    else if (account.state.disabled) failure ??= 'disabled';
    else if (isLocked(state, now.toISOString())) failure ??= 'locked';
    else failure ??= failureIn?.(state);

    if (!failure) {
      if (obstacle) throw obstacle;
      const meta = { purpose, method, session, code, challenge };
      const actor = purpose === 'sign-in' ? account?.stream : by.actor;
      return void transaction.record({ type: 'authentication.succeeded', meta, body: {} }, actor);
    }
    transaction.refuse(problemFor(purpose, failure));
    // Being asked for the code is half of an ordinary sign-in, and no failure.
    if (failure === 'code-required') return;
    const locks = isGuess(failure) && state.failures + 1 >= MAX_FAILURES;
    const lockedUntil = locks ? new Date(now.getTime() + LOCKOUT_MINUTES * 60_000).toISOString() : undefined;
    transaction.record({
      type: 'authentication.failed',
      outcome: failure,
      meta: { purpose, lockedUntil },
      body: {},
    });
  });
  return account as Account;
}

/** Ends a lockout, and the count towards one, since they guarded a password that has just been replaced. */
export async function endLockout(workspace: Workspace, account: string): Promise<void> {
  const target = signInTarget(account);
  const now = workspace.clock().toISOString();
  if (!(await workspace.streams.read(target, ({ state }) => state.failures > 0 || isLocked(state, now))))
    return;
  await workspace.streams.transact(target, system, (transaction) => {
    transaction.record({ type: 'authentication.unlocked', body: { reason: 'The password was replaced.' } });
  });
}

/** Records a failed attempt that gave no password, and throws. */
export const refuseAttempt = (
  workspace: Workspace,
  account: Account | undefined,
  attempt: AuthenticationAttempt,
  refusal: Failure,
): Promise<never> =>
  recordAttempt(workspace, account, { ...attempt, refusal }, { method: 'oidc' }) as Promise<never>;
