import { credentialOf } from '@palimpsest/domain';
import type { Receipt } from '@palimpsest/ledger';
import { Problem } from '@palimpsest/problem';
import { type Caller, system, type Workspace } from '@palimpsest/runtime';
import { type Account, findAccount, signInTarget } from '../accounts/account-streams.js';
import { expiryOf } from '../accounts/expiry.js';
import { beginActivity, IDLE_SECONDS } from '../credentials/activity.js';
import { type CredentialCheck, recordAttempt } from '../credentials/attempts.js';
import { findSession } from '../credentials/authenticate.js';
import { type PasswordAndCode, passwordCheck } from '../credentials/password-check.js';
import { accountOfSecret, digestOf, newSecret } from '../credentials/secrets.js';

const SESSION_LIFETIME = '12h';

export interface NewSession {
  /** The token carries all of the person's grants, as they stand at each request. */
  token: string;
  expiresAt: string;
  idleSeconds: number;
}

export async function beginSession(
  workspace: Workspace,
  account: Account | undefined,
  evidence: CredentialCheck,
  idleSeconds: number,
  passkey?: number,
): Promise<NewSession> {
  const token = newSecret('session', account?.stream ?? '');
  const expiresAt = expiryOf(SESSION_LIFETIME, workspace.clock());
  const digest = digestOf(workspace.ledger, token);
  const session = {
    digest,
    expiresAt,
    idleSeconds,
    credential: account && credentialOf(account.state),
    passkey,
  };
  await recordAttempt(workspace, account, { purpose: 'sign-in', by: system, session }, evidence);
  await beginActivity(workspace, session);
  return { token, expiresAt, idleSeconds };
}

export async function signIn(
  workspace: Workspace,
  { username, ...given }: PasswordAndCode & { username: string },
  idleSeconds = IDLE_SECONDS,
): Promise<NewSession> {
  const account = await findAccount(workspace, username);
  return beginSession(workspace, account, await passwordCheck(workspace, account, given), idleSeconds);
}

export async function signOut(workspace: Workspace, bearer: string, request?: Caller): Promise<Receipt> {
  if (!accountOfSecret('session', bearer))
    throw new Problem(
      'conflict',
      'not-a-session',
      'This token did not come from signing in. Revoke it instead.',
    );
  const { caller, revision: session } = await findSession(workspace, bearer);
  return workspace.streams.transact(signInTarget(caller.actor), request ?? caller, (transaction) => {
    transaction.record({ type: 'session.ended', meta: { session }, body: {} });
  });
}

export async function endOtherSessions(workspace: Workspace, account: string, bearer: string): Promise<void> {
  const kept = digestOf(workspace.ledger, bearer);
  const person: Caller = { actor: account, kind: 'person', grants: [] };
  await workspace.streams.transact(signInTarget(account), person, (transaction) => {
    for (const { digest, expiresAt, revision: session } of transaction.state.sessions)
      if (digest !== kept && transaction.now.toISOString() < expiresAt)
        transaction.record({ type: 'session.ended', meta: { session }, body: {} });
  });
}
