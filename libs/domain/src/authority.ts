import { type AccountState, grantsAt, holdsRole } from './access/account.js';
import {
  ACTION_AUTHORIZERS,
  ADMINS,
  CONFIRMERS,
  CONTRACT_AUTHORS,
  FACT_KEEPERS,
  INTEGRITY_CHECKERS,
  READERS,
  RECORDERS,
  RECOVERERS,
  type Role,
  ROLES,
  SIGNING_ROLES,
  TOKEN_ISSUERS,
} from './access/roles.js';
import { setupViolation } from './access/setup.js';
import { signatureOf } from './access/signature.js';
import { unless, type Violation } from './aggregate.js';
import type { EventType, TypedEnvelope } from './event.js';
import { OPERATOR, SYSTEM } from './ids.js';
import { CUSTODIANS, HOLDERS } from './retention/schedule.js';
import { LATER_REVIEWERS } from './review/acceptance.js';

/** Returns why the event's actor, whose account was in the given state, could not record it. */
type Check<T extends EventType = EventType> = (
  event: TypedEnvelope<T>,
  actor: AccountState,
) => Violation | undefined;

const needs = (isHeld: boolean, roles: readonly Role[]): Violation | undefined =>
  isHeld
    ? undefined
    : {
        code: 'no-authority',
        message: `Its actor did not hold the role ${roles.join(' or ')} at that point.`,
      };

/** The actor holds one of the roles in the given scope, or else in the event's own. */
const role =
  (roles: readonly Role[], scope?: string): Check =>
  (event, actor) =>
    needs(holdsRole(actor, roles, scope ?? event.scope, event.recordedAt), roles);

/** The actor holds one of the roles in some scope. This suits events that belong to no single scope. */
const roleInAnyScope =
  (roles: readonly Role[]): Check =>
  (event, actor) =>
    needs(
      grantsAt(actor, event.recordedAt).some((grant) => roles.includes(grant.role)),
      roles,
    );

/** No account records the event, whatever its roles. */
const ledgerOnly: Check = () => ({
  code: 'no-authority',
  message: 'Only the operator or the ledger itself records such an event.',
});

/** The event is in the actor's own account, or else the actor passes the other check. */
const ownAccountOr =
  (check: Check): Check =>
  (event, actor) =>
    event.actor === event.stream ? undefined : check(event, actor);

const noRole: Check = () => undefined;

/** Version 1 of the rules made no such check, so the events that it decided are not held to it. */
const sinceRules2 =
  <T extends EventType>(check: Check<T>): Check<T> =>
  (event, actor) =>
    event.rules < 2 ? undefined : check(event, actor);

/** The event carries a signature. `Replay` checks the signer, and the stream's aggregate the signer's role. */
const signed: Check = sinceRules2((event) =>
  unless(signatureOf(event), 'no-authority', 'It lacks the signature that it needs.'),
);

