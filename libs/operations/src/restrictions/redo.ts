import {
  type AccountState,
  type ConversationState,
  type Draft,
  endOf,
  type ErasureState,
  type Reapplied,
  type ScheduleState,
  type TypedEnvelope,
  type Body,
} from '@palimpsest/domain';
import type { ConversationTransaction } from '@palimpsest/gate';
import type { RestrictionType } from '@palimpsest/ledger';

export interface Loss<T extends RestrictionType> {
  event: TypedEnvelope<T>;
  /** The part of the body that the keys folder keeps. */
  body: Body<T>;
  reapplied: Reapplied;
  /** The stream's present state. */
  state: unknown;
  transaction: unknown;
  /** The stream's last revision that the lost event knew too. After a restore, later ones are other events. */
  shared: number;
}

type Redone = Draft | false | undefined;

/** Returns the event that has the lost one's effect, or nothing if what it restricted is not in force here. */
export type Redo<T extends RestrictionType> = (loss: Loss<T>) => Redone | Promise<Redone>;

type Credential = { revision: number } | undefined;

function isInForce(revision: number, among: readonly Credential[], shared: number): boolean {
  return revision <= shared && among.some((each) => each?.revision === revision);
}

/** The credential that replaced these is lost, so the account is left with none until it is reset. */
const voiding =
  <T extends RestrictionType>(
    replaced: (state: AccountState, event: TypedEnvelope<T>) => Credential[],
  ): Redo<T> =>
  ({ event, state, shared, reapplied }) => {
    const revisions = replaced(state as AccountState, event).flatMap((each) =>
      each && each.revision <= shared ? [each.revision] : [],
    );
    return (
      revisions.length > 0 && { type: 'account.credentials-voided', meta: { revisions, reapplied }, body: {} }
    );
  };

const waysIn = ({ password, identity, invitation }: AccountState): Credential[] => [
  password,
  identity,
  invitation,
];
const waysInAndTokens = (state: AccountState): Credential[] => [...waysIn(state), ...state.tokens];

export const REDO: { [T in RestrictionType]: Redo<T> } = {
  // A case's stream is named after it, so a hold also covers a lost case that is recorded again.
  'hold.placed': ({ event, body, reapplied }) => ({
    type: 'hold.placed',
    meta: { on: event.meta.on, reapplied },
    body,
  }),

  // Only a signer can set a period, so a hold keeps the records until one has.
  'retention.set': ({ event: { meta, recordedAt }, state, shared, reapplied }) =>
    (state as ScheduleState).periods.some(
      (period) =>
        period.revision <= shared &&
        period.class === meta.class &&
        [undefined, meta.contract].includes(period.contract) &&
        endOf(period.keep, recordedAt) < endOf(meta.keep, recordedAt),
    ) && {
      type: 'hold.placed',
      meta: { reapplied },
      body: {
        reason: `A restore lost a longer period for ${meta.class}: ${meta.keep}. Set it again, and release this hold.`,
      },
    },

  'erasure.cancelled': ({ state, body, reapplied }) =>
    ['proposed', 'signed'].includes((state as ErasureState).status) && {
      type: 'erasure.cancelled',
      meta: { reapplied },
      body,
    },

  'signature.withdrawn': ({ event: { meta }, body, shared, reapplied }) =>
    meta.signed <= shared && {
      type: 'signature.withdrawn',
      // The passkey signed another place and other words, so this is the ledger's word.
      meta: { ...meta, signature: { ...meta.signature, passkey: undefined }, reapplied },
      body: { ...body, reason: 'A restore lost this withdrawal and its reason.' },
    },

  async 'branch.rolled-back'({ event: { meta }, transaction, shared, reapplied }) {
    const conversation = transaction as ConversationTransaction;
    const { replacements, erased } = conversation.state;
    const undone = replacements.filter(({ revision }) => revision >= meta.replacement);
    const [first] = undone;
    if (erased || meta.replacement > shared || first?.revision !== meta.replacement) return false;
    if (!undone.every(({ reversible }) => reversible)) return false;
    const { rollbackOf } = await import('@palimpsest/gate');
    const rollback = await rollbackOf(conversation, first, 'A restore lost this rollback and its reason.');
    return { type: 'branch.rolled-back', meta: { ...rollback.meta, reapplied }, body: rollback.body };
  },

  // The check is lost with its findings, so the reviewer is given the compaction alone.
  'check.referred': ({ event: { outcome, meta }, state, shared, reapplied }) =>
    meta.compaction <= shared &&
    !(state as ConversationState).erased && {
      type: 'check.referred',
      outcome,
      meta: { compaction: meta.compaction, cause: meta.compaction, holds: meta.holds, reapplied },
      body: {},
    },

  'token.revoked': ({ event: { meta }, state, body, shared, reapplied }) =>
    isInForce(meta.token, (state as AccountState).tokens, shared) && {
      type: 'token.revoked',
      meta: { ...meta, reapplied },
      body,
    },

  'role.revoked': ({ event: { meta }, state, body, shared, reapplied }) => {
    const { grants, requests } = state as AccountState;
    return (
      isInForce(meta.grant, [...grants, ...requests], shared) && {
        type: 'role.revoked',
        meta: { ...meta, reapplied },
        body,
      }
    );
  },

  'account.passkey-removed': ({ event: { meta }, state, body, shared, reapplied }) =>
    isInForce(meta.passkey, (state as AccountState).passkeys ?? [], shared) && {
      type: 'account.passkey-removed',
      meta: { ...meta, reapplied },
      body,
    },

  'account.disabled': ({ state, body, shared, reapplied }) =>
    shared >= 0 &&
    !(state as AccountState).disabled && { type: 'account.disabled', meta: { reapplied }, body },

  'account.credentials-voided': voiding((state, { meta }) =>
    waysInAndTokens(state).filter((each) => each && meta.revisions.includes(each.revision)),
  ),
  'account.identity-linked': voiding(waysInAndTokens),
  'account.authenticator-enrolled': voiding(({ password }) => [password]),
  // A first passkey ended signing by any other way, which must not come back unnoticed.
  'account.passkey-confirmed': voiding(({ passkeyOnly, password, identity }) =>
    passkeyOnly ? [] : [password, identity],
  ),
  'password.invited': voiding(({ invitation }) => [invitation]),
  'password.set': voiding((state, { meta }) => (meta.by === 'owner' ? waysIn : waysInAndTokens)(state)),

  'authentication.configured': ({ event: { meta }, body, reapplied }) =>
    meta.totpRequired && { type: 'authentication.configured', meta: { ...meta, reapplied }, body },
};
