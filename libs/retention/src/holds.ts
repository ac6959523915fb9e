import { kindOf } from '@palimpsest/domain';
import { sign, type Signer, type SigningTerms } from '@palimpsest/identity';
import type { EventRef, Receipt } from '@palimpsest/ledger';
import { invalidField, Problem } from '@palimpsest/problem';
import {
  authorize,
  type Caller,
  checkSeen,
  eventAt,
  may,
  PERMISSIONS,
  Records,
  type Workspace,
} from '@palimpsest/runtime';
import { checkHoldReason } from './reasons.js';
import {
  checkScopeExists,
  foldOf,
  listStreams,
  resolveRecords,
  scheduleTarget,
  visibleScope,
} from './targets.js';

export interface HoldInput {
  /** Give a subject or a conversation, or else `scope` alone to hold the whole scope. */
  subject?: string;
  conversation?: string;
  scope?: string;
  reason: string;
}

export interface HoldView {
  id: string;
  scope: string;
  on: 'scope' | 'case' | 'conversation' | 'run';
  stream?: string;
  /** The name of what is held. */
  name: string;
  by: string;
  at: string;
  reason?: string;
}

const HELD: Record<string, HoldView['on']> = { subject: 'case', conv: 'conversation', run: 'run' };

/** A hold is named after the event that placed it. */
export const holdId = ({ stream, revision }: EventRef): string =>
  `hold_${stream.slice('retention_'.length)}_${revision}`;

/** Places a legal hold, which also covers whatever is added later to what it names. */
export async function placeHold(
  workspace: Workspace,
  caller: Caller,
  { subject, conversation, scope: named, reason }: HoldInput,
): Promise<Receipt & { id: string }> {
  if (subject !== undefined && conversation !== undefined)
    throw invalidField('subject', 'cannot go with a conversation. Place a hold on each.');
  if ((subject ?? conversation ?? named) === undefined)
    throw invalidField('subject', 'or a conversation, or a scope alone, must say what is held.');
  const listed = (name?: string) => (name === undefined ? [] : [name]);
  const records = { scope: named, subjects: listed(subject), conversations: listed(conversation) };
  const { scope, streams } = await resolveRecords(workspace, caller, records, PERMISSIONS.placeHold);
  await checkScopeExists(workspace, caller, scope);
  const body = { reason: await checkHoldReason(workspace, reason, scope, streams[0]) };
  const receipt = await workspace.streams.transact(
    scheduleTarget(workspace.ledger, scope),
    caller,
    (transaction) => {
      transaction.record({ type: 'hold.placed', meta: { on: streams[0] }, body });
    },
  );
  return { id: holdId(receipt), ...receipt };
}

export async function releaseHold(
  workspace: Workspace,
  signer: Signer,
  id: string,
  input: { reason: string },
): Promise<Receipt> {
  const { ledger, streams } = workspace;
  const [, hex, revision] = /^hold_([0-9a-f]{24})_(\d{1,15})$/.exec(id) ?? [];
  const scope = hex && (await visibleScope(ledger, signer.caller, `retention_${hex}`));
  const unknown = new Problem(
    'not-found',
    'no-hold',
    `There is no hold "${id}". List them to see their ids.`,
  );
  if (!scope) throw unknown;
  const hold = Number(revision);
  return streams.transact(scheduleTarget(ledger, scope), signer.caller, async (transaction) => {
    const placed = hold > transaction.revision ? undefined : (await eventAt(transaction, hold)).envelope;
    if (placed?.type !== 'hold.placed') throw unknown;
    authorize(signer.caller, PERMISSIONS.releaseHold, scope);
    await checkSeen(transaction, hold, {
      movedBy: (event) => event.type === 'hold.released' && event.meta.hold === hold,
      code: 'not-held',
    });
    const reason = await checkHoldReason(workspace, input.reason, scope, placed.meta.on);
    const terms: SigningTerms = { roles: PERMISSIONS.releaseHold, meaning: 'release', over: [hold] };
    await sign(workspace, transaction, signer, terms, {
      type: 'hold.released',
      meta: { hold },
      body: { reason },
    });
  });
}

/** Lists the holds that are in force. */
export async function listHolds(workspace: Workspace, caller: Caller): Promise<HoldView[]> {
  const records = Records.of(workspace.ledger);
  const views: HoldView[] = [];
  for (const { id: stream, scope } of await listStreams(
    workspace,
    caller,
    'retention',
    PERMISSIONS.readHolds,
  )) {
    const { state } = await foldOf(workspace, scheduleTarget(workspace.ledger, scope));
    for (const { revision, on } of state.holds) {
      const { envelope } = await records.event<'hold.placed'>(stream, revision);
      const { actor, at } = envelope.meta.reapplied ?? { actor: envelope.actor, at: envelope.recordedAt };
      const mayRead = may(caller, PERMISSIONS.readContent, scope);
      // An admin reads no content, so they are shown only what they typed themselves.
      const isOwn = actor === caller.actor;
      const isNamed = mayRead || (isOwn && kindOf(on ?? '') === 'subject');
      views.push({
        id: holdId(envelope),
        scope,
        on: HELD[kindOf(on ?? '')] ?? 'scope',
        stream: on,
        name: on !== undefined && isNamed ? await records.name(on) : (on ?? scope),
        by: await records.name(actor),
        at,
        reason: mayRead || isOwn ? (await records.body<'hold.placed'>(stream, revision)).reason : undefined,
      });
    }
  }
  return views;
}
