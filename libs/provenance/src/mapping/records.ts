import type {
  ActionEvents,
  CheckEvents,
  CompactionEvents,
  ContractEvents,
  ConversationEvents,
  EventType,
  Signature,
} from '@palimpsest/domain';
import type { Envelope } from '@palimpsest/ledger';
import { short } from '../text.js';
import { sign } from './signature.js';
import type { Mappings, Step } from './step.js';

/** Every event type that has no table of its own. */
type OtherEventType = Exclude<
  EventType,
  keyof (ConversationEvents & CompactionEvents & CheckEvents & ActionEvents & ContractEvents)
>;

export const recordMappings: Mappings<OtherEventType> = {
  'ledger.created': (step, { meta: { origin, development, sample } }) =>
    step.record('Record', { origin, development, sample }),

  'subject.registered'(step) {
    step.opened?.labelled(short(step.body.name));
    step.record('Record');
  },

  /** The app's own type is only a label, so it can never pass for a class of the gate. */
  'app.recorded'(step, { relies = [] }) {
    step.opened?.labelled(short(step.body.stream));
    const event = step.record('AppEvent').labelled(short(step.body.type));
    for (const source of new Set(relies.map((ref) => step.event(ref)))) event.derivedFrom(source);
  },

  'signature.withdrawn': (step, { meta }) =>
    sign(step, step.record('Withdrawal', { undoes: step.ref(meta.signed) }), meta.signature),

  'packet.exported': (step, { meta }) =>
    step.record('Packet', {
      mappingVersion: meta.mapping,
      lastPosition: meta.size - 1,
      reason: short(step.body.purpose),
    }),

  'account.created'(step, { meta }) {
    const account = step.opened?.labelled(short(step.body.name));
    const type = meta.kind === 'person' ? 'prov:Person' : 'prov:SoftwareAgent';
    if (account?.kind === 'Agent') account.types = [...account.types, type];
    step.record('Record', { kind: meta.kind });
  },

  'role.granted': (step, { meta }) =>
    step.record('Grant', {
      grantedRole: meta.role,
      scope: meta.scope,
      expiresAt: meta.expiresAt,
      contract: meta.contracts?.map((name) => step.otherStream(name)),
      reason: short(step.body.reason),
    }),

  'role.revoked': (step, { meta }) =>
    step.record('Record', { undoes: step.ref(meta.grant), reason: short(step.body.reason) }),

  'run.planned': plainRecord,
  'run.approved': plainRecord,
  'run.started': plainRecord,
  'run.asked': plainRecord,
  'run.answered': plainRecord,
  'run.tried': plainRecord,
  'run.drilled': plainRecord,
  'run.adjudicated': plainRecord,
  'run.scored': plainRecord,
  'run.decided': plainRecord,

  'acceptance.reviewed': plainRecord,
  'overview.pinned': plainRecord,
  'overview.reviewed': plainRecord,
  'trail.pinned': plainRecord,
  'trail.reviewed': plainRecord,
  'item.claimed': plainRecord,
  'item.released': plainRecord,
  'integrity.checked': plainRecord,
  'model.tested': plainRecord,
  'content.read': plainRecord,
  'packet.failed': plainRecord,

  'retention.set': plainRecord,
  'hold.placed': plainRecord,
  'hold.released': plainRecord,
  'erasure.proposed': plainRecord,
  'erasure.listed': plainRecord,
  'erasure.signed': plainRecord,
  'erasure.confirmed': plainRecord,
  'erasure.reapplied': plainRecord,
  'erasure.cancelled': plainRecord,
  'bodies.erased': plainRecord,

  'account.disabled': plainRecord,
  'account.credentials-voided': plainRecord,
  'account.expiries-noted': plainRecord,
  'account.setup-opened': plainRecord,
  'account.setup-completed': plainRecord,
  'account.confirmed': plainRecord,
  'account.authenticator-enrolled': plainRecord,
  'account.passkey-enrolled': plainRecord,
  'account.passkey-confirmed': plainRecord,
  'account.passkey-removed': plainRecord,
  'account.identity-linked': plainRecord,
  'role.requested': plainRecord,
  'token.issued': plainRecord,
  'token.revoked': plainRecord,
  'password.invited': plainRecord,
  'password.set': plainRecord,
  'authentication.succeeded': plainRecord,
  'authentication.failed': plainRecord,
  'authentication.configured': plainRecord,
  'authentication.unlocked': plainRecord,
  'session.ended': plainRecord,

  'ledger.key-rotated': plainRecord,
  'ledger.restored': plainRecord,
  'ledger.adopted': plainRecord,
  'ledger.reviewed': plainRecord,
  'checkpoint.timestamped': plainRecord,
};

/** Maps an event to a `pal:Record` that carries its envelope, and its signature if it has one. */
export function plainRecord(step: Step, { meta }: Envelope): void {
  const { signature, ...details } = (meta ?? {}) as { signature?: Signature };
  const record = step.record('Record');
  if (Object.keys(details).length > 0) record.with({ details: JSON.stringify(details) });
  if (signature) sign(step, record, signature);
}
