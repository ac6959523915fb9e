import {
  credentialOf,
  DEFAULT_SCOPE,
  type Events,
  EVERY_SCOPE,
  type GrantTerms,
  hasExpired,
  isStreamId,
  needsSecondPerson,
  passkeyAt,
  type Role,
  ROLES,
} from '@palimpsest/domain';
import type { Receipt } from '@palimpsest/ledger';
import { invalidField, Problem } from '@palimpsest/problem';
import {
  authorize,
  type Caller,
  checkName,
  checkScope,
  namedStream,
  PERMISSIONS,
  requireAnywhere,
  scopesOf,
  type Seen,
  type Workspace,
} from '@palimpsest/runtime';
import type { Signer } from '../signing/signer.js';
import { type AccountTransaction, checkAccountSeen, onAccount } from './administration.js';
import { expiryOf } from './expiry.js';
import { lastAdminGuard } from './last-admin.js';

export interface GrantInput {
  role: Role;
  scope?: string;
  /** The contracts that an app may use, by name or id. Without any, it may use each one in its scope. */
  contracts?: string[];
  expires?: string;
  reason?: string;
}

/** These roles cover the whole ledger unless a scope is named. */
const LEDGER_WIDE: readonly Role[] = ['admin', 'monitor'];

const INSPECTOR_GRANT_LIFETIME = '90d';

function defaultScope(caller: Caller, role: Role): string {
  const [only, ...others] = scopesOf(caller, PERMISSIONS.manageAccounts) ?? [];
  if (only !== undefined && others.length === 0) return only;
  return LEDGER_WIDE.includes(role) ? EVERY_SCOPE : DEFAULT_SCOPE;
}

export const checkGrantScope = (scope: string): string => (scope === EVERY_SCOPE ? scope : checkScope(scope));

/** Validates a grant, checks that the caller may give it, and returns its terms. */
export function termsOf({ ledger, clock }: Workspace, caller: Caller, input: GrantInput): GrantTerms {
  const { role, scope = defaultScope(caller, role), contracts, expires } = input;
  if (!ROLES.includes(role)) throw invalidField('role', `must be one of: ${ROLES.join(', ')}.`);
  authorize(caller, PERMISSIONS.manageAccounts, checkGrantScope(scope));
  if (contracts?.length && scope === EVERY_SCOPE) throw invalidField('contracts', 'need one named scope.');
  const streamOf = (name: string) =>
    isStreamId('contract', name)
      ? name
      : namedStream(ledger, 'contract', scope, checkName(name, 'contracts'));
  return {
    role,
    scope,
    expiresAt: expires === undefined ? undefined : expiryOf(expires, clock()),
    contracts: contracts?.length ? contracts.map(streamOf) : undefined,
  };
}

/** An inspection ends, so an inspector's role expires even if no expiry is given. */
export const withDefaultExpiry = (input: GrantInput): GrantInput =>
  input.role === 'inspector' ? { ...input, expires: input.expires ?? INSPECTOR_GRANT_LIFETIME } : input;

export const sameTerms = (one: GrantTerms, other: GrantTerms): boolean =>
  one.role === other.role &&
  one.scope === other.scope &&
  one.expiresAt === other.expiresAt &&
  String(one.contracts) === String(other.contracts);

/**
 * Records a grant, or a request for it where the role needs a second person. The operator, who sets the
 * ledger up, needs no second person, and neither does a development ledger.
 */
export function recordGrant(
  transaction: AccountTransaction,
  caller: Caller,
  meta: GrantTerms,
  reason?: string,
): void {
  const { state, ledger } = transaction;
  const waits =
    needsSecondPerson(state, meta.role) && caller.kind !== 'operator' && !ledger.marks.development;
  if ([...state.grants, ...(waits ? state.requests : [])].some((held) => sameTerms(held, meta))) return;
  transaction.record({ type: waits ? 'role.requested' : 'role.granted', meta, body: { reason } });
}

export async function grantRole(
  workspace: Workspace,
  caller: Caller,
  user: string,
  input: GrantInput & Seen,
): Promise<Receipt> {
  const terms = termsOf(workspace, caller, withDefaultExpiry(input));
  return onAccount(workspace, caller, user, async (transaction) => {
    await checkAccountSeen(transaction, caller, input.seen);
    recordGrant(transaction, caller, terms, input.reason);
  });
}

/** Revokes the role, or the request for it, in one scope or in all. */
export async function revokeRole(
  workspace: Workspace,
  caller: Caller,
  user: string,
  { role, scope, reason, seen }: Pick<GrantInput, 'role' | 'scope' | 'reason'> & Seen,
): Promise<Receipt> {
  requireAnywhere(caller, PERMISSIONS.manageAccounts);
  const keepAnAdmin = await lastAdminGuard(workspace, caller, user);
  return onAccount(workspace, caller, user, async (transaction) => {
    await checkAccountSeen(transaction, caller, seen);
    const { grants, requests } = transaction.state;
    const held = [...grants, ...requests].filter(
      (grant) => grant.role === role && (scope ?? grant.scope) === grant.scope,
    );
    if (held.length === 0)
      throw new Problem('conflict', 'no-grant', `"${user}" is no ${role}${scope ? ` in "${scope}"` : ''}.`);
    keepAnAdmin(transaction, held);
    for (const grant of held) {
      authorize(caller, PERMISSIONS.manageAccounts, grant.scope);
      transaction.record({ type: 'role.revoked', meta: { grant: grant.revision }, body: { reason } });
    }
  });
}

/**
 * Confirms a requested role, a password reset or a passkey, which `request` names by its revision. The confirmer is the
 * second person: a signer, or the operator.
 */
export async function confirmRequest(
  workspace: Workspace,
  { caller: confirmer }: Pick<Signer, 'caller'>,
  user: string,
  { request, reason, seen }: { request: number; reason?: string } & Seen,
): Promise<Receipt> {
  requireAnywhere(confirmer, PERMISSIONS.confirmRequest);
  return onAccount(workspace, confirmer, user, async (transaction) => {
    await checkAccountSeen(transaction, confirmer, seen);
    recordConfirmation(transaction, confirmer, user, { request }, reason);
  });
}

export function recordConfirmation(
  transaction: AccountTransaction,
  confirmer: Caller,
  user: string,
  meta: Events['account.confirmed']['meta'],
  reason?: string,
): void {
  const { state } = transaction;
  const asked = state.requests.find(({ revision }) => revision === meta.request);
  for (const { scope } of asked ? [asked] : [...state.grants, ...state.requests])
    authorize(confirmer, PERMISSIONS.confirmRequest, scope);
  const { request } = meta;
  const fingerprint = passkeyAt(state, request)?.fingerprint;
  if (fingerprint)
    return void transaction.record({
      type: 'account.passkey-confirmed',
      meta: { request },
      body: { fingerprint, reason },
    });
  if (!asked) return void transaction.record({ type: 'account.confirmed', meta, body: { reason } });
  if (hasExpired(state, asked, transaction.now.toISOString())) {
    const message = `The role was asked for until ${asked.expiresAt}, which has passed. Grant it again.`;
    throw new Problem('conflict', 'no-request', message);
  }
  if (state.kind === 'person' && credentialOf(state) === undefined) {
    const message = `"${user}" has not accepted an invitation yet. Confirm once they tell you that they have.`;
    throw new Problem('conflict', 'no-password', message);
  }
  const { revision: _revision, by: _by, ...terms } = asked;
  transaction.record({ type: 'role.granted', meta: { ...terms, ...meta }, body: { reason } });
}