/** Who may record each type of event. A row allows everyone whom the type's commands allow. */
const AUTHORITY: { [T in EventType]: Check<T> } = {
  'conversation.started': (event, actor) =>
    (event.meta.trial ? ledgerOnly : sinceRules2(role(RECORDERS)))(event, actor),
  'conversation.titled': sinceRules2(role(RECORDERS)),
  'conversation.noted': sinceRules2(role(RECORDERS)),
  'conversation.configured': role(RECOVERERS),
  // A fact about a new subject registers the subject and links it.
  'conversation.linked': sinceRules2(role(FACT_KEEPERS)),
  'subject.registered': sinceRules2(role(FACT_KEEPERS)),
  'message.appended': role(RECORDERS),
  'message.extended': sinceRules2(role(RECORDERS)),
  'exchange.opened': role(RECORDERS),
  'exchange.refused': role(RECORDERS),
  'exchange.recorded': sinceRules2(role(RECORDERS)),
  'deviation.recorded': sinceRules2(role(RECORDERS)),
  'branch.forked': sinceRules2(role(RECORDERS)),
  'branch.rolled-back': role(RECOVERERS),
  'fact.recorded': role(FACT_KEEPERS),
  'fact.retired': role(FACT_KEEPERS),
  'evidence.recorded': sinceRules2(role(RECORDERS)),
  'evidence.rehydrated': sinceRules2(role(RECORDERS)),
  'app.recorded': sinceRules2(role(RECORDERS)),

  'action.intended': sinceRules2(role(RECORDERS)),
  'action.authorized': role(ACTION_AUTHORIZERS),
  'action.advanced': role(RECORDERS),
  'action.reopened': sinceRules2(role(RECORDERS)),
  'action.refused': sinceRules2(role(RECORDERS)),

  'compaction.opened': role(RECORDERS),
  'compaction.requested': sinceRules2(ledgerOnly),
  'compaction.attempted': role(RECORDERS),
  'compaction.supplied': role(RECORDERS),
  'compaction.answered': role(RECORDERS),
  'compaction.screened': sinceRules2(ledgerOnly),
  'compaction.judged': (event, actor) =>
    (event.meta.by === 'validator' ? role(['validator']) : ledgerOnly)(event, actor),
  'compaction.adjudicated': signed,
  'compaction.decided': signed,
  'compaction.repaired': ledgerOnly,
  'compaction.referred': sinceRules2(ledgerOnly),
  'compaction.quarantined': sinceRules2(ledgerOnly),
  'compaction.committed': role(RECORDERS),
  'compaction.refused': sinceRules2(role(RECORDERS)),
  'compaction.recovered': sinceRules2(role(RECOVERERS)),
  'compaction.budget-renewed': role(['application-owner']),
  'compaction.ungated': sinceRules2(role(RECORDERS)),

  'check.opened': role(RECORDERS),
  'check.requested': ledgerOnly,
  'check.answered': role(RECORDERS),
  'check.concluded': ledgerOnly,
  'check.referred': ledgerOnly,
  'check.reviewed': signed,

  'model.tested': ledgerOnly,

  'contract.proposed': role(CONTRACT_AUTHORS),
  'contract.approved': signed,

  'run.planned': ledgerOnly,
  'run.approved': signed,
  'run.started': ledgerOnly,
  'run.asked': ledgerOnly,
  'run.answered': ledgerOnly,
  'run.tried': ledgerOnly,
  'run.drilled': ledgerOnly,
  'run.adjudicated': signed,
  'run.scored': ledgerOnly,
  'run.decided': signed,

  'signature.withdrawn': signed,
  'acceptance.reviewed': signed,
  'trail.pinned': sinceRules2(role(LATER_REVIEWERS)),
  'trail.reviewed': signed,
  'overview.pinned': role(LATER_REVIEWERS),
  'overview.reviewed': signed,
  'item.claimed': sinceRules2(role(SIGNING_ROLES)),
  'item.released': sinceRules2(role(SIGNING_ROLES)),
  'integrity.checked': sinceRules2(roleInAnyScope(INTEGRITY_CHECKERS)),
  'packet.exported': sinceRules2(role(READERS)),
  'packet.failed': role(READERS),
  'content.read': sinceRules2(roleInAnyScope(ROLES)),

  'retention.set': signed,
  'hold.placed': role(HOLDERS),
  'hold.released': signed,
  'erasure.proposed': role(CUSTODIANS),
  'erasure.listed': role(CUSTODIANS),
  'erasure.signed': signed,
  'erasure.confirmed': signed,
  'erasure.reapplied': sinceRules2(ledgerOnly),
  'erasure.cancelled': role(CUSTODIANS),
  'bodies.erased': sinceRules2(role(CUSTODIANS)),

  'account.created': sinceRules2(roleInAnyScope(ADMINS)),
  'account.disabled': sinceRules2(roleInAnyScope(ADMINS)),
  'account.credentials-voided': ledgerOnly,
  'account.expiries-noted': ledgerOnly,
  'account.setup-opened': ledgerOnly,
  'account.setup-completed': role(ADMINS),
  'account.confirmed': (event, actor) =>
    setupViolation(event, actor) ?? sinceRules2(roleInAnyScope(CONFIRMERS))(event, actor),
  'account.authenticator-enrolled': sinceRules2(ownAccountOr(ledgerOnly)),
  'account.identity-linked': sinceRules2(ownAccountOr(ledgerOnly)),
  'account.passkey-enrolled': ownAccountOr(ledgerOnly),
  'account.passkey-confirmed': roleInAnyScope(CONFIRMERS),
  'account.passkey-removed': ownAccountOr(roleInAnyScope(ADMINS)),
  'role.requested': sinceRules2((event, actor) => role(ADMINS, event.meta.scope)(event, actor)),
  'role.granted': sinceRules2(
    (event, actor) =>
      setupViolation(event, actor) ??
      role(event.meta.request === undefined ? ADMINS : CONFIRMERS, event.meta.scope)(event, actor),
  ),
  // An admin who gives up several of their own grants is no admin by the last of these events.
  'role.revoked': sinceRules2(ownAccountOr(roleInAnyScope(ADMINS))),
  'token.issued': sinceRules2((event, actor) => role(TOKEN_ISSUERS, event.meta.scope)(event, actor)),
  'token.revoked': sinceRules2(ownAccountOr(roleInAnyScope(TOKEN_ISSUERS))),
  'password.invited': sinceRules2(roleInAnyScope(ADMINS)),
  'password.set': sinceRules2(ownAccountOr(ledgerOnly)),
  // A person signs in and out before they have any role, and after they have lost it.
  'authentication.succeeded': noRole,
  'authentication.failed': noRole,
  'session.ended': noRole,
  'authentication.configured': sinceRules2(ledgerOnly),
  'authentication.unlocked': sinceRules2(roleInAnyScope(ADMINS)),

  'ledger.created': sinceRules2(ledgerOnly),
  'ledger.key-rotated': sinceRules2(ledgerOnly),
  'ledger.restored': sinceRules2(ledgerOnly),
  'ledger.adopted': sinceRules2(ledgerOnly),
  'ledger.reviewed': ledgerOnly,
  'checkpoint.timestamped': sinceRules2(ledgerOnly),
};

/**
 * Returns why a stored event's actor could not record it. The operator and the ledger itself hold the keys, so they
 * need no role, but they cannot do without a signature. A type outside the catalogue changes no state, and has no row to be held to.
 */
export function authorityViolation(event: TypedEnvelope, actor: AccountState): Violation | undefined {
  if (!Object.hasOwn(AUTHORITY, event.type)) return undefined;
  // Under version 1 of the rules, a signature on an event of any type stood in for its actor's role.
  if (event.rules < 2 && signatureOf(event)) return undefined;
  const check = AUTHORITY[event.type] as Check;
  // The check runs for every actor, since it also throws on an envelope that lacks its `meta`.
  const violation = check(event, actor);
  const holdsKeys = event.actor === OPERATOR || event.actor === SYSTEM;
  return holdsKeys && check !== signed ? undefined : violation;
}
