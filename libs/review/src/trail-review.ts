import {
  EVERY_SCOPE,
  type PositionRange,
  trail,
  type TrailState,
  unreviewedRanges,
} from '@palimpsest/domain';
import { pinForSigning, sign, type Signer, type SigningTerms } from '@palimpsest/identity';
import type { Ledger } from '@palimpsest/ledger';
import { invalidField, Problem } from '@palimpsest/problem';
import {
  type Caller,
  checkScope,
  checkSeen,
  checkText,
  damageIn,
  mapInSeries,
  may,
  namedStream,
  PERMISSIONS,
  Records,
  scopeFor,
  type Target,
  type Transaction,
  type Workspace,
} from '@palimpsest/runtime';
import { backwards, type Damage, isDamage } from './checked-log.js';
import { exceptionIn } from './exceptions.js';
import type { ReviewInput } from './read-dossier.js';
import { rootUpTo } from './trail-pins.js';
import { isInScope } from './trail.js';
import type { RangeToReview, TimedRange, TrailCoverage, TrailReview } from './views.js';

export interface TrailReviewInput extends ReviewInput, PositionRange {
  scope?: string;
}

const MOST_DAMAGE = 100;

const streamOf = (ledger: Ledger, scope: string): string => namedStream(ledger, 'review', scope, 'trail');

const checked = (scope: string | undefined) =>
  scope === undefined || scope === EVERY_SCOPE ? scope : checkScope(scope);

/** Resolves the stream of a scope's trail reviews by its id, so that a signature in it can be withdrawn. */
export async function resolveTrail(
  { ledger }: Workspace,
  caller: Caller,
  stream: string,
): Promise<Target<TrailState>> {
  const head = await ledger.streamHead(stream);
  if (head && may(caller, PERMISSIONS.readContent, head.scope)) return { stream, aggregate: trail };
  throw new Problem('not-found', 'no-stream', `There is no trail review in "${stream}".`);
}

async function timed(workspace: Workspace, { from, to }: PositionRange): Promise<TimedRange> {
  const timeAt = async (position: number) => {
    for await (const [item] of backwards(workspace, position, position))
      if (item) return isDamage(item) ? undefined : item.recordedAt;
    throw invalidField('to', `is beyond the ledger's last event.`);
  };
  if (from > to) throw invalidField('from', 'is after the end of the range.');
  return { from, to, fromTime: await timeAt(from), toTime: await timeAt(to) };
}

/** Returns the damage in a range that a check or a reader has found. It names no stream, since any scope's may be there. */
async function knownDamage({ integrity }: Workspace, { from, to }: PositionRange): Promise<Damage[]> {
  return (await integrity.last()).findings.flatMap(({ code, position = -1 }) =>
    position >= from && position <= to
      ? { code, message: `Event ${position} failed its check.`, position }
      : [],
  );
}

/** Checks every envelope of a range against the tree, and counts those of the scope. */
async function survey(workspace: Workspace, scope: string, range: PositionRange) {
  const found = { events: 0, exceptions: 0, damage: [] as Damage[] };
  for await (const window of backwards(workspace, range.from, range.to)) {
    for (const item of window) {
      if (isDamage(item)) found.damage.push(item);
      else if (isInScope(scope, item)) {
        found.events++;
        if (exceptionIn(item)) found.exceptions++;
      }
    }
  }
  const damage = [...(await knownDamage(workspace, range)), ...found.damage];
  const distinct = [...new Map(damage.map((each) => [each.position, each])).values()];
  return { ...found, damage: distinct.sort((a, b) => a.position - b.position).slice(0, MOST_DAMAGE) };
}

async function isIntact(workspace: Workspace, pinned: PositionRange & { root: string }): Promise<boolean> {
  const root = await rootUpTo(workspace.ledger, pinned.to).catch((error: unknown) => {
    if (damageIn(error).length === 0) throw error;
    return workspace.integrity.report(damageIn(error));
  });
  return root === pinned.root && (await knownDamage(workspace, pinned)).length === 0;
}

async function reviewsIn(workspace: Workspace, records: Records, scope: string): Promise<TrailReview[]> {
  const { ledger } = workspace;
  const stream = streamOf(ledger, scope);
  const reviews: TrailReview[] = [];
  for (const { envelope, signature } of await records.signatures(stream)) {
    if (envelope.type !== 'trail.reviewed') continue;
    const { meta } = (await records.event<'trail.pinned'>(stream, envelope.meta.pin)).envelope;
    const intact = await isIntact(workspace, meta);
    const { outcome: conclusion } = envelope;
    reviews.push({
      ...(await timed(workspace, meta)),
      scope,
      conclusion,
      statement: signature.reason,
      signature,
      intact,
    });
  }
  return reviews;
}

