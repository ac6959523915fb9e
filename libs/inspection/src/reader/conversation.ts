import { conversation, type ConversationState, gapsOf, type TypedEnvelope } from '@palimpsest/domain';
import {
  type ConversationSummary,
  describeActions,
  describeEvidence,
  factViews,
  gapView,
  type TimelineEntry,
  timelineOf,
} from '@palimpsest/gate';
import { conversationRowOf } from '@palimpsest/projections';
import {
  type BranchPage,
  branchPageOf,
  ConversationOutline,
  dossierAt,
  readMarked,
} from '@palimpsest/review';
import { type Dossier, type EventSource, mapInSeries } from '@palimpsest/runtime';
import type { PacketEvents } from './packet-events.js';
import type { TranscriptPage } from './views.js';

const PAGE_ENTRIES = 100;
const PAGE_CHARACTERS = 4 * 1024 * 1024;
const CHANGES_BRANCH = /^(branch\.|compaction\.(committed|ungated)$)/;

/** One conversation of a packet, in the views that the server gives of a conversation in its ledger. */
export class PacketConversation {
  readonly #source: EventSource;
  readonly #envelopes: TypedEnvelope[];
  #outline: Promise<ConversationOutline> | undefined;
  #timeline: Promise<TimelineEntry[]> | undefined;

  constructor(
    private readonly events: PacketEvents,
    readonly stream: string,
  ) {
    this.#source = events.source(stream);
    this.#envelopes = events.envelopes(stream);
  }

  get isErased(): boolean {
    return this.#envelopes.some(({ type }) => type === 'bodies.erased');
  }

  async summary(): Promise<ConversationSummary> {
    const { records } = this.events;
    const row = await conversationRowOf(this.#envelopes);
    const { name_id: _name, title_id: _title, started_at: startedAt, updated_at: updatedAt, ...rest } = row;
    const titled = this.#envelopes.findLast(({ type }) => type === 'conversation.titled');
    const title = titled && (await records.body<'conversation.titled'>(this.stream, titled.revision)).title;
    const cases = [...new Set(this.#envelopes.flatMap(({ subjects = [] }) => subjects))];
    const names = await mapInSeries(cases, (id) => records.body<'subject.registered'>(id, 0));
    return {
      ...rest,
      name: (await records.body<'conversation.started'>(this.stream, 0)).name ?? null,
      title: title ?? null,
      subjects: names.flatMap(({ name }) => name ?? []),
      erased: this.isErased,
      startedAt,
      updatedAt,
    };
  }

  gaps = async () => mapInSeries(gapsOf(await this.#state()), (gap) => gapView(this.#source, gap));
  facts = async () => factViews(this.#source, await this.#state());
  evidence = async () => describeEvidence(this.#source, (await this.#state()).evidence);
  actions = async () => describeActions(this.#source, Object.values((await this.#state()).actions));

  async dossier(revision: number): Promise<Dossier> {
    return dossierAt(this.events.records, await this.#outlined(), revision);
  }

  /** Returns the entries below the revision `before`, newest first. */
  async timeline(before = Infinity): Promise<{ timeline: TimelineEntry[]; next: string | null }> {
    const earlier = (await this.#entries()).filter(({ revision }) => revision < before);
    const timeline = earlier.slice(-PAGE_ENTRIES).reverse();
    return { timeline, next: earlier.length > timeline.length ? String(timeline.at(-1)!.revision) : null };
  }

  /** Returns the end of the branch, as it was once the event at position `at` had been appended. */
  branch({ at = Infinity, cursor }: { at?: number; cursor?: number }): Promise<BranchPage> {
    const state = conversation.initial();
    const until = this.#envelopes.filter(({ position }) => position <= at);
    for (const event of until) conversation.evolve(state, event);
    const history = { ...this.#source, revision: until.length - 1, state };
    return branchPageOf(history, state.branch, { cursor }, (revisions) =>
      Promise.resolve(revisions.slice(-this.#fitting(revisions.toReversed()))),
    );
  }

  /** Returns every message from the revision `from` on, whether or not it is still on the branch. */
  async transcript(from = 0): Promise<TranscriptPage> {
    const turns = this.#envelopes.slice(from).filter(({ type }) => type === 'message.appended');
    const next = turns[this.#fitting(turns.slice(0, PAGE_ENTRIES).map(({ revision }) => revision))]?.revision;
    const to = (next ?? this.#envelopes.length) - 1;
    // Nothing is unbound, so each message keeps the thinking that it was recorded with.
    const state = { source: (await this.#state()).source, unbound: [] };
    const history = { ...this.#source, revision: this.#envelopes.length - 1, state };
    const messages = await readMarked(history, { summary: null, spans: [[from, to]], count: 0 });
    const changes = (await this.#entries()).filter(
      ({ type, revision }) => CHANGES_BRANCH.test(type) && from <= revision && revision <= to,
    );
    const timed = messages.map((message) => {
      const { position, recordedAt, occurredAt } = this.#envelopes[message.revision]!;
      return { ...message, position, recordedAt, occurredAt };
    });
    return {
      entries: [...timed, ...changes].sort((a, b) => a.revision - b.revision),
      next: next === undefined ? null : String(next),
    };
  }

  /** Counts how many of these messages, from the first, fit a page. One always does. */
  #fitting(revisions: number[]): number {
    const events = this.events.streams.get(this.stream)!;
    let characters = 0;
    const over = revisions.findIndex(
      (revision) => (characters += events[revision]!.body?.length ?? 0) > PAGE_CHARACTERS,
    );
    return Math.max(1, over < 0 ? revisions.length : over);
  }

  #outlined(): Promise<ConversationOutline> {
    return (this.#outline ??= ConversationOutline.of(this.events.records, this.stream));
  }

  async #state(): Promise<ConversationState> {
    return (await this.#outlined()).state;
  }

  #entries(): Promise<TimelineEntry[]> {
    return (this.#timeline ??= timelineOf(this.#source));
  }
}
