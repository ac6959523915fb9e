// A pooler such as PgBouncer may run each transaction on another of the server's sessions, and lend that session to
// other programs in between. So behind one, every statement runs in a transaction that carries our settings, and
// none is prepared by name.
import { hasCode } from '@palimpsest/problem';
import type pg from 'pg';
import { UNREACHABLE } from './problems.js';
import { postgresProblem } from './postgres-problem.js';

export type Statement = pg.QueryConfig | pg.QueryArrayConfig;

/** PostgreSQL's parameters, with their values as SQL. */
export type Settings = Record<string, string | number>;

/** This fails on a standby, whose log may be behind what the primary acknowledged and would look rolled back. */
const REQUIRE_PRIMARY = "SELECT set_config('transaction_read_only', 'off', true) WHERE pg_is_in_recovery()";

/** A stricter setting of synchronous_commit, which waits for replicas to apply, stays. */
const settingsSql = (settings: Settings, isLocal: boolean): string[] => [
  ...Object.entries(settings).map(([name, value]) => `SET ${isLocal ? 'LOCAL ' : ''}${name} = ${value}`),
  `SELECT set_config('synchronous_commit', 'on', ${isLocal}) WHERE current_setting('synchronous_commit') <> 'remote_apply'`,
];

/** One connection, which gives each statement the same settings whether or not a pooler is in between. */
export class PostgresConnection {
  /** The connection must not be used again. */
  isBroken = false;
  #isPooled = false;
  #inTransaction = false;
  #begin = 'BEGIN ISOLATION LEVEL READ COMMITTED';
  #isUnreplicated = false;

  constructor(
    private readonly client: pg.PoolClient,
    private readonly store: string,
  ) {
    // If its wait for a synchronous standby is cancelled, a commit succeeds with no more than a warning.
    client.on('notice', ({ routine }) => (this.#isUnreplicated ||= routine === 'SyncRepWaitForLSN'));
  }

  /** Applies the settings, and returns whether the server is a primary. If it `wasPrimary`, it must still be one. */
  async setUp(settings: Settings, wasPrimary: boolean): Promise<boolean> {
    const { rows } = await this.#send({
      text: 'SELECT pg_catalog.pg_backend_pid() AS pid, pg_catalog.pg_is_in_recovery() AS standby',
    });
    const { pid, standby } = rows[0] as { pid: number; standby: boolean };
    // A pooler greets its client with a process id of its own making.
    this.#isPooled = pid !== (this.client as { processID?: number }).processID;
    const guard = wasPrimary || !standby ? [REQUIRE_PRIMARY] : [];
    const text = [...settingsSql(settings, this.#isPooled), ...guard].join('; ');
    if (this.#isPooled) this.#begin += `; ${text}`;
    else await this.#send({ text });
    return !standby;
  }

  async query(statement: Statement): Promise<pg.QueryResult> {
    if (!this.#isPooled) return this.#send(statement);
    const unnamed = { ...statement, name: undefined };
    if (this.#inTransaction) return this.#send(unnamed);
    return (await this.together(() => [this.begin(), this.#send(unnamed), this.end('COMMIT')]))[1];
  }

  /** Begins a transaction whose first statement is `first`. */
  begin(first = ''): Promise<pg.QueryResult> {
    this.#inTransaction = true;
    return this.#send({ text: `${this.#begin}; ${first}` });
  }

  end(how: 'COMMIT' | 'ROLLBACK'): Promise<pg.QueryResult> {
    this.#inTransaction = false;
    return this.#send({ text: how });
  }

  /** Rolls back whatever transaction is open. */
  async reset(): Promise<void> {
    if (this.#inTransaction && !this.isBroken) await this.end('ROLLBACK').catch(() => (this.isBroken = true));
  }

  /**
   * Sends the statements that `send` gives in one write, which wakes the server once. Waits for every answer, and
   * then throws the first failure.
   */
  async together<const T extends readonly Promise<unknown>[]>(send: () => T) {
    const { stream } = this.client.connection;
    let answers: T;
    stream.cork();
    try {
      answers = send();
    } finally {
      stream.uncork();
    }
    await Promise.allSettled(answers);
    return Promise.all(answers);
  }

  async #send(statement: Statement): Promise<pg.QueryResult> {
    try {
      const result = await this.client.query(statement);
      if (this.#isUnreplicated) throw new Error('the wait for its synchronous standby was cancelled');
      return result;
    } catch (error) {
      const problem = postgresProblem(error, this.store);
      this.isBroken ||= hasCode(problem, UNREACHABLE);
      throw problem;
    }
  }
}