/**
 * Returns the signed reviews that cover a scope, and the ranges that none does. A withdrawn review covers
 * nothing.
 */
export async function readTrailCoverage(
  workspace: Workspace,
  caller: Caller,
  named?: string,
): Promise<TrailCoverage> {
  const { ledger } = workspace;
  const scope = scopeFor(caller, PERMISSIONS.readContent, checked(named));
  const records = Records.of(ledger);
  const own = await reviewsIn(workspace, records, scope);
  // A review of every scope counts for this one too, but its text is hidden, since it may be about another.
  const wider = (scope === EVERY_SCOPE ? [] : await reviewsIn(workspace, records, EVERY_SCOPE)).map(
    (review) => ({
      ...review,
      statement: undefined,
      signature: {
        ...review.signature,
        reason: undefined,
        withdrawal: review.signature.withdrawal && { ...review.signature.withdrawal, reason: undefined },
      },
    }),
  );
  const reviews = [...own, ...wider].sort((a, b) => b.signature.position - a.signature.position);
  const standing = reviews.filter(({ signature, intact }) => intact && !signature.withdrawal);
  const unreviewed = await mapInSeries(unreviewedRanges(standing, await ledger.size()), (range) =>
    timed(workspace, range),
  );
  return { scope, reviews, unreviewed };
}

/** Describes a range for review. The default is the oldest range that has not been reviewed yet. */
export async function readRangeToReview(
  workspace: Workspace,
  caller: Caller,
  query: { scope?: string; first?: number; last?: number },
): Promise<RangeToReview> {
  const { ledger } = workspace;
  const { scope, unreviewed } = await readTrailCoverage(workspace, caller, query.scope);
  const revision = (await ledger.streamHead(streamOf(ledger, scope)))?.revision ?? -1;
  const { first: from = unreviewed[0]?.from ?? 0 } = query;
  const { last: to = unreviewed.find((gap) => gap.to >= from)?.to ?? from } = query;
  const range = await timed(workspace, { from, to });
  const found = await survey(workspace, scope, range);
  return { ...range, ...found, scope, revision, digest: await rootUpTo(ledger, to) };
}

/** Signs a statement of whether issues were found in a scope's events over a range of positions. */
export async function reviewTrail(
  workspace: Workspace,
  signer: Signer,
  input: TrailReviewInput,
): Promise<TrailCoverage> {
  const { ledger, streams } = workspace;
  const { caller } = signer;
  const { from, to, conclusion, statement } = input;
  const scope = scopeFor(caller, PERMISSIONS.reviewTrail, checked(input.scope));
  checkText(statement, 'statement');
  await timed(workspace, input);
  const [damage] = conclusion === 'no-issues' ? (await survey(workspace, scope, input)).damage : [];
  if (damage) {
    const message = `${damage.message} A range with damage cannot be signed as free of issues.`;
    throw new Problem('conflict', 'range-damaged', message, { position: damage.position });
  }
  const root = await rootUpTo(ledger, to);
  if (root !== input.digest)
    throw new Problem(
      'conflict',
      'record-changed',
      'This is not the range that you read. Read it again, then sign.',
    );

  // A signature is over stored events, so the range is pinned first.
  const target = { stream: streamOf(ledger, scope), scope, aggregate: trail };
  const isRepeat = caller.idempotency && (await ledger.recall(caller.idempotency));
  if (isRepeat) return readTrailCoverage(workspace, caller, scope);
  const checkUnreviewed = (transaction: Transaction<TrailState>) =>
    checkSeen(transaction, input.seen, {
      movedBy: (event) => event.type === 'trail.reviewed' && event.meta.from <= to && event.meta.to >= from,
    });
  const pinning = { type: 'trail.pinned' as const, meta: { from, to, root }, body: {} };
  const pin = await pinForSigning(workspace, target, caller, pinning, checkUnreviewed);
  await streams.transact(target, caller, async (transaction) => {
    await checkUnreviewed(transaction);
    const terms: SigningTerms = { roles: PERMISSIONS.reviewTrail, meaning: 'review', over: [pin] };
    await sign(workspace, transaction, signer, terms, {
      type: 'trail.reviewed',
      outcome: conclusion,
      meta: { from, to, pin },
      body: { statement },
    });
  });
  return readTrailCoverage(workspace, caller, scope);
}
