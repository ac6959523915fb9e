import {
  blockPrints,
  compactionBlockOf,
  type Message,
  messagePrint,
  withoutBreakpoints,
} from '@palimpsest/claude';
import { RawJson } from '@palimpsest/json';
import type { Lead } from '../api/conversations.js';
import type { History, WithTurns } from '../managed/history.js';
import type { Palimpsest } from '../palimpsest.js';
import { notValidated } from './answers.js';
import { isReply, type KnownTurns, leadIn, type Placement } from './placement.js';

/** A message is a slice that keeps its whole request in memory, so one that is kept is copied. */
const copied = ({ text }: Message): Message => new RawJson(structuredClone(text));

/** Maps the app's own history onto the ledger's branch. All of it is read from the ledger, so a restart loses nothing. */
export class AppHistory implements KnownTurns {
  prints: string[] = [];
  /** The characters of the branch, as of the last update. */
  size = 0;
  leads: Lead[] = [];
  /** For each message of the branch, its index in `prints`, or -1 if the ledger added it. */
  #places: number[] = [];
  /** The indexes of the messages that differ from the app's turn, because a rollback took their thinking off. */
  #altered = new Set<number>();
  /** The copy of the branch that `#places` describes. */
  #described?: Message[];

  constructor(
    private readonly ledger: Palimpsest,
    private readonly branch: History,
  ) {}

  get summary(): Message | undefined {
    return this.summarised > 0 && this.#places[0] === -1 ? this.branch.messages[0] : undefined;
  }

  get summarised(): number {
    return this.#places.find((place) => place >= 0) ?? this.prints.length;
  }

  /** Returns how many messages of the branch come before the turn at this index. */
  countBefore(turn: number): number {
    const index = this.#places.findIndex((place) => place >= turn);
    return index === -1 ? this.#places.length : index;
  }

  /** Catches up with the copy of the branch. The ledger is asked only if that copy was loaded anew. */
  async update(): Promise<void> {
    const { branch } = this;
    while (this.#described !== branch.messages) {
      const { prints, places, leads, context } = await this.ledger.turns(branch.id);
      if (context === branch.base.context && places.length === branch.messages.length) {
        [this.prints, this.#places, this.leads, this.#described] = [prints, places, leads, branch.messages];
        const isAltered = (index: number) => messagePrint(branch.messages[index]!) !== prints[places[index]!];
        this.#altered = new Set([...places.keys()].filter(isAltered));
        this.size = branch.messages.reduce((sum, { text }) => sum + text.length, 0);
      } else await branch.sync();
    }
    for (const message of branch.messages.slice(this.#places.length)) {
      this.#places.push(this.prints.push(messagePrint(message)) - 1);
      this.size += message.text.length;
    }
  }

  /**
   * Brings the branch to what the app sent, durably. `mayBePrefix` is for a summary request, which may leave out the
   * latest turns without dropping them. A call is opened only if there are new turns.
   */
  async follow(
    { lead: [summary, reply], from, tail, matched }: Placement,
    mayBePrefix: boolean,
    options: WithTurns,
  ): Promise<void> {
    const { branch } = this;
    const fresh = tail.slice(matched.length).map(copied);
    if (fresh.some(compactionBlockOf))
      throw notValidated(
        "it holds a compaction block that did not pass this conversation's gate. Send the full history, or only record this conversation.",
      );
    const isPrefix = mayBePrefix && fresh.length === 0 && matched.at(-1) === from + matched.length - 1;
    if (from + matched.length < this.prints.length && !isPrefix) {
      if (fresh.some((message) => leadIn(this, message)))
        throw notValidated('it holds a summary of turns that have been edited since. Send the full history.');
      const kept = [...Array(from).keys(), ...matched];
      await this.ledger.fork(branch.id, { context: branch.base.context, kept });
      await this.#reload();
    }
    if (summary && leadIn(this, summary)?.from !== from)
      this.leads.push({
        blocks: blockPrints(summary),
        acknowledgement: reply && isReply(reply) ? messagePrint(reply) : undefined,
        from,
      });
    // Pins follow a user turn, so a reply that the app has begun for Claude is added after them.
    const begun = branch.duePins && fresh.at(-1)?.value.role === 'assistant' ? fresh.splice(-1) : [];
    await this.#append(fresh, begun.length === 0 ? options : { signal: options.signal });
    await this.#append(begun, options);
  }

  /** Sends pins that no user turn will bring, where the summary is all that Claude is to answer. */
  async pinLoneSummary(): Promise<void> {
    const { messages, duePins } = this.branch;
    if (duePins && messages.length === 1) await this.#append([duePins]);
  }

  /**
   * Returns the branch for Claude. A turn that the app sent goes as the app wrote it, with its cache breakpoints.
   * `own` lists the other messages.
   */
  outgoing({ from, tail }: Placement): { messages: Message[]; own: Message[] } {
    const own: Message[] = [];
    const messages = this.branch.messages.map((message, index) => {
      const place = this.#places[index] ?? -1;
      const sent = place >= from && !this.#altered.has(index) && tail[place - from];
      if (!sent) own.push(message);
      return sent || withoutBreakpoints(message);
    });
    return { messages, own };
  }

  async #append(messages: Message[], options?: WithTurns): Promise<void> {
    if (messages.length === 0) return;
    const { branch } = this;
    const ledgerAdds = branch.duePins !== undefined || branch.restate.length > 0;
    await branch.append(messages, branch.base, options);
    await (ledgerAdds ? this.#reload() : this.update());
  }

  async #reload(): Promise<void> {
    await this.branch.load();
    await this.update();
  }
}
