import {
  type AccountToken,
  credentialOf,
  EVERY_SCOPE,
  grantsAt,
  hasExpired,
  passkeyAt,
} from '@palimpsest/domain';
import { Problem, type ProblemCode } from '@palimpsest/problem';
import type { Caller, Grant, Workspace } from '@palimpsest/runtime';
import { LRUCache } from 'lru-cache';
import { type Account, findAccount, signInTarget } from '../accounts/account-streams.js';
import { checkActivity, endActivity } from './activity.js';
import { mustEnrol } from './policy.js';
import { accountOfSecret, digestOf } from './secrets.js';
import { checkNotInDoubt, noteExpiries } from './standing.js';

/** A token's cached caller, valid until the account's stream changes or the token or a grant expires. */
interface CachedCaller {
  caller: Caller;
  since: number;
  until: number;
}

const knownTokens = new WeakMap<Workspace, LRUCache<string, CachedCaller>>();

const refused = (code: ProblemCode, message: string): Problem =>
  new Problem('unauthenticated', code, message);
const unknown = (): Problem =>
  refused('invalid-token', 'This token is not known here, or has been revoked. Ask an admin for a new one.');

export function callerOf({ stream, revision, state }: Account, now: Date): Caller {
  const held = grantsAt(state, now.toISOString());
  const grants = held.map(({ role, scope, contracts }) => ({ role, scope, contracts }));
  const [until] = held.flatMap(({ expiresAt }) => expiresAt ?? []).sort();
  return { actor: stream, kind: state.kind ?? 'service', grants, account: { stream, revision, until } };
}

/** Returns those of an account's grants that a token carries, narrowed to the token's scope. */
export const tokenGrants = (grants: readonly Grant[], token: Pick<AccountToken, 'role' | 'scope'>): Grant[] =>
  grants
    .filter(({ role, scope }) => role === token.role && [token.scope, EVERY_SCOPE].includes(scope))
    .map((grant) => ({ ...grant, scope: token.scope }));

const expired = ({ expiresAt }: { expiresAt: string }): Problem =>
  refused('token-expired', `This token expired at ${expiresAt}. Sign in again, or get a new one.`);

function tokensOf(workspace: Workspace): LRUCache<string, CachedCaller> {
  let cache = knownTokens.get(workspace);
  if (!cache) knownTokens.set(workspace, (cache = new LRUCache({ max: 10_000 })));
  return cache;
}

/**
 * Returns the caller that an unexpired token last stood for, with no read. Its account may have changed since, so
 * use it only as a `presumed` caller.
 */
export function knownCaller(workspace: Workspace, bearer: string): Caller | undefined {
  const known = tokensOf(workspace).get(bearer);
  const now = workspace.clock().getTime();
  return known && !workspace.lostRestrictions && now >= known.since && now < known.until
    ? known.caller
    : undefined;
}

/**
 * Returns the caller behind a token or a session. Each call reads the account's head from the log, so a
 * revocation by any process counts at once. `isActivity` says that a person is behind the request, which
 * keeps their session from going idle.
 */
export async function authenticate(
  workspace: Workspace,
  bearer: string,
  isActivity = false,
): Promise<Caller> {
  const known = knownCaller(workspace, bearer);
  if (known && (await workspace.ledger.streamHead(known.actor))?.revision === known.account?.revision)
    return known;
  const cache = tokensOf(workspace);
  if (accountOfSecret('session', bearer)) return (await findSession(workspace, bearer, isActivity)).caller;
  cache.delete(bearer);
  const found = await findToken(workspace, bearer);
  cache.set(bearer, found);
  return found.caller;
}

async function accountNamed(workspace: Workspace, stream: string | undefined): Promise<Account> {
  const account = stream && (await findAccount(workspace, stream));
  if (!account || account.state.disabled) throw unknown();
  return account;
}

async function findToken(workspace: Workspace, bearer: string): Promise<CachedCaller> {
  const holder = await accountNamed(workspace, accountOfSecret('token', bearer));
  const digest = digestOf(workspace.ledger, bearer);
  const token = holder.state.tokens.find((issued) => issued.digest === digest);
  if (!token) throw unknown();
  await checkNotInDoubt(workspace, holder, token.revision);
  const account = await noteExpiries(workspace, holder, token.revision);
  // The account may have been read again, and changed meanwhile.
  if (!account.state.tokens.some(({ revision }) => revision === token.revision)) throw unknown();
  const now = workspace.clock();
  if (hasExpired(account.state, token, now.toISOString())) throw expired(token);
  const caller = callerOf(account, now);
  return {
    caller: { ...caller, grants: tokenGrants(caller.grants, token) },
    since: now.getTime(),
    until: Math.min(Date.parse(token.expiresAt), Date.parse(caller.account?.until ?? token.expiresAt)),
  };
}

/** Returns a session's caller, and the revision that began the session in the account's sign-in stream. */
export async function findSession(
  workspace: Workspace,
  bearer: string,
  isActivity = false,
): Promise<{ caller: Caller; revision: number }> {
  const account = await accountNamed(workspace, accountOfSecret('session', bearer));
  const digest = digestOf(workspace.ledger, bearer);
  const session = await workspace.streams.read(signInTarget(account.stream), ({ state }) =>
    state.sessions.find((begun) => begun.digest === digest),
  );
  const lostItsPasskey = session?.passkey !== undefined && !passkeyAt(account.state, session.passkey);
  if (!session || session.credential !== credentialOf(account.state) || lostItsPasskey)
    throw refused('invalid-token', 'This session has ended. Sign in again.');
  await checkNotInDoubt(workspace, account, session.credential);
  const now = workspace.clock();
  if (now.toISOString() >= session.expiresAt) {
    await endActivity(workspace, session);
    throw expired(session);
  }
  await checkActivity(workspace, session, isActivity);
  const caller = callerOf(await noteExpiries(workspace, account), now);
  if (await mustEnrol(workspace, account.state)) caller.grants = [];
  return { caller, revision: session.revision };
}
