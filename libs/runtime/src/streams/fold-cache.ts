import { type Aggregate, type Occurrence, RULES_VERSION } from '@palimpsest/domain';
import { type AppendChain, type Envelope, type Ledger, NO_STREAM } from '@palimpsest/ledger';
import { Problem } from '@palimpsest/problem';
import { LRUCache } from 'lru-cache';
import { SavedFolds } from './saved-folds.js';
import type { Fold, Transaction } from './transaction.js';

const CACHED_STREAMS = 5000;
const SAVE_EVERY = 256;

export interface CachedFold<State> extends Fold<State> {
  /** The revision at which the fold was last offered to `SavedFolds`, or loaded from it. */
  savedRevision: number;
  /** Links the appends that were decided on this fold, so that the ledger refuses all that follow a failed one. */
  chain: AppendChain;
}

/**
 * How a fold stands to the stored stream.
 * - `confirmed`: the fold was just brought up to date from the store.
 * - `presumed`: the fold matches the last head that this process saw. Another process may have appended since.
 * - `ahead`: the fold includes events of this process that are not stored yet, and that may still be refused.
 */
export type Freshness = 'confirmed' | 'presumed' | 'ahead';

const isSaveDue = ({ revision, savedRevision }: CachedFold<unknown>): boolean =>
  revision - savedRevision >= SAVE_EVERY;

const emptyFold = <State>(stream: string, aggregate: Aggregate<State>): Fold<State> => ({
  stream,
  scope: undefined,
  revision: NO_STREAM,
  state: aggregate.initial(),
});

/** A later release may share the ledger, and this release would misread the events that it decided. */
const unknownRules = ({ position, rules }: Envelope): Problem =>
  new Problem(
    'precondition',
    'unknown-rules',
    `Event ${position} was decided under rules ${rules}, which this release lacks. Use a later release.`,
  );

/**
 * Keeps the folds of recently used streams in memory. A cached fold is changed in place, so it must be the
 * caller's turn on the stream from getting the fold until it has finished with it.
 */
export class FoldCache {
  readonly #folds = new LRUCache<string, CachedFold<unknown>>({ max: CACHED_STREAMS });
  readonly #saved: SavedFolds;

  constructor(private readonly ledger: Ledger) {
    this.#saved = new SavedFolds(ledger);
  }

  /** Returns a fold to decide on. The append will check the revision, so a likely fold is used without a query. */
  async loadOptimistically<State>(
    stream: string,
    aggregate: Aggregate<State>,
  ): Promise<{ fold: CachedFold<State>; freshness: Freshness }> {
    const fold = this.#folds.get(stream) as CachedFold<State> | undefined;
    // Only `load` saves a fold, so one that is due to be saved goes that way.
    if (fold && !isSaveDue(fold)) {
      if (fold.appending) return { fold, freshness: 'ahead' };
      // A wrong guess discards the fold, and a large fold costs more to load again than the query would.
      const isWorthGuessing = !this.#saved.isLarge(fold);
      if (isWorthGuessing && (await this.ledger.knownStreamHead(stream))?.revision === fold.revision)
        return { fold, freshness: 'presumed' };
    }
    return { fold: await this.load(stream, aggregate), freshness: 'confirmed' };
  }

  /** Returns the fold of exactly the stored events, once this process's appends to the stream have settled. */
  async load<State>(stream: string, aggregate: Aggregate<State>): Promise<CachedFold<State>> {
    await this.#folds.peek(stream)?.appending;
    let fold = this.#folds.get(stream) as CachedFold<State> | undefined;
    if (!fold) {
      const last = (await this.ledger.streamHead(stream))?.revision ?? NO_STREAM;
      const saved =
        last >= SAVE_EVERY - 1 ? await this.#saved.load<State>(stream, aggregate.name, last) : undefined;
      const start = saved ?? emptyFold(stream, aggregate);
      fold = { ...start, savedRevision: start.revision, chain: { broken: false } };
      if (last === NO_STREAM) return fold;
    }
    // The fold stays out of the cache while it changes, so that a failed read leaves no half-updated state.
    this.#folds.delete(stream);
    await this.#catchUp(fold, aggregate);
    this.#folds.set(stream, fold);
    if (isSaveDue(fold)) {
      fold.savedRevision = fold.revision;
      // A saved fold is only a cache, so a full or read-only disk must not fail the read.
      await this.#saved.save(fold, aggregate.name).catch(() => undefined);
    }
    return fold;
  }

  /** Folds the stream from its start up to the event at `position`. The result is not cached. */
  loadAt<State>(stream: string, aggregate: Aggregate<State>, position: number): Promise<Fold<State>> {
    return this.#catchUp(emptyFold(stream, aggregate), aggregate, position);
  }

  /**
   * Caches the fold as `ahead` while `append` stores the transaction's events. If the append is refused, or turns
   * out to repeat an earlier request, the state holds events that the log lacks, so the fold is evicted.
   */
  advance<State>(
    fold: CachedFold<State>,
    { stream, revision, scope }: Transaction<State>,
    append: Promise<{ replayed: boolean }>,
  ): void {
    const settle = (wasStored: boolean): void => {
      if (fold.appending === appending) fold.appending = undefined;
      fold.chain.broken ||= !wasStored;
      if (fold.chain.broken && this.#folds.peek(stream) === fold) this.evict(stream);
    };
    const appending = append.then(
      ({ replayed }) => settle(!replayed),
      () => settle(false),
    );
    if (!fold.chain.broken) this.#folds.set(stream, Object.assign(fold, { revision, scope, appending }));
  }

  evict(stream: string): void {
    this.#folds.delete(stream);
  }

  /** Drops every fold, both in memory and in the store. */
  async clear(): Promise<void> {
    await this.#saved.clear();
    this.#folds.clear();
  }

  async #catchUp<State>(
    fold: Fold<State>,
    aggregate: Aggregate<State>,
    position = Infinity,
  ): Promise<Fold<State>> {
    const range = { from: fold.revision + 1, bodies: false };
    for await (const page of this.ledger.readStream(fold.stream, range)) {
      for (const { envelope } of page) {
        if (envelope.position > position) return fold;
        if (envelope.rules > RULES_VERSION) throw unknownRules(envelope);
        aggregate.evolve(fold.state, envelope as Occurrence);
        fold.revision = envelope.revision;
        fold.scope = envelope.scope;
      }
    }
    return fold;
  }
}
