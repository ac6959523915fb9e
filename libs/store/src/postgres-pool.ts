import { LRUCache } from 'lru-cache';
import pg from 'pg';
import { errorCode } from './disk.js';
import { ledgerClosed } from './problems.js';
import { PostgresConnection, type Settings } from './postgres-connection.js';
import { postgresProblem } from './postgres-problem.js';
import { retryWhileUnreachable } from './retry.js';
import type { Queries, Sql, SqlValue } from './sql.js';
import { malformedUrl, type PostgresAddress } from './store-url.js';

const CONNECTIONS = 5;
const CONNECT_MS = 10_000;
/** A statement or an idle transaction that takes longer is taken to have lost its other end. */
const SILENCE_MS = 60_000;

const { BYTEA, INT8, NUMERIC } = pg.types.builtins;
const types = new pg.TypeOverrides();
types.setTypeParser(INT8, Number);
types.setTypeParser(NUMERIC, Number);
types.setTypeParser(BYTEA, (hex) => Buffer.from(hex.slice(2), 'hex'));

const SETTINGS: Settings = {
  bytea_output: 'hex',
  jit: 'off',
  client_min_messages: 'warning',
  default_transaction_isolation: "'read committed'",
  idle_in_transaction_session_timeout: SILENCE_MS,
};

/** Turns the SQL of sql.ts into PostgreSQL's. Its text then sorts by bytes, as SQLite's does. */
function toPostgres(statement: string): string {
  let count = 0;
  const text = statement.replace(/'[^']*'|"[^"]*"|\?/g, (token) => (token === '?' ? `$${++count}` : token));
  if (!/^\s*(CREATE|ALTER) TABLE/i.test(text)) return text;
  return text.replace(/'[^']*'|"[^"]*"|\b(TEXT)\b/gi, (token, type) => (type ? 'TEXT COLLATE "C"' : token));
}

/** Returns queries on the connection, which fail once `hasEnded`, since it may then be lent to another. */
function queriesOn(connection: PostgresConnection, hasEnded = () => false): Queries {
  const send = (statement: string, values: readonly SqlValue[] = []) => {
    if (hasEnded()) throw new Error('The transaction has ended');
    return connection.query({ text: toPostgres(statement), values: [...values] });
  };
  return {
    all: async <Row>(statement: string, values?: readonly SqlValue[]) =>
      (await send(statement, values)).rows as Row[],
    run: async (statement, values) => (await send(statement, values)).rowCount ?? 0,
  };
}

/** Connections to one ledger's schema. Reads outlast a restart of the server; writes are sent once. */
export class PostgresPool implements Sql {
  readonly #pool: pg.Pool;
  readonly #connections = new WeakMap<pg.PoolClient, PostgresConnection>();
  readonly #prepared = new LRUCache<string, { name: string; text: string }>({ max: 500 });
  #named = 0;
  #wasPrimary = false;

  constructor(
    private readonly address: PostgresAddress,
    private readonly settings: Settings = {},
  ) {
    this.#pool = new pg.Pool({
      connectionString: address.url,
      fallback_application_name: 'palimpsest',
      min: 1,
      max: CONNECTIONS,
      connectionTimeoutMillis: CONNECT_MS,
      query_timeout: SILENCE_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: CONNECT_MS,
      allowExitOnIdle: true,
      // Statements that are given together share a round trip.
      pipeline: true,
      types,
    });
    // A broken connection fails its query and leaves the pool. Without a listener, its error would also end the
    // process.
    this.#pool.on('error', () => undefined).on('connect', (client) => client.on('error', () => undefined));
  }

  /** Lends one connection to `work`. Whatever transaction a failure leaves open is rolled back. */
  async session<T>(work: (connection: PostgresConnection) => Promise<T>): Promise<T> {
    const client = await this.#connect();
    let connection = this.#connections.get(client);
    try {
      connection ??= await this.#setUp(client);
      return await work(connection);
    } finally {
      await connection?.reset();
      client.release(connection?.isBroken ?? true);
    }
  }

  async #setUp(client: pg.PoolClient): Promise<PostgresConnection> {
    const connection = new PostgresConnection(client, this.address.name);
    const settings = { ...SETTINGS, search_path: `"${this.address.schema}"`, ...this.settings };
    if (await connection.setUp(settings, this.#wasPrimary)) this.#wasPrimary = true;
    this.#connections.set(client, connection);
    return connection;
  }

  async #connect(): Promise<pg.PoolClient> {
    if (this.#pool.ending) throw ledgerClosed();
    try {
      return await this.#pool.connect();
    } catch (error) {
      if (error instanceof URIError || errorCode(error) === 'ERR_INVALID_URL') throw malformedUrl();
      throw postgresProblem(error, this.address.name, true);
    }
  }

  /** Returns a statement that each connection prepares once, and whose rows are arrays. */
  prepared(statement: string, values: readonly SqlValue[] = []): pg.QueryArrayConfig {
    let prepared = this.#prepared.get(statement);
    if (!prepared)
      this.#prepared.set(
        statement,
        (prepared = { name: `read_${++this.#named}`, text: toPostgres(statement) }),
      );
    return { name: prepared.name, text: prepared.text, values: [...values], rowMode: 'array' };
  }

  async read<Row>(statement: string, values: readonly SqlValue[]): Promise<Row[]> {
    const attempt = () => this.session((connection) => connection.query(this.prepared(statement, values)));
    return (await retryWhileUnreachable(attempt)).rows as Row[];
  }

  all<Row>(statement: string, values?: readonly SqlValue[]): Promise<Row[]> {
    const attempt = () => this.session((connection) => queriesOn(connection).all<Row>(statement, values));
    return /^\s*SELECT\b/i.test(statement) ? retryWhileUnreachable(attempt) : attempt();
  }

  run(statement: string, values?: readonly SqlValue[]): Promise<number> {
    // Unlike SQLite's, PostgreSQL's IF NOT EXISTS fails when two connections race.
    if (/^\s*CREATE\b/i.test(statement))
      return this.transaction('schema', (queries) => queries.run(statement, values));
    return this.session((connection) => queriesOn(connection).run(statement, values));
  }

  transaction<T>(lock: string, work: (queries: Queries) => Promise<T>): Promise<T> {
    const name = pg.escapeLiteral(`${this.address.schema} ${lock}`);
    return this.session(async (connection) => {
      await connection.begin(`SELECT pg_advisory_xact_lock(hashtextextended(${name}, 0))`);
      let hasEnded = false;
      let result: T;
      try {
        result = await work(queriesOn(connection, () => hasEnded));
      } finally {
        hasEnded = true;
      }
      const { command } = await connection.end('COMMIT');
      if (command !== 'COMMIT') throw new Error('A statement failed, so the transaction was rolled back');
      return result;
    });
  }

  async close(): Promise<void> {
    if (!this.#pool.ending) await this.#pool.end();
  }
}
