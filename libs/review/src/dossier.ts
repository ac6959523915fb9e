import {
  acceptanceUnderReview,
  type Compaction,
  compactionId,
  gateState,
  hasEnded,
  liveCandidate,
  missingRoles,
  signatureOf,
  underReview,
} from '@palimpsest/domain';
import { digestOver } from '@palimpsest/identity';
import { type Dossier, type Downstream, mapInSeries, type Records } from '@palimpsest/runtime';
import { readAttempts, type DossierSource } from './attempts.js';
import { readInventory } from './meaning.js';
import { eventsInTrace, type ConversationOutline, type CompactionTrace } from './outline.js';
import { contractOf, readConfiguration, readLineage } from './dossier-context.js';
import { doubtsSinceCommit, isRepaired, statusOf, whyReferred } from './status.js';
import { checkOf, checkStanding, readUngatedCheck } from './ungated-check.js';

const LISTED_ACTIONS = 20;

/** `title` is the revision of its last title, if it has one. */
export async function conversationName(
  records: Records,
  stream: string,
  title: number | undefined,
): Promise<string> {
  const titled = title === undefined ? {} : await records.body<'conversation.titled'>(stream, title);
  return titled.title ?? records.name(stream);
}

/** Builds the dossier of one compaction from events alone. */
export async function buildDossier(
  records: Records,
  outline: ConversationOutline,
  trace: CompactionTrace,
): Promise<Dossier> {
  const { first } = trace;
  const { state, started, withdrawals } = outline;
  const compaction = state.compactions[first.revision];
  const examination = compaction ?? checkOf(state, trace);
  const reading = { records, outline, trace, contract: await contractOf(records, trace) };
  const happenings = eventsInTrace(
    trace,
    'compaction.repaired',
    'compaction.referred',
    'compaction.refused',
    'compaction.committed',
    'compaction.recovered',
    'check.concluded',
    'check.referred',
    'deviation.recorded',
    'branch.rolled-back',
  );
  return {
    id: compactionId(first),
    scope: first.scope,
    conversation: { id: first.stream, name: await conversationName(records, first.stream, outline.title) },
    revision: outline.last.revision,
    agent: await records.name(started.actor),
    subjects: await mapInSeries(Object.keys(state.subjects), (subject) => records.name(subject)),
    number: trace.number,
    erased: state.erased === true,
    ...compactionStanding(outline, trace),
    issuesFound: trace.events.some(
      (event) =>
        (event.type === 'acceptance.reviewed' || event.type === 'check.reviewed') &&
        event.outcome === 'issues-found' &&
        !withdrawals.has(event.revision),
    ),
    opened: await records.moment(first),
    lineage: await readLineage(reading),
    configuration: await readConfiguration(reading),
    checksMeaning: examination?.checksMeaning === true,
    inventory: await readInventory(records, trace, examination),
    attempts: await readAttempts(reading),
    budget: compaction && { used: trace.attemptsUsed, allowed: compaction.policy.maxAttempts },
    outcome: {
      acceptance: compaction?.commit?.outcome,
      events: await mapInSeries(happenings, (event) => records.moment(event)),
      rolledBack: trace.end !== undefined,
      downstream: await readDownstream(reading),
    },
    signatures: await mapInSeries(trace.events.filter(signatureOf), (signed) =>
      records.signature(signed, withdrawals, outline.voidings),
    ),
    corrections: await mapInSeries(correctionsAfter(outline, trace), (event) => records.moment(event)),
    ...(await (compaction ? awaited(reading, compaction) : readUngatedCheck(records, state, trace))),
  };
}

