import { hasCode, Problem } from '@palimpsest/problem';
import { errorCode } from './disk.js';
import { damaged, outcomeUnknown, UNREACHABLE } from './problems.js';
import { addCheckpoint } from './log-schema.js';
import { LogTables } from './log-tables.js';
import { retryWhileUnreachable } from './retry.js';
import type { PostgresConnection, Settings } from './postgres-connection.js';
import { groupStatement } from './postgres-group.js';
import { takeOverTables } from './postgres-handover.js';
import { PostgresPool } from './postgres-pool.js';
import { createTables, otherTables, POSTGRES } from './postgres-schema.js';
import type { Queries, SqlValue } from './sql.js';
import type { PostgresAddress } from './store-url.js';
import type {
  Group,
  IndexChange,
  LogStore,
  Replan,
  StoredCheckpoint,
  TableDefinition,
  Tail,
} from './store.js';

/** Each of the log's queries walks an index. Left to guess, the planner may join by scanning every body. */
const INDEX_PLANS: Settings = {
  plan_cache_mode: 'force_generic_plan',
  enable_seqscan: 'off',
  enable_bitmapscan: 'off',
  enable_mergejoin: 'off',
  enable_hashjoin: 'off',
};
/** A write that changes nothing. Its commit waits until a synchronous standby has it, and so all before it. */
const AWAIT_STANDBY =
  "UPDATE log_head SET size = size WHERE current_setting('synchronous_standby_names') <> ''";
/** A lock on the table, unlike one on its row, is granted in order of arrival. It does not stop reads. */
const LOCK_HEAD = 'LOCK log_head IN EXCLUSIVE MODE';
const UNIQUE_VIOLATION = '23505';

/** After losing a race for the head, a server takes the lock first for this many appends that meet no rival. */
const LOCK_FIRST_APPENDS = 4;

/** The state of one append, which outlasts lost connections. */
interface AppendAttempt {
  /** The group is undefined while it has to be planned again. */
  group: Group | undefined;
  /** The group was sent and no answer came. */
  inDoubt: boolean;
}

type SendResult = 'committed' | 'head-moved' | 'row-taken';

class PostgresStore implements LogStore {
  readonly log: LogTables;
  /** The log has connections of its own, so that slow queries never keep an append waiting. */
  readonly #logPool: PostgresPool;
  #lockFirstAppends = 0;

