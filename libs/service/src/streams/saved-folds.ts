import type { Ledger } from '@palimpsest/ledger/ledger.js';
import { eventAt, storedEvents } from './recorded.js';
import type { Fold } from './transaction.js';

/**
 * Saved states, so that a long stream opens as fast as a short one. Each is authenticated together
 * with the leaf that it reached: one that was edited, or made for other events, is ignored.
 */
export class SavedFolds {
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
    return {
      stream,
      scope: envelope.scope,
      revision: saved.revision,
      state: JSON.parse(saved.state) as State,
    };
  }

  async save(fold: Fold<unknown>, aggregate: string): Promise<void> {
    if (!this.ledger.hasKey) return;
    await this.#prepare();
    const { leaf = '' } = await eventAt(storedEvents(this.ledger, fold.stream), fold.revision);
    const state = JSON.stringify(fold.state);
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

  #mac(aggregate: string, leaf: string, state: string): string {
    return this.ledger.mac('fold', `${aggregate}\n${leaf}\n${state}`);
  }

  #prepare(): Promise<unknown> {
    return (this.#ready ??= this.ledger.sql.run(
      'CREATE TABLE IF NOT EXISTS folds (stream TEXT PRIMARY KEY, revision BIGINT, state TEXT, mac TEXT)',
    ));
  }
}
