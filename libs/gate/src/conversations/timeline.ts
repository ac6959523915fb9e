import type { ScreenResult } from '@palimpsest/checks';
import {
  compactionId,
  counted,
  describe,
  describesBody,
  signatureOf,
  type SigningTime,
  signingTimeOf,
  type TypedEnvelope,
} from '@palimpsest/domain';
import { isQuiet, isTurn, parseBody } from '@palimpsest/projections';
import {
  type Caller,
  eventAt,
  eventsAt,
  type EventSource,
  storedEvents,
  type Workspace,
} from '@palimpsest/runtime';
import { type ConversationSummary, listConversations } from './list.js';
import { resolveConversation } from './resolve.js';

export interface TimelineEntry {
  /** Of the event, or of the last message in a run of turns. */
  position: number;
  revision: number;
  /** An event type, or `messages` for a run of turns. */
  type: string;
  outcome?: string;
  recordedAt: string;
  occurredAt?: string;
  text: string;
  compaction?: string;
  /** For a signature: its time, and the signer's zone. */
  signed?: SigningTime;
  /** What the summary lost or introduced. */
  screen?: Pick<ScreenResult, 'findings' | 'counts'>;
}

export interface Timeline extends ConversationSummary {
  children: ConversationSummary[];
  timeline: TimelineEntry[];
}

/** What happened in a conversation, oldest first, with turns folded into runs. `from` and `to` are revisions. */
export async function readTimeline(
  workspace: Workspace,
  caller: Caller,
  id: string,
  { from = 0, to }: { from?: number; to?: number } = {},
): Promise<Timeline> {
  const { stream } = await resolveConversation(workspace, caller, id);
  const timeline = await timelineOf(storedEvents(workspace.ledger, stream), { from, to });
  const [summary] = await listConversations(workspace, caller, { stream });
  const children = await listConversations(workspace, caller, { parent: stream });
  return { ...(summary as ConversationSummary), children: children.reverse(), timeline };
}

export async function timelineOf(source: EventSource, range: { from?: number; to?: number } = {}) {
  const timeline: TimelineEntry[] = [];
  let run = 0;
  for await (const page of source.events({ ...range, bodies: false })) {
    const shown = page.map(({ envelope }) => envelope as TypedEnvelope).filter((event) => !isQuiet(event));
    const worded = shown.flatMap((event) => (isTurn(event) ? [] : event.revision));
    const entries = await entriesAt(source, worded);
    for (const event of shown) {
      run = isTurn(event) ? run + 1 : 0;
      if (run > 1) timeline.pop();
      timeline.push(run > 0 ? runOf(event, run) : entries.get(event.revision)!);
    }
  }
  return timeline;
}

/** The same entries, newest first, from below the revision `before`. A page costs the same however many turns it folds. */
export async function readTimelinePage(
  workspace: Workspace,
  caller: Caller,
  id: string,
  { before = Number.MAX_SAFE_INTEGER, limit }: { before?: number; limit: number },
): Promise<TimelineEntry[]> {
  const { stream } = await resolveConversation(workspace, caller, id);
  const rows = await workspace.projections
    .selectFrom('timeline')
    .select(['revision', 'turns'])
    .where('stream', '=', stream)
    .where('revision', '<', before)
    .orderBy('revision', 'desc')
    .limit(limit)
    .execute();
  const revisions = rows.map(({ revision }) => revision);
  const entries = await entriesAt(storedEvents(workspace.ledger, stream), revisions);
  return rows.map(({ revision, turns }) => {
    const entry = entries.get(revision)!;
    return turns > 0 ? runOf(entry, turns) : entry;
  });
}

const showsBody = (event: { type: string }): boolean =>
  describesBody(event) || signatureOf(event) !== undefined || event.type === 'compaction.screened';

/** Returns the entries by revision. Each body is let go once it is put into words. */
async function entriesAt(source: EventSource, revisions: number[]): Promise<Map<number, TimelineEntry>> {
  const entries = new Map<number, TimelineEntry>();
  for await (const { envelope, body } of eventsAt(source, revisions, {
    bodiesOf: showsBody,
    labelsOnly: true,
  }))
    entries.set(envelope.revision, await entryWithTool(source, envelope as TypedEnvelope, body));
  return entries;
}

async function entryWithTool(
  source: EventSource,
  event: TypedEnvelope,
  body: string | null,
): Promise<TimelineEntry> {
  const entry = entryFor(event, body);
  const { action } = (event as { meta?: { action?: number } }).meta ?? {};
  if (action === undefined || !event.type.startsWith('action.')) return entry;
  // Only the event that began an action names its tool.
  const { tool } = parseBody<{ tool: string }>((await eventAt(source, action)).body);
  return tool ? { ...entry, text: entry.text.replace(/^Action/, (word) => `${word} ${tool}`) } : entry;
}

type Place = Pick<TimelineEntry, 'position' | 'revision' | 'recordedAt' | 'occurredAt'>;

const runOf = (last: Place, turns: number): TimelineEntry => ({
  ...placeOf(last),
  type: 'messages',
  text: counted(turns, 'message'),
});

const placeOf = ({ position, revision, recordedAt, occurredAt }: Place): Place => ({
  position,
  revision,
  recordedAt,
  occurredAt,
});

function entryFor(event: TypedEnvelope, body: string | null): TimelineEntry {
  const { outcome } = event as { outcome?: string };
  const screened =
    event.type === 'compaction.screened' && body ? (JSON.parse(body) as ScreenResult) : undefined;
  return {
    ...placeOf(event),
    type: event.type,
    outcome,
    text: describe(event, body),
    compaction: compactionNamedBy(event),
    signed: signingTimeOf(event, body),
    screen: screened && { findings: screened.findings, counts: screened.counts },
  };
}

/** The id of the compaction that an event begins or belongs to. */
export function compactionNamedBy(event: TypedEnvelope): string | undefined {
  const begins = event.type === 'compaction.opened' || event.type === 'compaction.ungated';
  const revision = begins ? event.revision : (event as { meta?: { compaction?: number } }).meta?.compaction;
  return revision === undefined ? undefined : compactionId({ stream: event.stream, revision });
}