  constructor(
    address: PostgresAddress,
    readonly sql: PostgresPool,
    readonly server: { name: string; identity: string },
    readonly readOnly: boolean,
  ) {
    this.#logPool = new PostgresPool(address, INDEX_PLANS);
    this.log = new LogTables(
      {
        rows: (text, values) => this.#read(text, values),
        column: async <Value>(text: string, values: readonly SqlValue[]) =>
          (await this.#read<[Value]>(text, values)).map((row) => row[0]),
        isRemote: true,
      },
      POSTGRES,
    );
  }

  #read<Row>(text: string, values: readonly SqlValue[]): Promise<Row[]> {
    return this.#logPool.read<Row>(text, values).catch((error: unknown) => {
      if (!/^(42P01|42703|42883|XX00[12]|bad-text)$/.test(errorCode(error))) throw error;
      throw damaged('store-damaged', `Part of the log in ${this.server.name} is missing or cannot be read`);
    });
  }

  async append(group: Group, replan: Replan): Promise<void> {
    const attempt: AppendAttempt = {
      group: this.#lockFirstAppends > 0 && group.events.length > 0 ? undefined : group,
      inDoubt: false,
    };
    const from = group.head.size - group.events.length;
    try {
      await retryWhileUnreachable(() =>
        this.#logPool.session((connection) => this.#commit(connection, attempt, from, replan)),
      );
    } catch (error) {
      throw attempt.inDoubt ? outcomeUnknown(this.server.name) : error;
    }
  }

  async #commit(
    connection: PostgresConnection,
    attempt: AppendAttempt,
    from: number,
    replan: Replan,
  ): Promise<void> {
    let sent: SendResult = 'head-moved';
    // A group in doubt is sent again as it is. It fits one head only, so at most one of the two lands.
    if (attempt.group) {
      sent = await send(connection, this.log, attempt, false);
      if (sent === 'committed') return;
      if (attempt.inDoubt && (await hasLanded(connection, attempt.group)))
        return void (await connection.query({ text: AWAIT_STANDBY }));
    }
    for (const isQuick of sent === 'head-moved' ? [true, false] : [false]) {
      Object.assign(attempt, { group: undefined, inDoubt: false });
      const tail = await this.#lock(connection, from);
      this.#lockFirstAppends =
        tail.head?.size === from ? Math.max(this.#lockFirstAppends - 1, 0) : LOCK_FIRST_APPENDS;
      attempt.group = await replan(isQuick ? tail : undefined);
      if (!attempt.group) return void (await connection.end('ROLLBACK'));
      if ((await send(connection, this.log, attempt, true)) === 'committed') return;
    }
    throw damaged('event-added', 'The store holds rows that its head does not cover');
  }

  /** Begins a transaction, waits for the head and reads what came before, all in one round trip. */
  async #lock(connection: PostgresConnection, from: number): Promise<Tail> {
    const rows = async <Row>(text: string, values: readonly SqlValue[]) =>
      (await connection.query(this.#logPool.prepared(text, values))).rows as Row[];
    const [, tail] = await connection.together(() => [
      connection.begin(LOCK_HEAD),
      this.log.tail(from, rows),
    ]);
    return tail;
  }

  async awaitReplicas(): Promise<void> {
    await retryWhileUnreachable(() => this.#logPool.run(AWAIT_STANDBY));
  }

  addCheckpoint(checkpoint: StoredCheckpoint, index: IndexChange): Promise<void> {
    return retryWhileUnreachable(() => addCheckpoint(this.sql, checkpoint, index));
  }

  async eraseBodies(positions: readonly number[]): Promise<number> {
    const inTransaction = (work: (queries: Queries) => Promise<number>) =>
      retryWhileUnreachable(() => this.sql.transaction('bodies', work));
    const remove = (queries: Queries, some: readonly number[]) =>
      queries.run('DELETE FROM log_bodies WHERE position = ANY(?::bigint[])', [`{${some.join()}}`]);
    const { attached, others } = await this.log.bodies.sortForErasure(positions);
    let rows = await inTransaction((queries) => remove(queries, others));
    for (const holder of attached) {
      rows += await inTransaction(async (queries) => {
        await queries.run(LOCK_HEAD);
        // The server's role may delete and add bodies, but not update them.
        for await (const { position, salt, body } of this.log.bodies.heirsOf(holder)) {
          await remove(queries, [position]);
          await queries.run('INSERT INTO log_bodies VALUES (?, ?, ?)', [position, salt, body]);
        }
        return remove(queries, [holder.position]);
      });
    }
    return rows;
  }

  otherTables(): Promise<TableDefinition[]> {
    return otherTables(this.sql);
  }

  async close(): Promise<void> {
    await Promise.all([this.sql.close(), this.#logPool.close()]);
  }
}

async function send(
  connection: PostgresConnection,
  log: LogTables,
  attempt: AppendAttempt,
  inTransaction: boolean,
): Promise<SendResult> {
  const group = attempt.group!;
  const statement = groupStatement(group, await log.bodies.pack(group.events), log.isUpgraded);
  try {
    const [added] = await connection.together(() => [
      connection.query(statement),
      ...(inTransaction ? [connection.end('COMMIT')] : []),
    ]);
    return added.rowCount === 1 ? 'committed' : 'head-moved';
  } catch (error) {
    if (errorCode(error) === UNIQUE_VIOLATION) return 'row-taken';
    attempt.inDoubt ||= hasCode(error, UNREACHABLE);
    throw error;
  }
}

/**
 * Reports whether the group was committed. An envelope holds a salted digest, so no other group has this one's last
 * leaf.
 */
async function hasLanded(connection: PostgresConnection, { events, head }: Group): Promise<boolean> {
  const last = events.at(-1);
  const found = last
    ? { text: 'SELECT FROM log_events WHERE position = $1 AND leaf = $2', values: [last.position, last.leaf] }
    : { text: 'SELECT FROM log_head WHERE mac = $1', values: [head.mac] };
  return (await connection.query(found)).rowCount === 1;
}

interface Description {
  encoding: string;
  readOnly: boolean;
  /** Null if the schema has none of the log's tables. */
  identity: string | null;
}

/** Object ids outlast a failover to a physical replica, but not a dump and restore. */
const DESCRIBE = `SELECT current_setting('server_encoding') AS encoding,
  current_setting('transaction_read_only') = 'on' AS "readOnly",
  (SELECT oid FROM pg_database WHERE datname = current_database()) || '/' ||
  (SELECT min(pg_class.oid::bigint) FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
   WHERE nspname = $1 AND relname IN ('log_head', 'log_events')) AS identity`;

/**
 * Returns the cluster's id, since two new clusters hand out the same object ids. Returns an empty string if the host
 * does not let its users ask.
 */
async function clusterOf(sql: PostgresPool): Promise<string> {
  try {
    return (
      await sql.all<{ id: string }>('SELECT system_identifier::text AS id FROM pg_control_system()')
    )[0]!.id;
  } catch (error) {
    if (error instanceof Problem && error.code !== 'no-access') throw error;
    return '';
  }
}

/** Opens the store in a schema, which `create` makes if need be. Returns undefined if there is none. */
export async function openPostgresStore(
  address: PostgresAddress,
  create: boolean,
  besideKurrent: boolean,
): Promise<LogStore | undefined> {
  const { name, schema } = address;
  const sql = new PostgresPool(address);
  // The query is not retried, so that a wrong address is reported at once.
  const describe = async () =>
    (await sql.session((connection) => connection.query({ text: DESCRIBE, values: [schema] })))
      .rows[0] as Description;
  let store: LogStore | undefined;
  try {
    let found = await describe();
    if (found.encoding !== 'UTF8') {
      const message = `${name} stores text as ${found.encoding}. Use a database made with ENCODING 'UTF8'.`;
      throw new Problem('invalid', 'store-encoding', message);
    }
    if (!found.identity && create) {
      await sql.transaction('schema', (queries) => createTables(queries, schema, besideKurrent));
      found = await describe();
    }
    if (!found.identity) return undefined;
    if (!found.readOnly) await takeOverTables(sql, schema);
    const identity = `${await clusterOf(sql)}/${found.identity}`;
    store = new PostgresStore(address, sql, { name, identity }, found.readOnly);
    return store;
  } finally {
    if (!store) await sql.close();
  }
}
