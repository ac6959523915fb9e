import type { EventRef } from '@palimpsest/ledger';
import { type Aggregate, type LedgerMarks, unless, type Violation } from '../aggregate.js';
import type { Events, Occurrence } from '../event.js';
import { EVERY_SCOPE, OPERATOR } from '../ids.js';
import type { GrantTerms } from './events.js';
import { enrolmentViolation, enrolPasskey, type Passkey, passkeyAt } from './passkey.js';
import { type Role, SIGNING_ROLES } from './roles.js';
import type { Signature } from './signature.js';

/**
 * Returns whether a grant must wait for a second person. An admin could otherwise accept their own invitation, and
 * so sign, read, or confirm their own requests. A service reads only by a token, which an admin cannot make.
 */
export const needsSecondPerson = ({ kind }: Pick<AccountState, 'kind'>, role: Role): boolean =>
  kind === 'person' ? role !== 'monitor' : role === 'admin' || SIGNING_ROLES.includes(role);

export interface RoleGrant extends GrantTerms {
  revision: number;
}

export interface AccountToken {
  revision: number;
  digest: string;
  role: Role;
  scope: string;
  expiresAt: string;
}

export interface AccountState {
  kind: 'person' | 'service' | null;
  disabled?: true;
  grants: RoleGrant[];
  requests: (RoleGrant & { by: string })[];
  tokens: AccountToken[];
  password?: { revision: number; credential: string };
  totp?: { revision: number; credential: string; step: number };
  /** An account has this or a password, never both, so a reset leaves no earlier way in. */
  identity?: { revision: number; digest: string };
  passkeys?: Passkey[];
  /** A passkey has been in force. Its removal does not undo this, or a password's thief could remove it and sign. */
  passkeyOnly?: true;
  invitation?: { revision: number; digest: string; expiresAt: string; resetTotp?: true; by: string };
  /** The admin whose invitation set the first password or identity, until someone else has vouched for it. */
  invitedBy?: string;
  /** A password or identity that those in `by` may hold, and for which no second person has vouched yet. */
  reset?: { revision: number; by: string[] };
  /** The password or identity was voided, so the next one is a reset and not the first. */
  voided?: true;
  /** The revisions of the grants, tokens and invitations that were seen to have expired. */
  lapsed?: number[];
  /** It has at some time held a role that takes a second person. */
  trusted?: true;
  /** Only the first admin has this. `confirms` is set once they have completed the first set-up. */
  setup?: { confirms?: EventRef[] };
}

/** Returns the revision that set the password, or linked the identity, that is in force. */
export const credentialOf = ({ password, identity }: AccountState): number | undefined =>
  (password ?? identity)?.revision;

/** Returns how the person proves who they are where no passkey is asked for. */
export function signsWith({ identity, totp }: AccountState): Exclude<Signature['method'], 'passkey'> {
  if (identity) return 'oidc';
  return totp ? 'password+totp' : 'password';
}

/**
 * Returns whether an unconfirmed reset suspends the role. The operator's reset suspends only signing roles,
 * so that the operator can let the only admin back in.
 */
export const isSuspended = ({ kind, reset }: AccountState, role: Role): boolean =>
  reset !== undefined &&
  (reset.by.every((actor) => actor === OPERATOR)
    ? SIGNING_ROLES.includes(role)
    : needsSecondPerson({ kind }, role));

export const awaitsConfirmation = (state: AccountState): boolean =>
  [...state.grants, ...state.requests].some(({ role }) => isSuspended(state, role));

/** Returns whether a grant, token or invitation has expired by the given time, or was seen to have. */
export const hasExpired = (
  { lapsed }: AccountState,
  { revision, expiresAt }: { revision: number; expiresAt?: string },
  time: string,
): boolean => expiresAt !== undefined && (time >= expiresAt || lapsed?.includes(revision) === true);

/** Returns the revisions of the grants, tokens and invitation whose time is up at the given time. */
export const expiredBy = ({ grants, tokens, invitation }: AccountState, time: string): number[] =>
  [...grants, ...tokens, invitation].flatMap((each) =>
    each?.expiresAt !== undefined && time >= each.expiresAt ? [each.revision] : [],
  );

/** Returns the grants that are in force at the given time. */
export const grantsAt = (state: AccountState, time: string): RoleGrant[] =>
  state.grants.filter(
    (grant) => !state.disabled && !isSuspended(state, grant.role) && !hasExpired(state, grant, time),
  );

