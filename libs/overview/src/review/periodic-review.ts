import { EVERY_SCOPE, trail, type TrailState, type TypedEnvelope } from '@palimpsest/domain';
import { pinForSigning, sign, type Signer } from '@palimpsest/identity';
import type { Ledger } from '@palimpsest/ledger';
import { invalidField, Problem } from '@palimpsest/problem';
import type { ReviewInput } from '@palimpsest/review';
import {
  bodyAt,
  type Caller,
  checkScope,
  checkSeen,
  checkText,
  type DossierSignature,
  eventAt,
  mapInSeries,
  may,
  namedStream,
  PERMISSIONS,
  Records,
  requireAnywhere,
  scopeFor,
  selectReadable,
  storedEvents,
  type Transaction,
  type Workspace,
} from '@palimpsest/runtime';
import { hash } from 'node:crypto';
import { addDays, checkDays, dayOf } from '../days.js';
import type { Days, Figures } from '../model.js';
import { readOverview } from '../read-overview.js';
import {
  differences,
  type PeriodicReview,
  type PeriodicReviewSummary,
  type ReviewDraft,
  type ReviewedFigures,
} from './model.js';

export interface PeriodicReviewInput extends ReviewInput, Days {
  scope?: string;
  /** The totals as they were read, so that a refusal can say which have moved. */
  figures?: Partial<Figures>;
}

const streamOf = (ledger: Ledger, scope: string): string => namedStream(ledger, 'review', scope, 'overview');

const checked = (scope: string | undefined) =>
  scope === undefined || scope === EVERY_SCOPE ? scope : checkScope(scope);

/** The figures are those that a reader of this scope alone would get, whatever else the caller may read. */
const readerOf = ({ actor }: Caller, scope: string): Caller => ({
  actor,
  kind: 'person',
  grants: [{ role: 'inspector', scope }],
});

/** Returns what a review of a period would be signed over. By default that is the 90 days until yesterday. */
export async function draftReview(
  workspace: Workspace,
  caller: Caller,
  query: Partial<Days> & { scope?: string },
): Promise<ReviewDraft> {
  const { ledger, clock } = workspace;
  const scope = scopeFor(caller, PERMISSIONS.readContent, checked(query.scope));
  const today = dayOf(clock());
  const days = checkDays({ from: query.from, to: query.to ?? addDays(today, -1) }, clock());
  if (days.to >= today)
    throw invalidField('to', 'must be a day that has ended in UTC, since figures move until then.');
  const revision = (await ledger.streamHead(streamOf(ledger, scope)))?.revision ?? -1;
  const reader = readerOf(caller, scope);
  const { choices: _choices, ...overview } = await readOverview(workspace, reader, { ...days, by: 'model' });
  const others =
    scope === EVERY_SCOPE ? (['scope', 'contract', 'app'] as const) : (['contract', 'app'] as const);
  const breakdowns = await mapInSeries(others, async (by) => ({
    by,
    groups: (await readOverview(workspace, reader, { ...days, by })).groups,
  }));
  const digest = hash('sha256', JSON.stringify([scope, overview, breakdowns]));
  return { scope, digest, revision, overview, breakdowns };
}

