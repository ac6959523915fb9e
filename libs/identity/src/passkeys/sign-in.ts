import { CHALLENGE_SECONDS, isStreamId, type UsedChallenge } from '@palimpsest/domain';
import { system, type Workspace } from '@palimpsest/runtime';
import { findAccount } from '../accounts/account-streams.js';
import { refuseAttempt } from '../credentials/attempts.js';
import { Sealer } from '../credentials/sealer.js';
import { beginSession, type NewSession } from '../signin/sessions.js';
import { passkeyCheck } from './passkey-check.js';
import { type PasskeyAnswer, type PasskeyChallenge, requestOptions } from './webauthn.js';

const tickets = new Sealer<UsedChallenge>('passkey/sign-in', CHALLENGE_SECONDS);

/** The challenge names no account, so it tells a stranger nothing. */
export async function challengeToSignIn(workspace: Workspace, origin: string): Promise<PasskeyChallenge> {
  const options = await requestOptions(origin);
  const askedAt = workspace.clock().toISOString();
  return { options, ticket: tickets.seal(workspace, { value: options.challenge, askedAt }) };
}

/** A passkey keeps the id of the account that it was made for, and gives it back as `userHandle`. */
function accountNamedBy(response: unknown): string | undefined {
  const handle = (response as { response?: { userHandle?: unknown } } | null)?.response?.userHandle;
  const stream = typeof handle === 'string' ? Buffer.from(handle, 'base64url').toString() : '';
  return isStreamId('account', stream) ? stream : undefined;
}

export async function signInByPasskey(
  workspace: Workspace,
  origin: string,
  { ticket, response }: PasskeyAnswer,
  idleSeconds: number,
): Promise<NewSession> {
  const stream = accountNamedBy(response);
  const account = stream === undefined ? undefined : await findAccount(workspace, stream);
  const challenge = tickets.open(workspace, ticket);
  const evidence = await passkeyCheck(workspace, account, { origin, challenge, response });
  if (!evidence.answered)
    return refuseAttempt(workspace, account, { purpose: 'sign-in', by: system }, 'invalid-assertion');
  return beginSession(workspace, account, evidence, idleSeconds, evidence.answered.passkey.revision);
}
