import {
  erasure,
  type ErasureRoots,
  type ErasureState,
  holdsRole,
  RULES_VERSION,
  signedRevisions,
} from '@palimpsest/domain';
import { accountTarget, sign, type Signer } from '@palimpsest/identity';
import type { EventRef, Receipt } from '@palimpsest/ledger';
import { invalidField, Problem } from '@palimpsest/problem';
import {
  type Caller,
  checkReason,
  checkSeen,
  KnownErasures,
  newStream,
  PERMISSIONS,
  Records,
  retryOnConflict,
  type Seen,
  Transaction,
  type Workspace,
} from '@palimpsest/runtime';
import { applyKnownErasures } from './apply.js';
import { erasureWrites, recordProposal } from './erasure-events.js';
import { findExpired } from './expiry.js';
import { findMentions } from './mentions.js';
import {
  type ErasureTerms,
  packetsHolding,
  planErasure,
  readRetentionState,
  replan,
  type RetentionState,
} from './plan.js';
import { refuseNames } from './reasons.js';
import { flushWriteAhead } from './rewrite.js';
import {
  erasureTarget,
  foldOf,
  type NamedRecords,
  resolveErasure,
  resolveRecords,
  type Scoped,
} from './targets.js';
import { type ErasureView, readErasure } from './view.js';

export interface ErasureInput extends NamedRecords {
  /** The positions of apps' own events. */
  events?: readonly number[];
  /** Erases whatever is past its retention and on no hold, in place of named records. */
  expired?: boolean;
  /** Also erases records that are still within their retention. */
  early?: boolean;
  reason: string;
}

/** One erasure by expiry takes at most this many records, oldest first. */
const MAX_EXPIRED = { streams: 1000, events: 50_000 };
const MAX_TRIES = 5;

function expiredRoots({ inventory, schedule, now }: RetentionState): ErasureRoots {
  const { streams, events } = findExpired(inventory, schedule.state, now);
  return { streams: streams.slice(0, MAX_EXPIRED.streams), events: events.slice(0, MAX_EXPIRED.events) };
}

/** Records the list that two people must sign, and returns its preview. Nothing is erased yet. */
export async function proposeErasure(
  workspace: Workspace,
  caller: Caller,
  input: ErasureInput,
): Promise<ErasureView> {
  const { expired = false, early = false, events = [] } = input;
  const reason = checkReason(input.reason);
  const { scope, streams } = await resolveRecords(workspace, caller, input, PERMISSIONS.erase);
  const isNamed = streams.length + events.length > 0;
  if (expired && (isNamed || early))
    throw invalidField('expired', 'goes with no named record, and is never early.');
  if (!expired && !isNamed)
    throw invalidField('subjects', 'or conversations, events or expired must say what to erase.');

  const { stream } = await workspace.streams.transact(
    erasureTarget(newStream('erasure'), scope),
    caller,
    async (transaction) => {
      const named = { streams, events: [...events] };
      const current = await readRetentionState(workspace, scope, expired ? undefined : named);
      const positions = new Set([...current.inventory.appEvents.values()].map(({ position }) => position));
      const stray = events.find((position) => !positions.has(position));
      if (stray !== undefined)
        throw invalidField(
          'events',
          `names ${stray}, which is no app's own event in "${scope}". A conversation is erased whole.`,
        );
      const terms: ErasureTerms = expired
        ? { basis: 'expiry', roots: expiredRoots(current) }
        : { basis: 'request', roots: named, early };
      const { items, reach, obstacles } = planErasure(current, terms);
      if (obstacles[0]) throw obstacles[0];
      if (items.length === 0) {
        const why = expired
          ? `Nothing in "${scope}" is past its retention and free of holds.`
          : 'This has been erased already.';
        throw new Problem('conflict', 'nothing-to-erase', why);
      }
      await refuseNames(
        workspace,
        reason,
        items.map(({ stream }) => stream),
      );
      const mentions = await findMentions(workspace.ledger, scope, reach);
      recordProposal(transaction, { ...terms, reason, mentions }, items);
    },
  );
  return readErasure(workspace, caller, stream);
}

