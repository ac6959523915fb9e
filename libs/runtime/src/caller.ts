import { DEFAULT_SCOPE, EVERY_SCOPE, OPERATOR, type Role, SYSTEM } from '@palimpsest/domain';
import type { EventRef, Idempotency } from '@palimpsest/ledger';
import { Problem } from '@palimpsest/problem';

export interface Grant {
  role: Role;
  scope: string;
  contracts?: string[];
}

/** Who is asking, and what their request carried. */
export interface Caller {
  actor: string;
  /** The operator holds the ledger's keys, so may do all that needs no signature. */
  kind: 'person' | 'service' | 'operator';
  grants: readonly Grant[];
  /** The account as it was read, so that no append outruns a revocation, or the first expiry of a grant. */
  account?: EventRef & { until?: string };
  /**
   * The account is as this process last saw it, and the idempotency key is taken to be new. An append checks both in
   * its commit. Whoever gives such a caller any other answer must first read the account.
   */
  presumed?: boolean;
  idempotency?: Idempotency;
  /** The revision that the caller expects of the resource (If-Match). */
  expected?: number;
  trace?: string;
  /** The request without its credentials. A proof of re-authentication is bound to this text. */
  request?: string;
  /** Where browsers reach the console. A passkey's answer is taken from no other origin. */
  origin?: string;
}

export const operator: Caller = { actor: OPERATOR, kind: 'operator', grants: [] };

export const system: Caller = { actor: SYSTEM, kind: 'operator', grants: [] };

export const grantsIn = (caller: Caller, scope: string): Grant[] =>
  caller.grants.filter((grant) => grant.scope === scope || grant.scope === EVERY_SCOPE);

export const may = (caller: Caller, roles: readonly Role[], scope: string): boolean =>
  caller.kind === 'operator' || grantsIn(caller, scope).some((grant) => roles.includes(grant.role));

export function authorize(caller: Caller, roles: readonly Role[], scope: string): void {
  if (may(caller, roles, scope)) return;
  const message = `This needs the role ${roles.join(' or ')} in the scope "${scope}". Ask an admin for it.`;
  throw new Problem('forbidden', 'role-required', message);
}

/** Returns the scopes in which the caller holds one of the roles, or undefined if that is every scope. */
export function scopesOf(caller: Caller, roles: readonly Role[]): string[] | undefined {
  const scopes = caller.grants.filter((grant) => roles.includes(grant.role)).map((grant) => grant.scope);
  return caller.kind === 'operator' || scopes.includes(EVERY_SCOPE) ? undefined : [...new Set(scopes)];
}

/**
 * Returns the scope for a new record: the one named, or else the caller's only one. Throws if the caller lacks the
 * role there.
 */
export function scopeFor(caller: Caller, roles: readonly Role[], named?: string): string {
  const [only, ...others] = scopesOf(caller, roles) ?? [];
  const scope = named ?? (others.length === 0 ? only : undefined) ?? DEFAULT_SCOPE;
  authorize(caller, roles, scope);
  return scope;
}

/** Refuses a caller who holds none of the roles in any scope. */
export function requireAnywhere(caller: Caller, roles: readonly Role[]): void {
  if (scopesOf(caller, roles)?.length === 0)
    authorize(caller, roles, caller.grants[0]?.scope ?? DEFAULT_SCOPE);
}

export function checkExpected({ expected }: Caller, revision: number): void {
  if (expected === undefined || expected === revision) return;
  const message = `It is at revision ${revision}, not ${expected}. Read it again before you change it.`;
  throw new Problem('precondition', 'revision-mismatch', message, { revision });
}
