import {
  betasFor,
  type Message,
  messagePrint,
  replyClue,
  summaryClue,
  textAt,
  THINKING_CONTROLS_BETA,
} from '@palimpsest/claude';
import type { RawJson } from '@palimpsest/json';
import { Problem } from '@palimpsest/problem';
import type { OriginalRequest } from '../api/conversations.js';
import { withinPatience } from '../deadline.js';
import { deltaRequest, type History } from '../managed/history.js';
import { taskBudget } from '../managed/turn-request.js';
import { observe } from '../observe.js';
import type { ClaudeAnswer } from '../reply-reader.js';
import { replyOf } from '../reply.js';
import type { AppHistory } from './app-history.js';
import type { Background } from './background.js';
import type { AppCall, GatingSettings } from './call.js';
import { HeldCalls } from './held-calls.js';
import { holdBack } from './hold-back.js';
import type { Placement } from './placement.js';
import { lenientThinking, withoutThreshold } from './request-fields.js';

/** A thread that the API holds, as its last reply left it. */
interface Thread {
  id: string;
  /** The app's history, and the request that has its system prompt and tools. */
  messages: Message[];
  setup: RawJson;
  /** The branch that the API holds for it. */
  count: number;
  context: number;
}

/** An app's call, with the history that a thread leaves out put back. */
export interface WholeCall extends AppCall {
  messages: Message[];
  setup: RawJson;
  thread?: Thread;
  inferred?: boolean;
  key: string;
  /** The append of its new turns has put it on the record. */
  isOpened?: boolean;
}

/** A request for a summary is one call, whose history must reach Claude whole. */
export const isCompactable = ({ terms }: AppCall): boolean => terms?.parent?.relation !== 'summariser';

const setupText = (request: RawJson): string =>
  `${request.get('system')?.text}\n${request.get('tools')?.text}`;

/** Sends a conversation's branch to Claude in place of the app's history, and records the reply. */
export class Sender {
  thread?: Thread;
  /** The fingerprint of the app's summary that was last recorded. */
  #recordedLead?: string;
  #recordedSetup?: string;
  #holding = 0;

  constructor(
    private readonly settings: GatingSettings,
    private readonly branch: History,
    private readonly turns: AppHistory,
    private readonly background: Background,
    private readonly onClue: (clue: string | undefined, thread?: string) => void,
  ) {}

  /** True while a reply is held back from an app that still waits for it. */
  get isHolding(): boolean {
    return this.#holding > 0;
  }

  /** Of the branch, only a summary at its start bears on the request's other fields. */
  opening(call: WholeCall) {
    const first = this.branch.messages.slice(0, 1);
    const fields = { ...call, request: deltaRequest(call, []) };
    const request = this.#requestFor(fields, first, this.turns.summarised > 0);
    return {
      callId: call.key,
      request: deltaRequest({ request, configuration: this.#changedSetup(call, undefined) }, []),
      betas: [...new Set([...call.betas, ...betasFor(first)])],
    };
  }

  /** `done` ends the call's turn, once its reply is recorded. */
  async send(call: WholeCall, placement: Placement, done: () => void): Promise<Response> {
    const { branch } = this;
    // A commit waits for this mutex, so it never overtakes a call.
    const unlock = await branch.mutex.acquire();
    const release = () => (unlock(), done());
    try {
      await this.turns.update();
      await this.turns.pinLoneSummary();
      if (this.turns.prints.length !== placement.from + placement.tail.length)
        throw new Problem('unavailable', 'branch-changed', 'Another process is adding to this conversation.');
      const { messages, own } = this.turns.outgoing(placement);
      const isRewritten = own.length > 0 || messages.length !== call.messages.length;
      const thinking = lenientThinking(call.request, own);
      const request = this.#requestFor(call, messages, isRewritten, thinking);
      const betas = [
        ...new Set([...call.betas, ...betasFor(own), ...(thinking ? [THINKING_CONTROLS_BETA] : [])]),
      ];
      const occurredAt = new Date().toISOString();
      const sent = { key: call.key, request, betas, added: [], occurredAt };
      if (!call.isOpened) {
        const opening = { ...sent, configuration: this.#changedSetup(call, undefined) };
        await withinPatience(call, (signal) => branch.open(opening, signal));
      }
      let reply: Message | undefined;
      const settle = async (answer: ClaudeAnswer): Promise<void> => {
        reply = replyOf(answer);
        const original = isRewritten ? this.#original(call, placement) : undefined;
        const marks = { original, inferred: call.inferred };
        const configuration = this.#changedSetup(call, reply);
        branch.keep({ ...sent, answer, configuration, marks });
        const { context } = branch.base;
        await this.background.record(marks, call.timeout);
        const id = request.get('thread') && textAt(answer.response?.value, 'id');
        if (reply && id)
          this.thread = {
            id,
            messages: [...call.messages, reply],
            setup: call.setup,
            count: messages.length + 1,
            context,
          };
        if (reply) this.onClue(summaryClue(reply) ?? replyClue(reply, undefined), id);
        release();
        if (reply && isCompactable(call)) this.background.startIfDue();
      };
      const response = await observe(() => call.send(request, betas, call.signal), settle);
      return await holdBack(response, this.#heldCalls(), () => reply, call.signal);
    } catch (error) {
      release();
      throw error;
    }
  }

  #heldCalls(): Pick<HeldCalls, 'isHighStakes' | 'authorize'> {
    const calls = new HeldCalls(this.settings, this.branch.id);
    return {
      isHighStakes: (tool) => calls.isHighStakes(tool),
      authorize: (reply, signal) => (
        this.#holding++,
        calls.authorize(reply, signal).finally(() => this.#holding--)
      ),
    };
  }

  #requestFor(
    { request, thread, setup }: WholeCall,
    messages: Message[],
    isRewritten: boolean,
    thinking?: RawJson,
  ): RawJson {
    const changes = {
      ...(thinking && { thinking }),
      ...withoutThreshold(request),
      ...(isRewritten && { messages, ...taskBudget(request, messages) }),
    };
    if (thread?.context === this.branch.base.context) {
      if (isRewritten) changes.messages = messages.slice(thread.count);
    } else if (thread) {
      // The API holds the history from before a commit or a fork, so the branch starts a new thread.
      Object.assign(changes, {
        thread: { type: 'create' },
        system: setup.get('system'),
        tools: setup.get('tools'),
        messages,
      });
    }
    return Object.keys(changes).length > 0 ? request.with(changes) : request;
  }

  #original({ messages }: WholeCall, { head, lead, from }: Placement): OriginalRequest {
    const print = lead.map(messagePrint).join();
    const isNew = lead.length > 0 && print !== this.#recordedLead;
    this.#recordedLead = print;
    return { count: messages.length, head, from, lead: isNew ? lead : undefined };
  }

  #changedSetup({ setup }: WholeCall, reply: Message | undefined) {
    const [system = null, tools = null] = [setup.get('system'), setup.get('tools')];
    const text = setupText(setup);
    if (text === this.#recordedSetup) return undefined;
    // A failed call changes no configuration.
    if (reply) this.#recordedSetup = text;
    return { system, tools };
  }
}