/** Puts a period's figures on the record, and signs a statement over them. */
export async function signReview(
  workspace: Workspace,
  signer: Signer,
  input: PeriodicReviewInput,
): Promise<PeriodicReview> {
  const { ledger, streams } = workspace;
  const { caller } = signer;
  const { from, to, conclusion, statement } = input;
  const scope = scopeFor(caller, PERMISSIONS.reviewOverview, checked(input.scope));
  checkText(statement, 'statement');
  const target = { stream: streamOf(ledger, scope), scope, aggregate: trail };
  const earlier = caller.idempotency && (await ledger.recall(caller.idempotency));
  if (earlier) return readReview(workspace, caller, idOf(earlier));

  const { digest, overview, breakdowns } = await draftReview(workspace, caller, { scope, from, to });
  if (digest !== input.digest) {
    const moved = differences(input.figures ?? {}, overview.figures).map((text) => ` ${text}.`);
    const message = `These are not the figures that you read, so nothing was recorded. Read them again.${moved.join('')}`;
    throw new Problem('conflict', 'record-changed', message);
  }
  const checkUnreviewed = (transaction: Transaction<TrailState>) =>
    checkSeen(transaction, input.seen, {
      async movedBy(event) {
        if (event.type !== 'overview.reviewed') return false;
        const { meta } = (await eventAt<'overview.pinned'>(transaction, event.meta.pin)).envelope;
        return meta.from <= to && meta.to >= from;
      },
    });
  // A signature is over stored events, so the figures are pinned first.
  const pinning = { type: 'overview.pinned' as const, meta: { from, to }, body: { overview, breakdowns } };
  const pin = await pinForSigning(workspace, target, caller, pinning, checkUnreviewed);
  const receipt = await streams.transact(target, caller, async (transaction) => {
    await checkUnreviewed(transaction);
    const terms = { roles: PERMISSIONS.reviewOverview, meaning: 'review' as const, over: [pin] };
    await sign(workspace, transaction, signer, terms, {
      type: 'overview.reviewed',
      outcome: conclusion,
      meta: { pin },
      body: { statement },
    });
  });
  return readReview(workspace, caller, idOf(receipt));
}

const idOf = ({ stream, revision }: { stream: string; revision: number }): string => `${stream}_${revision}`;

async function signedIn(records: Records, stream: string) {
  const signed = await records.signatures(stream);
  return signed.filter(
    (each): each is { envelope: TypedEnvelope<'overview.reviewed'>; signature: DossierSignature } =>
      each.envelope.type === 'overview.reviewed',
  );
}

async function summaryOf(
  records: Records,
  { envelope, signature }: Awaited<ReturnType<typeof signedIn>>[number],
): Promise<PeriodicReviewSummary> {
  const { stream, scope, outcome: conclusion, meta } = envelope;
  const { from, to } = (await records.event<'overview.pinned'>(stream, meta.pin)).envelope.meta;
  return { id: idOf(envelope), scope, from, to, conclusion, signature };
}

/** Lists the periodic reviews in the caller's scopes, newest first. One of every scope needs a role in every scope. */
export async function listReviews(workspace: Workspace, caller: Caller): Promise<PeriodicReviewSummary[]> {
  const records = Records.of(workspace.ledger);
  const streams = await selectReadable(workspace, caller, 'stream_kinds')
    .select('id')
    .where('kind', '=', 'review')
    .execute();
  const signed = await mapInSeries(streams, ({ id }) => signedIn(records, id));
  const reviews = await mapInSeries(signed.flat(), (each) => summaryOf(records, each));
  return reviews.sort((a, b) => b.signature.position - a.signature.position);
}

/** Returns a review with its figures as they were signed. */
export async function readReview(workspace: Workspace, caller: Caller, id: string): Promise<PeriodicReview> {
  requireAnywhere(caller, PERMISSIONS.readContent);
  const { ledger } = workspace;
  const records = Records.of(ledger);
  const [, stream] = /^(review_[0-9a-f]{24})_\d+$/.exec(id) ?? [];
  const found = stream && (await signedIn(records, stream)).find(({ envelope }) => idOf(envelope) === id);
  if (!found || !may(caller, PERMISSIONS.readContent, found.envelope.scope))
    throw new Problem('not-found', 'no-stream', `There is no periodic review "${id}".`);
  const summary = await summaryOf(records, found);
  const { scope, from, to } = summary;
  const pinned = await bodyAt<'overview.pinned'>(storedEvents(ledger, stream), found.envelope.meta.pin);
  const { overview, breakdowns } = pinned.value as ReviewedFigures;
  const now = await readOverview(workspace, readerOf(caller, scope), { from, to });
  return { ...summary, overview, breakdowns, since: differences(overview.figures, now.figures) };
}
