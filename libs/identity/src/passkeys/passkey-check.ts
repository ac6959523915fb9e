import {
  type Assertion,
  assertionFault,
  type Passkey,
  passkeysInForce,
  type UsedChallenge,
} from '@palimpsest/domain';
import { bodyAt, storedEvents, type Workspace } from '@palimpsest/runtime';
import type { Account } from '../accounts/account-streams.js';
import type { CredentialCheck } from '../credentials/attempts.js';
import { checkNotInDoubt } from '../credentials/standing.js';
import { readAssertion } from './webauthn.js';

/** Real assertions are a few hundred bytes. A signature's goes into an envelope, which has a limit. */
const MAX_ASSERTION_CHARACTERS = 8192;

export interface PasskeyCheck extends CredentialCheck {
  answered?: { passkey: Passkey; assertion: Assertion };
}

/** Checks a browser's answer to a challenge. The challenge is undefined if its ticket has lapsed. */
export async function passkeyCheck(
  workspace: Workspace,
  account: Account | undefined,
  { origin, challenge, response }: { origin?: string; challenge?: UsedChallenge; response: unknown },
): Promise<PasskeyCheck> {
  const refused: PasskeyCheck = { method: 'passkey', failure: () => 'invalid-assertion' };
  const named = (response as { id?: unknown } | null)?.id;
  const passkey = account && passkeysInForce(account.state).find(({ id }) => id === named);
  if (!passkey || !challenge) return refused;
  const enrolments = storedEvents(workspace.ledger, account.stream);
  const { cose } = (await bodyAt<'account.passkey-enrolled'>(enrolments, passkey.revision)).value;
  const assertion = await readAssertion(origin, challenge.value, { ...passkey, cose }, response);
  if (!assertion || JSON.stringify(assertion).length > MAX_ASSERTION_CHARACTERS) return refused;
  // The ledger must never record what its verifiers would refuse.
  if (await assertionFault(passkey, assertion, challenge.value)) return refused;
  await checkNotInDoubt(workspace, account, passkey.revision);
  return {
    method: 'passkey',
    challenge,
    answered: { passkey, assertion },
    failure: ({ challenges }) =>
      challenges?.some(({ value }) => value === challenge.value) ? 'invalid-assertion' : undefined,
  };
}
