// Adding and removing passkeys. A new one waits for a second person, and a removal takes effect at once.
import { CHALLENGE_SECONDS, passkeyAt } from '@palimpsest/domain';
import type { Receipt } from '@palimpsest/ledger';
import { Problem } from '@palimpsest/problem';
import { type Caller, checkName, PERMISSIONS, requireAnywhere, type Workspace } from '@palimpsest/runtime';
import { accountNames, accountStream, findAccount, noAccount } from '../accounts/account-streams.js';
import { authorizeOver, onAccount } from '../accounts/administration.js';
import { Sealer } from '../credentials/sealer.js';
import type { Signer } from '../signing/signer.js';
import {
  type CreationOptions,
  creationOptions,
  type PasskeyAnswer,
  type PasskeyChallenge,
  readCreation,
} from './webauthn.js';

/** The account's `revision` makes a ticket good for one passkey, and void if a credential changes meanwhile. */
const tickets = new Sealer<{ account: string; revision: number; challenge: string }>(
  'passkey/enrolment',
  CHALLENGE_SECONDS,
);

const lapsed = (): Problem =>
  new Problem('conflict', 'enrolment-lapsed', 'This enrolment has lapsed or has been used. Begin again.');

/** Takes someone who has just authenticated again, because a session alone may not add a credential. */
export async function beginPasskey(
  workspace: Workspace,
  { caller }: Pick<Signer, 'caller'>,
): Promise<PasskeyChallenge<CreationOptions>> {
  const found = await findAccount(workspace, caller.actor);
  if (!found) throw noAccount(caller.actor);
  const { stream: account, revision, state } = found;
  const user = { id: account, ...(await accountNames(workspace.ledger, account)) };
  const options = await creationOptions(caller.origin, user, state.passkeys ?? []);
  return { options, ticket: tickets.seal(workspace, { account, revision, challenge: options.challenge }) };
}

export async function enrolPasskey(
  workspace: Workspace,
  caller: Caller,
  { ticket, response, label = 'Passkey' }: PasskeyAnswer & { label?: string },
): Promise<Receipt> {
  checkName(label, 'label');
  const begun = tickets.open(workspace, ticket);
  if (begun?.account !== caller.actor) throw lapsed();
  const { terms, cose } = await readCreation(caller.origin, begun.challenge, response);
  return onAccount(workspace, caller, caller.actor, (transaction) => {
    if (transaction.revision !== begun.revision) throw lapsed();
    transaction.record({ type: 'account.passkey-enrolled', meta: terms, body: { label, cose } });
  });
}

/** Its holder or an admin removes a passkey. That ends the sessions that it began, and its signatures stand. */
export async function removePasskey(
  workspace: Workspace,
  caller: Caller,
  user: string,
  { passkey, reason }: { passkey: number; reason?: string },
): Promise<Receipt> {
  const isOwn = accountStream(workspace.ledger, user) === caller.actor;
  if (!isOwn) requireAnywhere(caller, PERMISSIONS.manageAccounts);
  return onAccount(workspace, caller, user, (transaction) => {
    if (!isOwn) authorizeOver(caller, transaction.state);
    const fingerprint = passkeyAt(transaction.state, passkey)?.fingerprint;
    if (!fingerprint)
      throw new Problem(
        'not-found',
        'no-passkey',
        `"${user}" has no such passkey. It may have been removed.`,
      );
    transaction.record({ type: 'account.passkey-removed', meta: { passkey }, body: { fingerprint, reason } });
  });
}
