import type { Ledger } from '@palimpsest/ledger/ledger.js';
import { eventAt, storedEvents } from './recorded.js';
import type { Fold } from './transaction.js';

/** Each event pays for saving this much of a state, so a large state is saved less often and costs no more. */
const BYTES_AN_EVENT = 2048;

/**
 * Saved states, so that a long stream opens as fast as a short one. Each is authenticated together
 * with the leaf that it reached: one that was edited, or made for other events, is ignored.
 */
export class SavedFolds {
  /** By state: the revision before which saving it again would not pay. */
  readonly #restsUntil = new WeakMap<object, number>();
  #ready: Promise<unknown> | undefined;

  constructor(private readonly ledger: Ledger) {}

  async load<State>(stream: string, aggregate: string, upTo: number): Promise<Fold<State> | undefined> {
    if (!this.ledger.hasKey) return undefined;
    // A read-only store may lack the table.
    if (
      !(await this.#prepare().then(
        () => true,
        () => false,
      ))
    )
      return undefined;
    const [saved] = await this.ledger.sql.all<{ revision: number; state: string; mac: string }>(
      'SELECT revision, state, mac FROM folds WHERE stream = ? AND revision <= ?',
      [stream, upTo],
    );
    if (!saved) return undefined;
    const { envelope, leaf = '' } = await eventAt(storedEvents(this.ledger, stream), saved.revision);
    if (saved.mac !== this.#mac(aggregate, leaf, saved.state)) return undefined;
    const { revision } = saved;
    const fold = { stream, scope: envelope.scope, revision, state: JSON.parse(saved.state) as State };
    this.#rest(fold, saved.state);
    return fold;
  }

  async save(fold: Fold<unknown>, aggregate: string): Promise<void> {
    if (!this.ledger.hasKey || fold.revision < (this.#restsUntil.get(fold.state as object) ?? 0)) return;
    await this.#prepare();
    const { leaf = '' } = await eventAt(storedEvents(this.ledger, fold.stream), fold.revision);
    const state = JSON.stringify(fold.state);
    this.#rest(fold, state);
    await this.ledger.sql.run(
      `INSERT INTO folds (stream, revision, state, mac) VALUES (?, ?, ?, ?)
       ON CONFLICT (stream) DO UPDATE SET revision = excluded.revision, state = excluded.state, mac = excluded.mac`,
      [fold.stream, fold.revision, state, this.#mac(aggregate, leaf, state)],
    );
  }

  async clear(): Promise<void> {
    await this.#prepare();
    await this.ledger.sql.run('DELETE FROM folds');
  }

  #rest({ state, revision }: Fold<unknown>, text: string): void {
    this.#restsUntil.set(state as object, revision + text.length / BYTES_AN_EVENT);
  }

  #mac(aggregate: string, leaf: string, state: string): string {
    return this.ledger.mac('fold', `${aggregate}\n${leaf}\n${state}`);
  }

  #prepare(): Promise<unknown> {
    return (this.#ready ??= this.ledger.sql.run(
      'CREATE TABLE IF NOT EXISTS folds (stream TEXT PRIMARY KEY, revision BIGINT, state TEXT, mac TEXT)',
    ));
  }
}