export const holdsRole = (
  state: AccountState,
  roles: readonly Role[],
  scope: string,
  time: string,
): boolean =>
  grantsAt(state, time).some(
    (grant) => roles.includes(grant.role) && [scope, EVERY_SCOPE].includes(grant.scope),
  );

/** Returns who may not confirm a requested role: its requester, and whoever could have accepted the invitation. */
export const barredFromConfirming = ({ invitedBy }: AccountState, { by }: { by: string }): string[] => [
  ...new Set([by, invitedBy ?? by]),
];

const secondPersonViolation = (
  event: Occurrence<'role.granted' | 'account.confirmed' | 'account.passkey-confirmed'>,
  first: readonly string[] | undefined,
): Violation | undefined => {
  // `authorityViolation` holds a confirmation with this mark to its actor's one set-up.
  const isInSetup =
    event.type !== 'account.passkey-confirmed' && event.rules >= 2 && event.meta.setup === true;
  return (
    unless(first, 'no-request', 'Nothing at that revision waits for a second person.') ??
    unless(
      event.actor !== event.stream && (isInSetup || !first?.includes(event.actor)),
      'own-work',
      'This needs a second person: neither who asked for it or sent the invitation, nor the holder of the account.',
    )
  );
};

function grantViolation(
  state: AccountState,
  event: Occurrence<'role.granted' | 'role.requested'>,
  { development }: LedgerMarks,
): Violation | undefined {
  const { role, scope } = event.meta;
  const violation = unless(
    [...state.grants, ...state.requests].every((held) => (held.role === 'admin') === (role === 'admin')),
    'roles-apart',
    'An admin holds no other role. Revoke the roles that the account has, or use another account.',
  );
  if (violation || event.type === 'role.requested') return violation;
  if (event.meta.request === undefined) {
    const alone = event.actor === OPERATOR || development || !needsSecondPerson(state, role);
    return unless(alone, 'second-person-required', `Granting ${role} takes a second person.`);
  }
  const request = state.requests.find(
    (asked) => asked.revision === event.meta.request && asked.role === role && asked.scope === scope,
  );
  return secondPersonViolation(event, request && barredFromConfirming(state, request));
}

function changeViolation(state: AccountState, event: Occurrence, marks: LedgerMarks): Violation | undefined {
  // eslint-disable-next-line @typescript-eslint/switch-exhaustiveness-check -- Only these events matter.
  switch (event.type) {
    case 'role.granted':
    case 'role.requested':
      return grantViolation(state, event, marks);
    case 'account.confirmed':
      return secondPersonViolation(
        event,
        state.reset?.revision === event.meta.request ? state.reset.by : undefined,
      );
    case 'account.setup-opened':
      return unless(
        event.revision === 1 && state.kind === 'person',
        'setup-closed',
        'The first set-up opens only with the account of the first admin.',
      );
    case 'account.setup-completed':
      return unless(
        event.actor === event.stream && state.setup && !state.setup.confirms,
        'setup-closed',
        'Only the first admin completes the first set-up, and only once. Ask a second person to confirm.',
      );
    case 'token.issued':
      return unless(
        state.kind === 'service' || event.actor === OPERATOR,
        'own-work',
        "An admin cannot make a person's token: they get one by signing in.",
      );
    case 'password.invited':
    case 'password.set':
      return unless(state.kind === 'person', 'not-a-person', 'Only a person has a password.');
    case 'account.authenticator-enrolled':
      return unless(
        state.password && event.actor === event.stream,
        'own-work',
        'Only the holder of a password enrols an authenticator for it.',
      );
    case 'account.passkey-enrolled':
      return enrolmentViolation(state, event);
    case 'account.passkey-confirmed':
      return secondPersonViolation(event, passkeyAt(state, event.meta.request)?.waitsOn);
    case 'account.passkey-removed':
      return unless(passkeyAt(state, event.meta.passkey), 'no-passkey', 'The account has no such passkey.');
    case 'account.identity-linked':
      return unless(state.invitation, 'not-invited', 'An identity is linked only by invitation.');
    default:
      return undefined;
  }
}

