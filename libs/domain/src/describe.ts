import { deciderOf } from './action/decider.js';
import type { Body, EventType, TypedEnvelope } from './event.js';
import { sizeOf } from './retention/spans.js';
import { reappliedOf } from './reapplied.js';

/** Puts one type of event into words. The body is empty if it is withheld or erased. */
type Describer<T extends EventType> = (event: TypedEnvelope<T>, body: Partial<Body<T>>) => string;

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
/** Returns the text after its lead-in, or nothing if there is no text. */
const suffix = (lead: string, text?: string | null): string => (text ? `${lead}${text}` : '');
export const spaced = (code: string): string => code.replaceAll('-', ' ');

const exportTerms = ({ purpose, recipient }: { purpose?: string; recipient?: string }): string =>
  `${suffix(', for ', recipient)}${suffix(': ', purpose)}`;

const ACCEPTANCES = {
  signed: 'validated and signed',
  unattended: 'validated, and accepted unattended by policy',
  shadow: 'in shadow mode, not validated',
};

const describeHandover =
  (what: string) =>
  ({ meta }: { meta: { lost: number; endorsed: boolean } }, { reason }: { reason?: string }): string =>
    `${what}${meta.lost > 0 ? `, with at least ${counted(meta.lost, 'event')} lost` : ''}` +
    `${meta.endorsed ? '' : ", without the old key's signature"}${suffix(': ', reason)}`;

const describeAnswer = ({ meta, outcome }: TypedEnvelope<'compaction.answered' | 'check.answered'>): string =>
  `The ${meta.purpose ?? meta.kind}'s answer: ${outcome}${meta.omits ? ', with something left out' : ''}`;

