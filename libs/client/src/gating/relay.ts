import { type Message, messagesOf, previousMessageId, THINKING_CONTROLS_BETA } from '@palimpsest/claude';
import { hasCode } from '@palimpsest/problem';
import { ClueIndex } from '../clue-index.js';
import { withinPatience } from '../deadline.js';
import { checkCounts, warn } from '../managed/settings.js';
import { connect } from '../palimpsest.js';
import { type CallTerms, parentOfSide, withDefaults } from '../recording/naming.js';
import { notValidated, threadNotFound } from './answers.js';
import type { AppCall, GatingOptions, GatingSettings } from './call.js';
import { GatedConversation } from './conversation.js';
import { Finder, type Sought } from './finder.js';
import { place, sharesHistory } from './placement.js';
import { lenientThinking } from './request-fields.js';

const MAX_CHARACTERS = 128 * 2 ** 20;

interface Destination {
  id: string;
  inferred?: boolean;
  replies?: Message[];
}

const loneSummary = () =>
  notValidated('no turn follows its summary. Keep the latest turn, so that the summary can be checked.');

/** Gates an app's calls to the Messages API, for the middleware and the proxy alike. */
export class Relay {
  readonly #settings: GatingSettings;
  /** The conversations in memory with their sizes, the last used at the end. */
  readonly #conversations = new Map<string, { conversation: GatedConversation; size: number }>();
  #size = 0;
  readonly #byThread = new ClueIndex();
  readonly #finder: Finder;

