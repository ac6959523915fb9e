import {
  asksForSummary,
  blockPrints,
  chooseCut,
  compactionBlockOf,
  leadClue,
  type Message,
  messageOf,
  messagePrint,
  previousMessageId,
  summaryClue,
  summaryText,
  withoutBreakpoints,
} from '@palimpsest/claude';
import { RawJson } from '@palimpsest/json';
import { hasCode } from '@palimpsest/problem';
import { Mutex } from 'async-mutex';
import { randomUUID } from 'node:crypto';
import { withinPatience } from '../deadline.js';
import { History } from '../managed/history.js';
import type { CallTerms } from '../recording/naming.js';
import { Track } from '../recording/track.js';
import { openTrack } from '../recording/writer.js';
import { summaryAnswer, threadNotFound } from './answers.js';
import { AppHistory } from './app-history.js';
import { Background } from './background.js';
import type { AppCall, GatingSettings } from './call.js';
import { HeldCalls } from './held-calls.js';
import { isReply, type KnownTurns, place, type Placement } from './placement.js';
import { isCompactable, Sender, type WholeCall } from './sender.js';

type Known = KnownTurns & { reply?: Message };

const MOST_RACES = 3;

/** One conversation of an app that keeps its own history. Claude is sent the ledger's branch in its place. */
export class GatedConversation {
  readonly #branch: History;
  readonly #turns: AppHistory;
  readonly #background: Background;
  readonly #track: Track;
  readonly #sender: Sender;
  /** Calls take turns, each from its arrival until its reply is recorded. */
  readonly #calls = new Mutex();
  /** A call's messages are compared with the last call's once, however often they are placed. */
  readonly #prints = new WeakMap<Message[], string[]>();
  /** The fingerprint of the app's summary that was last put to the gate. */
  #offered?: string;

  constructor(
    private readonly settings: GatingSettings,
    readonly id: string,
    /** Told of each clue by which a later request may be known to belong here, and of a thread's id. */
    private readonly onClue: (clue: string | undefined, thread?: string) => void,
  ) {
    this.#branch = new History(settings.ledger, id, RawJson.of({}));
    this.#turns = new AppHistory(settings.ledger, this.#branch);
    this.#background = new Background(settings, this.#branch);
    this.#track = new Track(id);
    this.#sender = new Sender(settings, this.#branch, this.#turns, this.#background, onClue);
  }

  get size(): number {
    return this.#turns.size + this.#track.size;
  }

  /** True while an app waits for a reply. */
  get isCalling(): boolean {
    return this.#calls.isLocked() || this.#sender.isHolding;
  }

  get isBusy(): boolean {
    return this.isCalling || this.#background.isBusy;
  }