function replaceCredential(
  state: AccountState,
  revision: number,
  by: Events['password.set']['meta']['by'],
): void {
  const invitation = by === 'invitation' ? state.invitation : undefined;
  const helper = invitation?.by ?? OPERATOR;
  // A first one needs no confirming where it is the set-up, or where each role has yet to be confirmed.
  const isFirst =
    credentialOf(state) === undefined &&
    !state.voided &&
    (helper === OPERATOR || !state.grants.some(({ role }) => needsSecondPerson(state, role)));
  if (invitation?.resetTotp) delete state.totp;
  delete state.password;
  delete state.identity;
  delete state.invitation;
  delete state.voided;
  if (by === 'owner') return;
  delete state.invitedBy;
  if (isFirst) {
    if (helper !== OPERATOR) state.invitedBy = helper;
    return;
  }
  state.tokens = [];
  state.reset = { revision, by: [...new Set([...(state.reset?.by ?? []), helper])] };
}

function grant(state: AccountState, { revision, actor, meta }: Occurrence<'role.granted'>): void {
  const { request, setup: _setup, ...terms } = meta;
  state.requests = without(state.requests, request);
  state.grants.push({ ...terms, revision });
  if (!needsSecondPerson(state, terms.role)) return;
  state.trusted = true;
  if (!state.invitedBy) return;
  // The operator's grant says who should hold the role, and not who accepted an admin's invitation.
  if (request === undefined && actor === OPERATOR) state.reset = { revision, by: [state.invitedBy] };
  delete state.invitedBy;
}

function voidCredentials(state: AccountState, revisions: readonly number[]): void {
  for (const name of ['password', 'identity', 'invitation'] as const) {
    if (!revisions.includes(state[name]?.revision ?? -1)) continue;
    state[name] = undefined;
    if (name !== 'invitation') state.voided = true;
  }
  state.tokens = state.tokens.filter(({ revision }) => !revisions.includes(revision));
}

const without = <T extends { revision: number }>(items: T[], gone: number | undefined): T[] =>
  items.filter(({ revision }) => revision !== gone);

export const account: Aggregate<AccountState> = {
  name: 'account/8',
  initial: () => ({ kind: null, grants: [], requests: [], tokens: [] }),

  violation(state, event, marks) {
    if (event.type === 'account.created') {
      return unless(
        state.kind === null,
        'account-exists',
        'An account with this name exists, and is never reused.',
      );
    }
    return (
      unless(state.kind !== null, 'no-account', 'The account was never created.') ??
      unless(!state.disabled, 'account-disabled', 'The account is disabled for good. Make a new one.') ??
      changeViolation(state, event, marks)
    );
  },

  evolve(state, event) {
    const { revision, actor: by } = event;
    // eslint-disable-next-line @typescript-eslint/switch-exhaustiveness-check -- Only these events matter.
    switch (event.type) {
      case 'account.created':
        state.kind = event.meta.kind;
        break;
      case 'account.disabled':
        state.disabled = true;
        state.tokens = [];
        state.requests = [];
        delete state.invitation;
        break;
      case 'account.credentials-voided':
        voidCredentials(state, event.meta.revisions);
        break;
      case 'account.expiries-noted': {
        const earlier = event.meta.corrects ? [] : (state.lapsed ?? []);
        state.lapsed = [...new Set([...earlier, ...expiredBy(state, event.meta.at)])];
        break;
      }
      case 'account.setup-opened':
        state.setup = {};
        break;
      case 'account.setup-completed':
        state.setup = { confirms: event.meta.confirms };
        break;
      case 'account.confirmed':
        delete state.reset;
        break;
      case 'role.requested':
        state.requests.push({ ...event.meta, revision, by });
        break;
      case 'role.granted':
        grant(state, event);
        break;
      case 'role.revoked':
        state.grants = without(state.grants, event.meta.grant);
        state.requests = without(state.requests, event.meta.grant);
        break;
      case 'token.issued':
        state.tokens.push({ ...event.meta, revision });
        break;
      case 'token.revoked':
        state.tokens = without(state.tokens, event.meta.token);
        break;
      case 'password.invited':
        state.invitation = { ...event.meta, revision, by };
        break;
      case 'password.set':
        replaceCredential(state, revision, event.meta.by);
        state.password = { revision, credential: event.meta.credential };
        break;
      case 'account.authenticator-enrolled':
        state.totp = { ...event.meta, revision };
        break;
      case 'account.passkey-enrolled':
        enrolPasskey(state, event);
        break;
      case 'account.passkey-confirmed':
        delete passkeyAt(state, event.meta.request)?.waitsOn;
        state.passkeyOnly = true;
        break;
      case 'account.passkey-removed':
        state.passkeys = without(state.passkeys ?? [], event.meta.passkey);
        break;
      case 'account.identity-linked':
        replaceCredential(state, revision, 'invitation');
        delete state.totp;
        state.identity = { ...event.meta, revision };
    }
  },
};
