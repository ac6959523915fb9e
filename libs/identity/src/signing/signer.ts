import {
  type Assertion,
  awaitsConfirmation,
  type Failure,
  type Passkey,
  type Signature,
  signsWith,
} from '@palimpsest/domain';
import { invalidField } from '@palimpsest/problem';
import type { Caller, Workspace } from '@palimpsest/runtime';
import { type Account, accountStream, findAccount, accountNames } from '../accounts/account-streams.js';
import { type CredentialCheck, recordAttempt } from '../credentials/attempts.js';
import { callerOf } from '../credentials/authenticate.js';
import { passwordCheck } from '../credentials/password-check.js';
import { mustEnrol } from '../credentials/policy.js';
import { proofCheck } from '../signin/reauthentication.js';

/** One signing by passkey. The time and the nonce are fixed with the challenge, since the passkey signs them too. */
export interface PasskeySigning {
  /** The passkeys that may answer. */
  passkeys: Passkey[];
  signedAt: string;
  nonce: string;
  answer?: { challenge: string; fingerprint: string; assertion: Assertion };
}

/** A person who has just proved who they are, or whose passkey is about to be asked, for one signature. */
export interface Signer {
  caller: Caller;
  name: string;
  method: Signature['method'];
  /** An IANA time zone. */
  zone: string;
  passkey?: PasskeySigning;
}

export interface SigningCredentials {
  /** Only the operator has to give a username. */
  username?: string;
  password?: string;
  /** The authenticator's code, which is required once one is enrolled. */
  code?: string;
  /** With single sign-on, the proof of a fresh authentication replaces the password and the code. */
  proof?: string;
  zone?: string;
}

export function checkZone(zone: string): string {
  try {
    new Intl.DateTimeFormat('en', { timeZone: zone });
    return zone;
  } catch {
    throw invalidField('zone', 'must be an IANA time zone, such as Europe/Warsaw.');
  }
}

/** Returns why the account may not sign even with the right credentials. `username` is whom the request names. */
export async function refusalFor(
  workspace: Workspace,
  account: Account | undefined,
  username: string | undefined,
): Promise<Failure | undefined> {
  if (!account) return undefined;
  if (account.state.kind !== 'person') return 'not-a-person';
  if (username && accountStream(workspace.ledger, username) !== account.stream) return 'not-own-account';
  if (awaitsConfirmation(account.state)) return 'unconfirmed';
  return (await mustEnrol(workspace, account.state)) ? 'totp-required' : undefined;
}

async function credentialCheckOf(
  workspace: Workspace,
  caller: Caller,
  account: Account | undefined,
  { password, code, proof }: SigningCredentials,
): Promise<CredentialCheck> {
  if (proof !== undefined) return proofCheck(workspace, account, caller, proof);
  if (password !== undefined) return passwordCheck(workspace, account, { password, code });
  throw invalidField(account?.state.identity ? 'proof' : 'password', 'is required.');
}

/** A retry's code, proof or challenge is already spent. Its idempotency key is taken, so it can only replay the first signing. */
export const isRepeat = async ({ ledger }: Workspace, { idempotency }: Caller): Promise<boolean> =>
  idempotency !== undefined && (await ledger.recall(idempotency)) !== undefined;

/** A token alone never signs: its holder gives their password again, or the operator names a user and gives theirs. */
export async function authenticateSigner(
  workspace: Workspace,
  caller: Caller,
  credentials: SigningCredentials,
): Promise<Signer> {
  const { username, zone = 'UTC' } = credentials;
  checkZone(zone);
  const isOperator = caller.kind === 'operator';
  if (isOperator && !username) throw invalidField('username', 'must name the person who signs.');
  const found = await findAccount(workspace, isOperator ? username! : caller.actor);
  const signerOf = async (account: Account): Promise<Signer> => ({
    caller: isOperator ? { ...caller, ...callerOf(account, workspace.clock()) } : caller,
    name: (await accountNames(workspace.ledger, account.stream)).name,
    method: signsWith(account.state),
    zone,
  });
  if (found && (await isRepeat(workspace, caller))) return signerOf(found);
  const evidence = await credentialCheckOf(workspace, caller, found, credentials);
  const refusal = await refusalFor(workspace, found, username);
  return signerOf(
    await recordAttempt(workspace, found, { purpose: 'signing', by: caller, refusal }, evidence),
  );
}