  /**
   * Returns the conversation's turns and latest reply. The ledger is read the first time, and again with `afresh`,
   * unless a call in flight has just done so.
   */
  async known(afresh = false): Promise<Known> {
    const [branch, turns] = [this.#branch, this.#turns];
    // Until its first call has ended, no one can say what the conversation is.
    if (!branch.messages.some(isReply)) await this.#calls.waitForUnlock();
    if (Number.isNaN(branch.base.context) || (afresh && !branch.mutex.isLocked())) {
      await branch.mutex
        .runExclusive(() => this.#load())
        .catch((error: unknown) => {
          if (!hasCode(error, 'no-conversation')) throw error;
        });
    } else if (!branch.mutex.isLocked()) await branch.mutex.runExclusive(() => turns.update());
    return this.#known();
  }

  printsOf(messages: Message[]): string[] {
    const prints = this.#prints.get(messages) ?? this.#track.printsOf(messages);
    this.#prints.set(messages, prints);
    return prints;
  }

  /** If these messages hold a summary that is not on the branch, returns them with the branch in its place. */
  async withoutWithheld(messages: Message[]): Promise<Message[] | undefined> {
    const known = await this.known(true);
    const { lead, from, tail } = place(known, messages, this.printsOf(messages));
    const [summary] = lead;
    if (!summary || (known.summary && messagePrint(summary) === messagePrint(known.summary)))
      return undefined;
    // A compaction block is valid only in the conversation whose gate it passed, so its text goes in its place.
    const branch = this.#branch.messages
      .slice(0, this.#turns.countBefore(from))
      .map((message) =>
        compactionBlockOf(message) ? messageOf('user', summaryText(message)) : withoutBreakpoints(message),
      );
    return [...branch, ...tail];
  }

  /** `replies` are those that a summary which keeps no turn may quote. */
  async answer(
    given: AppCall & { terms: CallTerms & { id: string }; inferred?: boolean },
    sent: Message[],
    replies?: Message[],
  ): Promise<Response> {
    const release = await this.#calls.acquire();
    try {
      given.signal?.throwIfAborted();
      const previous = previousMessageId(given.request);
      const thread = previous === undefined ? undefined : this.#sender.thread;
      if (previous !== thread?.id) return (release(), threadNotFound());
      const messages = thread ? thread.messages.concat(sent) : sent;
      const call = { ...given, messages, setup: thread?.setup ?? given.request, thread, key: randomUUID() };
      const { ledger, platform } = this.settings;
      const placement = await withinPatience(call, async (signal) => {
        if (this.#track.opened !== JSON.stringify(call.terms))
          await openTrack(ledger, this.#track, { ...call, platform }, { signal });
        this.#background.use(call);
        return this.#branch.mutex.runExclusive(() => this.#follow(call, signal, replies));
      });
      if (asksForSummary(call.request)) return await this.#summarise(call, placement).finally(release);
      await this.#offer(placement, call.signal);
      if (isCompactable(call)) await this.#background.makeRoom(call.signal);
      return await this.#sender.send(call, placement, release);
    } catch (error) {
      release();
      throw error;
    }
  }

  /** Resolves once every reply is recorded, and no compaction can go on without a person. */
  async flush(): Promise<void> {
    await this.#calls.runExclusive(() => this.#branch.mutex.runExclusive(() => this.#branch.record()));
    await this.#background.paused();
  }

  stop(): void {
    this.#background.stop();
  }

  #known(): Known {
    const { prints, summary, summarised, leads } = this.#turns;
    return { prints, summary, summarised, leads, reply: this.#branch.messages.findLast(isReply) };
  }

  async #load(): Promise<void> {
    const { compaction } = await this.#branch.sync();
    await this.#turns.update();
    this.#background.open = compaction;
  }

  /** Puts the call's new turns on the record, before anything is sent. */
  async #follow(call: WholeCall, signal: AbortSignal, replies?: Message[]): Promise<Placement> {
    const [branch, turns] = [this.#branch, this.#turns];
    const prints = this.printsOf(call.messages);
    this.#track.remember(call.messages, prints, false);
    await branch.record();
    let isFresh = Number.isNaN(branch.base.context);
    for (let races = 0; ; races++, isFresh = true) {
      await (isFresh ? this.#load() : turns.update());
      const placement = place({ ...this.#known(), replies }, call.messages, prints);
      const { from, matched, tail } = placement;
      const fresh = tail.slice(matched.length);
      // Only an append proves that no other process has moved the branch on.
      if (!isFresh && (fresh.length === 0 || from + matched.length < turns.prints.length)) continue;
      const answered = tail[matched.length - 1];
      if (answered) await new HeldCalls(this.settings, this.id).settle(answered, fresh);
      signal.throwIfAborted();
      try {
        const opening = this.#goesAtOnce(call, placement, fresh) ? this.#sender.opening(call) : undefined;
        await turns.follow(placement, asksForSummary(call.request), { call: opening, signal });
        call.isOpened = opening !== undefined;
        const [summary] = placement.lead;
        if (summary) this.onClue(leadClue(blockPrints(summary).at(-1)));
        return placement;
      } catch (error) {
        const isRace = hasCode(error, 'branch-changed') || (hasCode(error, 'invalid-field') && !isFresh);
        if (!isRace || races === MOST_RACES) throw error;
      }
    }
  }

  /** Reports whether a call has new turns, and is sent as soon as those are on record, with no compaction between. */
  #goesAtOnce({ request }: WholeCall, { lead: [summary] }: Placement, fresh: Message[]): boolean {
    if (fresh.length === 0 || asksForSummary(request) || this.#isYetToOffer(summary)) return false;
    return this.#background.hasRoomFor(fresh);
  }

  #isYetToOffer(summary: Message | undefined): summary is Message {
    return summary !== undefined && !compactionBlockOf(summary) && this.#offered !== messagePrint(summary);
  }

  /** Puts a summary that the app wrote to the gate, once, unless the branch has one that covers as much. */
  async #offer({ lead: [summary], from }: Placement, signal?: AbortSignal): Promise<void> {
    if (!this.#isYetToOffer(summary)) return;
    if (from > this.#turns.summarised && !(await this.#background.makeWayFor(summary, signal))) return;
    await this.#branch.mutex.runExclusive(() => this.#turns.update());
    this.#offered = messagePrint(summary);
    if (from <= this.#turns.summarised) return;
    const keep = this.#branch.messages.length - this.#turns.countBefore(from);
    await this.#background.compact({ keep, summary }, signal);
  }

  /** Answers the app's own summary request, with a block only if the gate has committed one for just those turns. */
  async #summarise({ request, signal }: WholeCall, { from, tail }: Placement): Promise<Response> {
    const [branch, turns] = [this.#branch, this.#turns];
    const end = from + tail.length;
    const update = () => branch.mutex.runExclusive(() => turns.update());
    const isFree = await this.#background.paused(signal);
    await update();
    const cut = turns.countBefore(end);
    const keep = branch.messages.length - cut;
    if (isFree && end > turns.summarised && chooseCut(branch.messages, keep) === cut) {
      await this.#background.compact({ keep }, signal);
      await update();
    }
    const { summary, summarised } = turns;
    const block = summary && compactionBlockOf(summary) && summarised === end ? summary : undefined;
    if (block) this.onClue(summaryClue(block));
    return summaryAnswer(request, block);
  }
}