const DESCRIBERS: { [T in EventType]: Describer<T> } = {
  'conversation.started': ({ meta }, { file }) => `Started (${meta.source})${suffix(' from ', file)}`,
  'conversation.titled': (_, { title }) => `Titled${suffix(': ', title)}`,
  'conversation.noted': ({ meta }, { about }) =>
    `${meta.holds === 'gap' ? `Gap in the record, at line ${meta.imported?.line} of the imported file` : 'Noted'}${suffix(': ', about)}`,
  'conversation.configured': ({ meta }, { model }) =>
    `Configured${suffix(' for ', model)}${meta.contract ? ', under a contract' : ''}`,
  'conversation.linked': ({ outcome }, { names }) => `Subject ${outcome}${suffix(': ', names?.join(', '))}`,
  'message.appended': ({ meta: { role, restates, pins, via } }) => {
    if (pins !== undefined)
      return via === 'harness' ? 'Pins added by the ledger' : "Message from the user, with the ledger's pins";
    return restates ? 'System instruction restated' : `Message from the ${role}`;
  },
  'message.extended': () => 'More of the last reply',
  'exchange.opened': ({ meta }) => `API call opened${meta.issued === undefined ? '' : ' for the gate'}`,
  'exchange.refused': (_, { reason }) => `A call's record was refused${suffix(': ', reason)}`,
  'exchange.recorded': ({ meta, outcome }, { status }) =>
    `API call for a ${meta.purpose}: ${spaced(outcome)}${status ? ` (${status})` : ''}${meta.original ? `. The app sent ${counted(meta.original.count, 'message')}, and Claude got the branch of ${meta.sent.count}` : ''}`,
  'deviation.recorded': ({ outcome }, { detail }) => `Deviation, ${spaced(outcome)}${suffix(': ', detail)}`,
  'branch.forked': ({ meta }) =>
    `History edited, trimmed or regenerated: ${counted(meta.kept.count, 'message')} kept`,
  'branch.rolled-back': (_, { reason }) =>
    `Rolled back to the history before a summary${suffix(': ', reason)}`,
  'fact.recorded': ({ meta, outcome }, { field, group, value }) => {
    const [first, later] =
      meta.extracted === undefined
        ? ['recorded', 'corrected']
        : ['extracted by a model', "corrected, by a model's reading"];
    const confirmed = meta.supersedes === undefined ? first : later;
    const verb = meta.disputed ? 'disputed' : outcome === 'proposed' ? 'proposed' : confirmed;
    return `Fact ${verb}${field ? `: ${field}${group ? ` [${group}]` : ''} = ${JSON.stringify(value ?? 'unknown')}` : ''}`;
  },
  'evidence.recorded': ({ meta }, { name }) => `Evidence kept (${meta.kind})${suffix(': ', name)}`,
  'evidence.rehydrated': () => 'Evidence fetched back',
  'action.intended': ({ meta }, { tool }) =>
    `Action intended${suffix(': ', tool)}${suffix(', under the policy ', meta.policy)}`,
  'action.authorized': ({ meta, outcome }, { name, reason }) =>
    `Action ${outcome} by ${deciderOf(meta, name)}${meta.observed ? suffix(': ', reason) : ''}`,
  'action.advanced': ({ meta, outcome }) =>
    `Action ${outcome}${meta.reconciled ? ', as reconciled' : ''}${meta.restored ? ' after a restore' : ''}`,
  'action.reopened': () => 'Action reconciled: it never ran',
  'action.refused': (_, { detail }) => `Action refused${suffix(': ', detail)}`,
  'compaction.opened': ({ meta }) => `Snapshot of ${counted(meta.covers.count, 'message')}`,
  'fact.retired': ({ outcome }, { reason }) =>
    outcome === 'ended'
      ? 'Fact ended by the conversation'
      : `Extracted fact dismissed${suffix(': ', reason)}`,
  'compaction.requested': ({ meta }) =>
    `Request issued: ${meta.control ? `${meta.control} ` : ''}${meta.purpose ?? meta.kind}${meta.negative ? ', with the negative control already on record' : ''}`,
  'model.tested': ({ outcome }) => `Negative control for a model and platform: ${spaced(outcome)}`,
  'compaction.attempted': ({ outcome }, { detail }) =>
    outcome === 'candidate'
      ? 'Candidate received'
      : `Attempt failed (${spaced(outcome)})${suffix(': ', detail)}`,
  'compaction.supplied': () => 'Candidate written by the app, with no signature from Claude',
  'compaction.answered': describeAnswer,
  'compaction.screened': ({ meta, outcome }) =>
    `Screened: ${counted(meta.findings, 'finding')}${outcome === 'failed' ? ', failed' : ''}`,
  'compaction.repaired': ({ meta }) => `Candidate repaired with ${counted(meta.pins.length, 'pin')}`,
  'compaction.judged': ({ meta, outcome }) =>
    `Verdict on ${meta.kind}: ${spaced(outcome)}${meta.repair === undefined ? '' : ', as repaired'}${meta.by === 'validator' ? ', from a validator' : ''}`,
  'compaction.adjudicated': ({ meta }, { signature }) =>
    `Adjudicated${suffix(' by ', signature?.name)}: ${meta.judgements.map(spaced).join(', ')}`,
  'compaction.decided': ({ meta, outcome }, { signature, reason }) =>
    `Candidate ${outcome}${suffix(' by ', signature?.name)} as ${spaced(meta.signature.role)}${suffix(': ', reason)}`,
  'compaction.referred': () => 'Referred to a person',
  'compaction.quarantined': (_, { detail }) => `Candidate quarantined${suffix(': ', detail)}`,
  'compaction.committed': ({ outcome, meta }) =>
    `Summary ${meta.repair === undefined ? '' : 'repaired and '}committed: ${ACCEPTANCES[outcome]}${meta.author ? '; written by the app, with no signature from Claude' : ''}`,
  'compaction.refused': (_, { detail }) => `Commit refused${suffix(': ', detail)}`,
  'compaction.recovered': ({ meta, outcome }) =>
    `Recovered (${spaced(outcome)}): the last valid branch stands${meta.escalated ? '; escalated to an owner' : ''}`,
  'compaction.budget-renewed': (_, { reason }) => `Budget of attempts renewed${suffix(': ', reason)}`,
  'check.opened': ({ meta }) =>
    `${meta.compaction === undefined ? 'Inventory' : 'Check after the fact'} of ${counted(meta.covers.count, 'message')}`,
  'check.requested': ({ meta }) => `Request issued: ${meta.purpose}`,
  'check.answered': describeAnswer,
  'check.concluded': ({ meta, outcome }) =>
    meta.compaction === undefined
      ? `Inventory ended: ${outcome}`
      : `Checked after the fact, not validated: ${spaced(outcome)}`,
  'check.referred': ({ meta }) =>
    `Ungated compaction referred to a person${meta.holds ? '; actions are held' : ''}`,
  'check.reviewed': ({ outcome }, { signature, statement }) =>
    `Ungated compaction reviewed${suffix(' by ', signature?.name)}, ${spaced(outcome)}${suffix(': ', statement)}`,
  'compaction.ungated': ({ meta, outcome }, { trigger }) =>
    `Ungated compaction${meta.resumes === undefined ? '' : ' taken up again'} (${outcome}${suffix(', ', trigger)}): ` +
    `${counted(meta.covers.count, 'message')} replaced, ${meta.kept.count} kept${meta.summarised ? '' : '; its summary is unknown'}`,
  'contract.proposed': ({ meta }, { name }) =>
    `Contract version ${meta.version} proposed${suffix(': ', name)}`,
  'contract.approved': (_, { signature }) => `Contract approved${suffix(' by ', signature?.name)}`,
  'run.planned': ({ meta }) => `Qualification run planned: ${counted(meta.trials, 'trial')}`,
  'run.approved': (_, { signature }) => `Plan and thresholds approved${suffix(' by ', signature?.name)}`,
  'run.asked': ({ meta }) => `Trial ${meta.trial + 1}, ${meta.side} branch: call opened`,
  'run.answered': ({ meta, outcome }) => `Trial ${meta.trial + 1}, ${meta.side} branch: call ${outcome}`,
  'run.tried': ({ meta }) => `Trial ${meta.trial + 1} ${meta.carried ? 'carried over' : 'ended'}`,
  'run.drilled': ({ meta, outcome }) => `Recovery drill, ${spaced(meta.drill)}: ${outcome}`,
  'run.adjudicated': ({ meta }, { signature }) =>
    `Adjudicated${suffix(' by ', signature?.name)}: ${spaced(meta.judgement)}`,
  'run.scored': ({ meta, outcome }) => `Run ${outcome}: ${meta.unmet} of ${meta.criteria} criteria not met`,
  'run.decided': ({ outcome }, { signature, reason }) =>
    `Configuration ${outcome}${suffix(' by ', signature?.name)}${suffix(': ', reason)}`,
  'signature.withdrawn': (_, { signature, reason }) =>
    `Signature withdrawn${suffix(' by ', signature?.name)}${suffix(': ', reason)}`,
  'acceptance.reviewed': ({ outcome }, { signature, statement }) =>
    `Unattended acceptance reviewed${suffix(' by ', signature?.name)}, ${spaced(outcome)}${suffix(': ', statement)}`,
  'overview.pinned': ({ meta }) => `The figures of ${meta.from} to ${meta.to} pinned for a periodic review`,
  'overview.reviewed': ({ outcome }, { signature, statement }) =>
    `Periodic review signed${suffix(' by ', signature?.name)}, ${spaced(outcome)}${suffix(': ', statement)}`,
  'trail.pinned': ({ meta }) => `Positions ${meta.from} to ${meta.to} pinned for a trail review`,
  'trail.reviewed': ({ meta, outcome }, { signature, statement }) =>
    `Positions ${meta.from} to ${meta.to} reviewed${suffix(' by ', signature?.name)}, ${spaced(outcome)}${suffix(': ', statement)}`,
  'item.claimed': ({ meta }) => `Queue item ${meta.takenFrom ? 'taken over' : 'claimed'}`,
  'content.read': ({ meta }) => `Read the ${spaced(meta.view)}`,
  'item.released': () => 'Queue item released',
  'retention.set': ({ meta }, { signature }) =>
    `Retention of ${spaced(meta.class)} set to ${meta.keep}${suffix(' by ', signature?.name)}`,
  'hold.placed': ({ meta }, { reason }) =>
    `Legal hold placed on ${meta.on ?? 'the whole scope'}${suffix(': ', reason)}`,
  'hold.released': (_, { signature, reason }) =>
    `Legal hold released${suffix(' by ', signature?.name)}${suffix(': ', reason)}`,
  'erasure.proposed': ({ meta }, { reason }) =>
    `Erasure of ${counted(meta.events, 'event')} proposed${suffix(': ', reason)}`,
  'erasure.signed': (_, { signature }) => `Erasure signed${suffix(' by ', signature?.name)}`,
  'erasure.confirmed': ({ meta }, { signature }) =>
    `Erasure confirmed${suffix(' by ', signature?.name)}; ${counted(meta.packets, 'packet')} went out before`,
  'erasure.reapplied': ({ meta }) => `The erasure of ${meta.erasedAt} applied again after a restore`,
  'bodies.erased': ({ meta, relies }) =>
    `Content of ${counted(sizeOf(meta.revisions), 'event')} erased${suffix(' under ', relies?.[0]?.stream)}`,
  'integrity.checked': ({ meta, outcome }) =>
    meta.met
      ? 'Damage was met while reading the ledger'
      : `Integrity check of ${counted(meta.size, 'event')} ${outcome}`,
  'account.authenticator-enrolled': () => 'Authenticator enrolled',
  'account.passkey-enrolled': ({ meta }) =>
    `Passkey ${meta.fingerprint} enrolled, to wait for a second person`,
  'account.passkey-confirmed': (_, { fingerprint }) => `Passkey${suffix(' ', fingerprint)} confirmed`,
  'account.passkey-removed': (_, { fingerprint, reason }) =>
    `Passkey${suffix(' ', fingerprint)} removed${suffix(': ', reason)}`,
  'account.identity-linked': (_, { issuer }) => `Identity linked${suffix(' at ', issuer)}`,
  'authentication.configured': ({ meta }) =>
    `Authenticators made ${meta.totpRequired ? 'required' : 'optional'}`,
  'ledger.key-rotated': describeHandover('Signing key rotated'),
  'ledger.restored': describeHandover('Restored from a backup, as a new origin'),
  'ledger.adopted': describeHandover('Copy adopted, as a new origin'),
  'ledger.reviewed': (_, { reason }) => `Restore reviewed${suffix(': ', reason)}`,
  'checkpoint.timestamped': ({ meta }) =>
    `The first ${counted(meta.size, 'event')} timestamped at ${meta.time}`,
  'run.started': () => 'Run started',
  'erasure.listed': () => 'Erasure listed',
  'erasure.cancelled': () => 'Erasure cancelled',
  'account.created': () => 'Account created',
  'account.disabled': () => 'Account disabled',
  'account.credentials-voided': () => 'Credentials ended, as they had been replaced',
  'account.expiries-noted': ({ meta }, { reason }) =>
    meta.corrects ? `Early expiries taken back${suffix(': ', reason)}` : 'Expiry noted',
  'account.confirmed': () => 'Account confirmed',
  'role.requested': () => 'Role requested',
  'account.setup-opened': () => 'First set-up opened: this admin may confirm the first people, once',
  'account.setup-completed': () => 'First set-up completed: from now on each role takes a second person',
  'role.granted': ({ meta }) =>
    meta.setup ? 'Role granted in the first set-up, with no second person' : 'Role granted',
  'role.revoked': () => 'Role revoked',
  'token.issued': () => 'Token issued',
  'token.revoked': () => 'Token revoked',
  'password.invited': () => 'Password invited',
  'password.set': () => 'Password set',
  'authentication.succeeded': () => 'Authentication succeeded',
  'authentication.failed': () => 'Authentication failed',
  'authentication.unlocked': () => 'Authentication unlocked',
  'session.ended': () => 'Session ended',
  'ledger.created': () => 'Ledger created',
  'packet.exported': (_, terms) => `Packet exported${exportTerms(terms)}`,
  'packet.failed': ({ meta }, terms) => `Export failed (${spaced(meta.code)})${exportTerms(terms)}`,
  'subject.registered': (_, { name }) => `Subject registered${suffix(': ', name)}`,
  'app.recorded': (_, { type }) => `An app's own event${suffix(': ', type)}`,
};

/** A stored envelope may name a type outside the catalogue, which has only its name to be described by. */
const describeUnknown = (type: string): string =>
  spaced(type.replace('.', ' ')).replace(/^./, (initial) => initial.toUpperCase());

/** Whether an event's words take anything from its body, which may otherwise stay unread. */
export const describesBody = ({ type }: { type: string }): boolean =>
  Object.hasOwn(DESCRIBERS, type) && DESCRIBERS[type as EventType].length > 1;

/** Returns an event in plain words. `body` is its JSON text, or null if that is withheld or erased. */
export function describe(event: TypedEnvelope, body: string | null): string {
  if (!Object.hasOwn(DESCRIBERS, event.type)) return describeUnknown(event.type);
  const describer = DESCRIBERS[event.type] as (event: TypedEnvelope, body: unknown) => string;
  const text = describer(event, body && describesBody(event) ? JSON.parse(body) : {});
  return reappliedOf(event) ? `Applied again after a restore. ${text}` : text;
}