  constructor(options: GatingOptions) {
    const {
      contextLimit,
      compactAt,
      keep = 4,
      authorizationTimeout = 300_000,
      pollInterval = 2000,
    } = options;
    checkCounts({ contextLimit, compactAt, keep, authorizationTimeout, pollInterval });
    const {
      onEvent = warn,
      onProblem = ({ message, code }) => process.emitWarning(message, 'PalimpsestWarning', code),
    } = options;
    this.#settings = {
      ...options,
      ...{ keep, authorizationTimeout, pollInterval, ledger: connect(options.ledger ?? options) },
      // The app's handlers must not be able to break a call.
      onEvent: (event) => queueMicrotask(() => onEvent(event)),
      onProblem: (problem) => queueMicrotask(() => onProblem(problem)),
    };
    this.#finder = new Finder(this.#settings, (id) => this.#named(id));
  }

  /** Returns the response for the app. Throws if the call cannot be recorded, in which case it was not sent. */
  async answer(given: AppCall): Promise<Response> {
    const call = await this.#withoutWithheld(given);
    const terms = withDefaults(this.#settings.conversation, call.terms);
    const messages = [...messagesOf(call.request)];
    const found = await withinPatience(call, async () => {
      const destination = await this.#destination({ request: call.request, messages, terms });
      return (
        destination && { destination, own: await this.#termsOf(destination.id, terms, call.terms?.scope) }
      );
    });
    if (!found) return threadNotFound();
    const {
      destination: { id, inferred, replies },
      own,
    } = found;
    return this.#named(id).answer({ ...call, terms: own, inferred }, messages, replies);
  }

  /** Resolves once every reply is recorded, and every compaction has ended or waits for a person. */
  async flush(): Promise<void> {
    await Promise.all([...this.#conversations.values()].map(({ conversation }) => conversation.flush()));
  }

  /** Flushes, then stops. A compaction that is left goes on with its conversation's next call, in any process. */
  async close(): Promise<void> {
    try {
      await this.flush();
    } finally {
      for (const { conversation } of this.#conversations.values()) conversation.stop();
    }
  }

  /** A request for a summary is a conversation of its own, which must not bring Claude what its parent's gate withheld. */
  async #withoutWithheld(call: AppCall): Promise<AppCall> {
    const { request, terms: { parent } = {} } = call;
    if (parent?.relation !== 'summariser' || previousMessageId(request) !== undefined) return call;
    const messages = await withinPatience(call, () =>
      this.#named(parent.id).withoutWithheld([...messagesOf(request)]),
    );
    if (!messages) return call;
    const thinking = lenientThinking(request, messages);
    return {
      ...call,
      request: request.with({ messages, ...(thinking && { thinking }) }),
      betas: thinking ? [...new Set([...call.betas, THINKING_CONTROLS_BETA])] : call.betas,
    };
  }

  async #destination(sought: Sought): Promise<Destination | undefined> {
    const previous = previousMessageId(sought.request);
    if (previous !== undefined) return this.#byThread.get(previous).map((id) => ({ id }))[0];
    const { id: parent } = sought.terms;
    // Another process may have moved the conversation on, so the ledger is asked before a request is set aside.
    if (
      parent !== undefined &&
      ((await this.#isOwn(parent, sought)) || (await this.#isOwn(parent, sought, true)))
    )
      return { id: parent };
    const { id, isInDoubt } = await this.#finder.find({ ...sought, parent });
    if (id !== undefined) return { id, inferred: true };
    const summarised = parent === undefined ? undefined : await this.#afterSummary(parent, sought);
    return summarised ?? { id: await this.#finder.begin({ ...sought, parent }, isInDoubt) };
  }

  /** Reports whether a request belongs on the conversation's own branch. One that shares nothing never changes that. */
  async #isOwn(id: string, { messages }: Sought, afresh?: boolean): Promise<boolean> {
    const conversation = this.#named(id);
    const known = await conversation.known(afresh);
    const prints = conversation.printsOf(messages);
    if (prints[0] === known.prints[0] || (!known.reply && !known.summary)) return true;
    const { lead, from, tail, matched } = place(known, messages, prints);
    if (lead.length > 0 && tail.length === 0 && from > known.summarised) throw loneSummary();
    return lead.length + matched.length > 0 || sharesHistory(known, messages, prints);
  }

  /** Finds a request that keeps no turn, and opens with a summary that Claude wrote, here or in a side call. */
  async #afterSummary(id: string, { request, messages }: Sought): Promise<Destination | undefined> {
    const conversation = this.#named(id);
    const known = await conversation.known();
    const replies = [known.reply ?? [], await this.#finder.sideReplies(id)].flat();
    const { lead, tail } = place({ ...known, replies }, messages, conversation.printsOf(messages));
    if (lead.length === 0) return undefined;
    if (tail.length > 0) return { id, replies };
    if (request.get('tools')?.items().length) throw loneSummary();
    return undefined;
  }

  /** A conversation that works for another lies in its scope, and takes its contract unless the call names one. */
  async #termsOf(id: string, given: CallTerms, namedScope?: string): Promise<CallTerms & { id: string }> {
    const side = id === given.id ? undefined : parentOfSide(id);
    const terms: CallTerms & { id: string } = { ...given, id };
    if (side !== undefined) terms.parent = { id: side, relation: 'subagent' };
    if (!terms.parent) return terms;
    try {
      const { scope, contract = terms.defaultContract } = await this.#settings.ledger.head(terms.parent.id);
      // A name means another conversation in another scope.
      return (namedScope ?? scope) === scope ? { ...terms, scope, defaultContract: contract } : terms;
    } catch (error) {
      // A parent may start after its child.
      if (hasCode(error, 'no-conversation')) return terms;
      throw error;
    }
  }

  #named(id: string): GatedConversation {
    const known = this.#conversations.get(id);
    const conversation =
      known?.conversation ??
      new GatedConversation(this.#settings, id, (clue, thread) => {
        this.#finder.add(id, clue);
        this.#byThread.add(thread, id);
      });
    const { size } = conversation;
    this.#size += size - (known?.size ?? 0);
    this.#conversations.delete(id);
    for (const [other, oldest] of this.#conversations) {
      if (this.#size <= MAX_CHARACTERS) break;
      if (oldest.conversation.isBusy) continue;
      oldest.conversation.stop();
      this.#conversations.delete(other);
      this.#size -= oldest.size;
    }
    this.#conversations.set(id, { conversation, size });
    return conversation;
  }
}