/**
 * The first signature waits for a second person's, which records the tombstone and removes the bodies. A job passes
 * its own `apply`, which has the server remove them.
 */
export async function signErasure(
  workspace: Workspace,
  signer: Signer,
  id: string,
  read: { digest: string } & Seen,
  apply: () => Promise<unknown> = () => applyKnownErasures(workspace, { routine: true, forMs: Infinity }),
): Promise<ErasureView> {
  const { caller } = signer;
  const target = await resolveErasure(workspace, caller, id, PERMISSIONS.erase);
  await retryOnConflict(async () => {
    const isRepeat = caller.idempotency && (await workspace.ledger.recall(caller.idempotency));
    if (!isRepeat) await recordSignature(workspace, signer, target, read);
  }, MAX_TRIES);
  await flushWriteAhead(workspace.ledger);
  await apply();
  return readErasure(workspace, caller, id);
}

async function recordSignature(
  workspace: Workspace,
  signer: Signer,
  target: Scoped<ErasureState>,
  { digest, seen }: { digest: string } & Seen,
) {
  const { ledger, clock } = workspace;
  const { actor, account, idempotency, trace } = signer.caller;
  const { stream, scope } = target;
  const fold = await foldOf(workspace, target);
  const { firstSigner, items } = fold.state;
  const transaction = new Transaction(ledger, erasure, fold, scope, actor, clock());
  // The digest is the same for both signers, so only this tells someone that theirs would now be the second.
  await checkSeen(transaction, seen, { movedBy: () => true });
  const over = signedRevisions(fold.state);
  const terms = { roles: PERMISSIONS.erase, meaning: 'approval' as const, over, digest };
  const records = Records.of(ledger);
  const plan = await replan(workspace, stream, items);
  // Naming the schedule's revision means that a hold placed from here on fails this append.
  const schedule = { stream: plan.schedule.stream, revision: plan.schedule.revision };

  if (firstSigner === undefined) {
    await sign(workspace, transaction, signer, terms, { type: 'erasure.signed', meta: {}, body: {} });
  } else {
    const packets = await packetsHolding(records, plan);
    await sign(workspace, transaction, signer, terms, {
      type: 'erasure.confirmed',
      meta: { packets: packets.length },
      relies: schedule.revision < 0 ? undefined : [schedule],
      body: { packets },
    });
  }
  if (plan.obstacles[0]) throw plan.obstacles[0];

  const append = {
    actor,
    rules: RULES_VERSION,
    idempotency,
    trace,
    reads: account ? [schedule, account] : [schedule],
  };
  if (firstSigner === undefined)
    return ledger.append({
      ...append,
      writes: [{ stream, scope, expected: fold.revision, events: transaction.pending }],
    });
  append.reads.push(await standingAccount(workspace, firstSigner, scope));
  const writes = await erasureWrites(workspace, transaction);
  await KnownErasures.of(ledger)?.announce(stream);
  return ledger.append({ ...append, writes });
}

async function standingAccount(workspace: Workspace, stream: string, scope: string): Promise<EventRef> {
  const { state, revision } = await foldOf(workspace, accountTarget(stream));
  if (holdsRole(state, PERMISSIONS.erase, scope, workspace.clock().toISOString()))
    return { stream, revision };
  const message = 'The first signer no longer holds the role. Cancel this erasure, and propose it again.';
  throw new Problem('conflict', 'signer-gone', message);
}

/** Ends an erasure that has not been carried out. It is also how the first signer takes their signature back. */
export async function cancelErasure(
  workspace: Workspace,
  caller: Caller,
  id: string,
  input: { reason: string } & Seen,
): Promise<Receipt> {
  const target = await resolveErasure(workspace, caller, id, PERMISSIONS.erase);
  const reason = checkReason(input.reason);
  return workspace.streams.transact(target, caller, async (transaction) => {
    await checkSeen(transaction, input.seen, { movedBy: () => true });
    await refuseNames(
      workspace,
      reason,
      transaction.state.items.map(({ stream }) => stream),
    );
    transaction.record({ type: 'erasure.cancelled', meta: {}, body: { reason } });
  });
}