function compactionStanding(
  { state, withdrawals }: ConversationOutline,
  trace: CompactionTrace,
): Pick<Dossier, 'kind' | 'state' | 'validated' | 'repaired' | 'status'> {
  const compaction = state.compactions[trace.first.revision];
  const [commit] = eventsInTrace(trace, 'compaction.committed');
  const reviews = eventsInTrace(trace, 'acceptance.reviewed');
  const { undermined, since } = doubtsSinceCommit(commit, reviews, withdrawals, trace.end !== undefined);
  if (!compaction) since.unshift(...checkStanding(state, trace));
  if (compaction?.author) since.unshift('written by the app, with no signature from Claude');
  if (state.erased) since.push('its content was erased since');
  const status = [compaction ? statusOf(state, compaction) : 'Ungated, not validated', ...since].join('; ');
  if (!compaction) return { kind: 'ungated', state: 'ungated', validated: false, repaired: false, status };
  const kind = compaction.policy.mode === 'shadow' ? 'shadow' : 'gated';
  const reached = gateState(state, compaction);
  const passed = kind === 'gated' && (reached === 'validated' || reached === 'committed');
  return { kind, state: reached, validated: passed && !undermined, repaired: isRepaired(compaction), status };
}

const laterReviews = ({ withdrawals }: Pick<ConversationOutline, 'withdrawals'>, trace: CompactionTrace) =>
  eventsInTrace(trace, 'acceptance.reviewed').filter(({ revision }) => !withdrawals.has(revision));

/** Returns the later corrections and dismissals of facts that the summary had to keep. Its own inventory makes none. */
function correctionsAfter(
  { corrections, dismissals, state }: ConversationOutline,
  { first, inventories, events }: CompactionTrace,
) {
  const owed = new Set(
    [...inventories.values()].flatMap(({ facts }) => facts.flat().map(({ revision }) => revision)),
  );
  const own = new Set<number | undefined>(events.map(({ revision }) => revision));
  // What is dismissed while the compaction is open is owed no longer, and is part of its review all the same.
  const compaction = state.compactions[first.revision];
  const end = compaction ? ((compaction.commit ?? compaction.recovery)?.revision ?? Infinity) : -1;
  return [
    ...corrections.filter(({ meta }) => owed.has(meta.supersedes ?? -1) && !own.has(meta.extracted)),
    ...dismissals.filter(({ meta, revision }) => owed.has(meta.fact) || revision < end),
  ]
    .filter(({ revision }) => revision > first.revision)
    .sort((a, b) => a.revision - b.revision);
}

async function awaited(
  { records, outline, trace }: DossierSource,
  compaction: Compaction,
): Promise<Pick<Dossier, 'review' | 'sample'>> {
  if (outline.state.erased) return {};
  const source = records.source(trace.first.stream);
  const candidate = liveCandidate(compaction);
  if (compaction.commit?.outcome === 'unattended') {
    const drawn = eventsInTrace(trace, 'compaction.committed').some(({ meta }) => meta.sampled);
    const digest = await digestOver(source, acceptanceUnderReview(compaction));
    return { sample: { drawn, reviewed: laterReviews(outline, trace).length > 0, digest } };
  }
  if (!candidate || hasEnded(compaction)) return {};
  return {
    review: {
      digest: await digestOver(source, underReview(compaction, candidate)),
      missingRoles: missingRoles(compaction, candidate),
      approvedBy: candidate.evaluation.approvals.map(({ signer }) => signer),
      why: whyReferred(outline.state, compaction) ?? 'No person is needed now.',
      expiresAt: compaction.expiresAt,
    },
  };
}

async function readDownstream({ records, outline, trace }: DossierSource): Promise<Downstream | undefined> {
  const { start, end = outline.now, first } = trace;
  if (!start) return undefined;
  const listed = outline.issued.slice(start.issued, Math.min(end.issued, start.issued + LISTED_ACTIONS));
  return {
    messages: end.messages - start.messages,
    compactions: end.summaries - start.summaries,
    actionCount: end.issued - start.issued,
    actions: await mapInSeries(listed, async (revision) => {
      const { envelope } = await records.event<'action.advanced'>(first.stream, revision);
      const { tool } = await records.body<'action.intended'>(first.stream, envelope.meta.action);
      return { ...(await records.moment(envelope)), tool };
    }),
  };
}
