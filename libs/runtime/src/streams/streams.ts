import { type Aggregate, DEFAULT_SCOPE, RULES_VERSION } from '@palimpsest/domain';
import {
  type AppendChain,
  type EventRef,
  type Ledger,
  type Receipt,
  type StreamWrite,
  toReceipt,
} from '@palimpsest/ledger';
import { hasCode, Problem } from '@palimpsest/problem';
import type { Caller } from '../caller.js';
import { type CachedFold, FoldCache, type Freshness } from './fold-cache.js';
import { retryOnConflict } from './retry.js';
import { type Fold, Transaction } from './transaction.js';
import { Turns } from './turns.js';

const MAX_ATTEMPTS = 50;

export interface Target<State> {
  stream: string;
  aggregate: Aggregate<State>;
  /** The scope that the stream gets if it does not exist yet. */
  scope?: string;
}

/** A command reads the transaction's state, and records events in it or throws. It may be run more than once. */
type Command<State> = (transaction: Transaction<State>) => void | Promise<void>;

/** What one run of a command asks for. */
type Decision =
  /** Append the recorded events, and answer with their receipt. */
  | { kind: 'accept' }
  /** Append the recorded events, which document a refusal, and answer with the refusal. */
  | { kind: 'record-refusal'; error: Error }
  /** Append nothing, and answer with the error. */
  | { kind: 'reject'; error: Error }
  /** Append nothing, and answer with the receipt of the stream's last event. */
  | { kind: 'no-change' };

async function run<State>(command: Command<State>, transaction: Transaction<State>): Promise<Decision> {
  try {
    await command(transaction);
  } catch (error) {
    return { kind: 'reject', error: error as Error };
  }
  const { pending, refusal } = transaction;
  if (refusal) return { kind: pending.length > 0 ? 'record-refusal' : 'reject', error: refusal };
  return { kind: pending.length > 0 ? 'accept' : 'no-change' };
}

/**
 * Runs commands on streams. Within a process, a stream's commands take turns, so its state can be updated in place.
 * Between processes, the ledger checks the expected revisions, and the loser of a race decides again.
 */
export class Streams {
  readonly #folds: FoldCache;
  readonly #turns = new Turns();

  constructor(
    private readonly ledger: Ledger,
    private readonly clock: () => Date,
  ) {
    this.#folds = new FoldCache(ledger);
  }

  /** Reads the stream's stored state. `pick` must copy what it needs, because the state changes once it returns. */
  read<State, T>(
    { stream, aggregate }: Target<State>,
    pick: (fold: Fold<State>) => T | Promise<T>,
  ): Promise<T> {
    return this.#turns.take(stream, async () => pick(await this.#folds.load(stream, aggregate)));
  }

  /** Returns the stream's state as it was just after the event at `position` was appended. */
  readAt<State>({ stream, aggregate }: Target<State>, position: number): Promise<Fold<State>> {
    return this.#folds.loadAt(stream, aggregate, position);
  }

