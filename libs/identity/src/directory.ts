// Lists accounts and tokens for the people who may see them.

import {
  awaitsConfirmation,
  barredFromConfirming,
  type GrantTerms,
  grantsAt,
  hasExpired,
  isLocked,
  isSuspended,
  type Role,
  signsWith,
} from '@palimpsest/domain';
import {
  bodyAt,
  type Caller,
  mapInSeries,
  may,
  PERMISSIONS,
  Records,
  requireAnywhere,
  storedEvents,
  type Workspace,
} from '@palimpsest/runtime';
import {
  type Account,
  accountNames,
  allAccounts,
  findAccount,
  noAccount,
  signInTarget,
} from './accounts/account-streams.js';
import { isVisible } from './accounts/administration.js';
import { tokenGrants } from './credentials/authenticate.js';
import { tokenId, tokenManagersOf } from './credentials/tokens.js';

export interface AccountView {
  id: string;
  revision: number;
  username: string;
  name: string;
  kind: 'person' | 'service';
  disabled: boolean;
  hasPassword: boolean;
  /** What the person gives where no passkey is asked for. */
  signsWith: ReturnType<typeof signsWith>;
  /** They have had a passkey in force, so every signature of theirs takes one. */
  passkeyOnly: boolean;
  passkeys: PasskeyView[];
  lockedUntil?: string;
  /** While it is locked out, the last revision of its sign-ins. An unlocking sends it as `seen`. */
  lockRevision?: number;
  /** A `suspended` grant waits for a reset to be confirmed. */
  grants: (GrantTerms & { suspended?: true; expired?: true })[];
  /** The requests that wait for a second person. A confirmation names one by its `request`. */
  pending: PendingRequest[];
}

export interface PasskeyView {
  /** The revision that enrolled it. */
  id: number;
  label: string;
  fingerprint: string;
  /** The host name at which it works. */
  host: string;
  enrolledAt: string;
  /** It waits for a second person. */
  waiting: boolean;
}

export interface PendingRequest extends Partial<GrantTerms> {
  request: number;
  kind: 'role' | 'reset' | 'passkey';
  by: string[];
  /** For a passkey: what the second person compares with its holder. */
  fingerprint?: string;
  /** For a role: the name of whoever asked for it, and why they did. */
  askedBy?: string;
  reason?: string;
  /** The role's time ran out before anyone confirmed it. */
  expired?: true;
}

export interface TokenView {
  id: string;
  name: string;
  account: string;
  username: string;
  role: Role;
  scope: string;
  expiresAt: string;
  expired: boolean;
  /** Its account no longer holds its role there, so it allows nothing. */
  roleEnded: boolean;
}

async function viewOf(workspace: Workspace, { stream, revision, state }: Account): Promise<AccountView> {
  const now = workspace.clock().toISOString();
  const records = Records.of(workspace.ledger);
  const { passkeys = [] } = state;
  const reset = awaitsConfirmation(state) && state.reset;
  return {
    id: stream,
    revision,
    ...(await accountNames(workspace.ledger, stream)),
    kind: state.kind ?? 'service',
    disabled: state.disabled ?? false,
    hasPassword: state.password !== undefined,
    signsWith: signsWith(state),
    passkeyOnly: state.passkeyOnly ?? false,
    passkeys: await mapInSeries(passkeys, async ({ revision: id, fingerprint, rpId, waitsOn }) => ({
      id,
      label: (await records.body<'account.passkey-enrolled'>(stream, id)).label ?? '',
      fingerprint,
      host: rpId,
      enrolledAt: (await records.event(stream, id)).envelope.recordedAt,
      waiting: waitsOn !== undefined,
    })),
    ...(await workspace.streams.read(signInTarget(stream), (fold) =>
      isLocked(fold.state, now) ? { lockedUntil: fold.state.lockedUntil, lockRevision: fold.revision } : {},
    )),
    grants: state.grants.map(({ revision, ...terms }) => ({
      ...terms,
      expired: hasExpired(state, { revision, ...terms }, now) || undefined,
      suspended: isSuspended(state, terms.role) || undefined,
    })),
    pending: [
      ...(reset ? [{ request: reset.revision, kind: 'reset' as const, by: reset.by }] : []),
      ...(await mapInSeries(state.requests, async ({ revision: request, by, ...terms }) => ({
        request,
        kind: 'role' as const,
        by: barredFromConfirming(state, { by }),
        ...terms,
        expired: hasExpired(state, { revision: request, ...terms }, now) || undefined,
        askedBy: await records.name(by),
        reason: (await records.body<'role.requested'>(stream, request)).reason,
      }))),
      ...passkeys.flatMap(({ revision: request, waitsOn: by, fingerprint }) =>
        by && !state.disabled ? [{ request, kind: 'passkey' as const, by, fingerprint }] : [],
      ),
    ],
  };
}

export async function readAccount(workspace: Workspace, caller: Caller, user: string): Promise<AccountView> {
  const account = await findAccount(workspace, user);
  if (account?.stream === caller.actor) return viewOf(workspace, account);
  requireAnywhere(caller, PERMISSIONS.readAccounts);
  if (!account || !isVisible(caller, PERMISSIONS.readAccounts, account.state)) throw noAccount(user);
  return viewOf(workspace, account);
}

export async function listAccounts(workspace: Workspace, caller: Caller): Promise<AccountView[]> {
  requireAnywhere(caller, PERMISSIONS.readAccounts);
  const visible = (await allAccounts(workspace)).filter(({ state }) =>
    isVisible(caller, PERMISSIONS.readAccounts, state),
  );
  return Promise.all(visible.map((account) => viewOf(workspace, account)));
}

/** Lists the tokens that have not been revoked: the caller's own, and those that they manage. */
export async function listTokens(workspace: Workspace, caller: Caller): Promise<TokenView[]> {
  const { ledger, clock } = workspace;
  const views: TokenView[] = [];
  for (const { stream, state } of await allAccounts(workspace)) {
    for (const { revision, role, scope, expiresAt } of state.tokens) {
      if (stream !== caller.actor && !may(caller, tokenManagersOf(role), scope)) continue;
      const { name } = (await bodyAt<'token.issued'>(storedEvents(ledger, stream), revision)).value;
      const { username } = await accountNames(ledger, stream);
      const expired = hasExpired(state, { revision, expiresAt }, clock().toISOString());
      const id = tokenId({ stream, revision });
      const roleEnded = tokenGrants(grantsAt(state, clock().toISOString()), { role, scope }).length === 0;
      views.push({ id, name, account: stream, username, role, scope, expiresAt, expired, roleEnded });
    }
  }
  return views;
}