  /** Appends what `command` records. If it records nothing, the receipt is that of the stream's last event. */
  transact<State>(target: Target<State>, caller: Caller, command: Command<State>): Promise<Receipt> {
    const attempt = async (): Promise<Receipt> => {
      const earlier = caller.presumed ? undefined : await this.#earlierReceipt(caller);
      if (earlier) return toReceipt(earlier);
      const { receipt } = await this.#turns.take(target.stream, () => this.#decide(target, caller, command));
      return toReceipt(await receipt);
    };
    return retryOnConflict(attempt, MAX_ATTEMPTS, () => this.#checkAccount(caller));
  }

  /** Appends to streams that have no rules of their own, with the caller's authority and idempotency key. */
  async append(caller: Caller, writes: StreamWrite[]): Promise<Receipt> {
    try {
      return toReceipt(await this.#appendAs(caller, writes, []));
    } catch (error) {
      if (hasCode(error, 'revision-conflict')) await this.#checkAccount(caller);
      throw error;
    }
  }

  /** Drops every cached and saved state. Each is folded again from the log when it is next needed. */
  clearFolds(): Promise<void> {
    return this.#folds.clear();
  }

  /**
   * Runs the command until its decision can be acted on. It is the caller's turn on the stream. The receipt is
   * wrapped so that the turn ends as soon as the append is queued, which lets commands share a commit.
   */
  async #decide<State>(
    target: Target<State>,
    caller: Caller,
    command: Command<State>,
  ): Promise<{ receipt: Receipt | Promise<Receipt> }> {
    const { stream, aggregate } = target;
    const { fold, freshness } = await this.#folds.loadOptimistically(stream, aggregate);
    const scope = fold.scope ?? target.scope ?? DEFAULT_SCOPE;
    const transaction = new Transaction(this.ledger, aggregate, fold, scope, caller.actor, this.clock());
    const decision = await run(command, transaction);

    // The ledger refuses an append that was decided on a wrong fold, and `transact` then tries again.
    if (decision.kind === 'accept') return { receipt: this.#commit(fold, transaction, caller) };
    if (decision.kind === 'record-refusal' && freshness !== 'ahead' && !caller.presumed) {
      // A refusal leaves the idempotency key unused, so that the same request can succeed later.
      const recorded = this.#commit(fold, transaction, { ...caller, idempotency: undefined });
      return { receipt: recorded.then(() => Promise.reject(decision.error)) };
    }

    // Nothing is appended from here on, so any events that the command recorded have spoilt the cached state.
    await fold.appending;
    if (transaction.pending.length > 0) this.#folds.evict(stream);
    if (caller.presumed) await this.#checkAccount(caller);

    // The command may have been refused only because its own first request has been stored meanwhile.
    const earlier = await this.#earlierReceipt(caller);
    if (earlier) return { receipt: earlier };

    if (decision.kind === 'record-refusal' || (await this.#mayBeWrong(fold, freshness)))
      return this.#decide(target, { ...caller, presumed: false }, command);
    if ('error' in decision) throw decision.error;
    return { receipt: await this.#head(stream) };
  }

  /** Only the stored events may be the ground for a refusal, or for doing nothing. */
  async #mayBeWrong({ stream, revision }: Fold<unknown>, freshness: Freshness): Promise<boolean> {
    switch (freshness) {
      case 'confirmed':
        return false;
      case 'presumed':
        return (await this.ledger.streamHead(stream))?.revision !== revision;
      case 'ahead':
        return true;
    }
  }

  /** Queues the transaction's events, and lets the next command build on them before they are stored. */
  #commit<State>(fold: CachedFold<State>, transaction: Transaction<State>, caller: Caller): Promise<Receipt> {
    const { stream, scope, pending: events, otherWrites, reads } = transaction;
    const writes = [...otherWrites, { stream, scope, expected: fold.revision, events }];
    const append = this.#appendAs(caller, writes, reads, fold.chain);
    this.#folds.advance(fold, transaction, append);
    return append;
  }

  async #appendAs(caller: Caller, writes: StreamWrite[], otherReads: EventRef[], chain?: AppendChain) {
    const { actor, idempotency, trace, account } = caller;
    const reads = account ? [...otherReads, account] : otherReads;
    const receipt = await this.ledger.append({
      actor,
      rules: RULES_VERSION,
      writes,
      reads,
      idempotency,
      trace,
      chain,
    });
    // A repeat is answered without a commit, so nothing has checked the account.
    if (receipt.replayed && caller.presumed) await this.#checkAccount(caller);
    return receipt;
  }

  /** Returns the receipt of an earlier request with the caller's idempotency key, if there was one. */
  #earlierReceipt({ idempotency }: Caller): Promise<Receipt | undefined> | undefined {
    return idempotency && this.ledger.recall(idempotency);
  }

  async #head(stream: string): Promise<Receipt> {
    const head = await this.ledger.streamHead(stream);
    if (!head) throw new Problem('not-found', 'no-stream', `There is no stream ${stream}.`);
    return head;
  }

  /** Refuses if the caller's account has changed, since no retry with the old grants could then succeed. */
  async #checkAccount({ account }: Caller): Promise<void> {
    if (!account || (await this.#head(account.stream)).revision === account.revision) return;
    throw new Problem(
      'conflict',
      'account-changed',
      'Your account changed during the request. Send it again.',
    );
  }
}
