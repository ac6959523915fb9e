// PostgreSQL keeps a deleted row's bytes until its table is written anew. The bodies' table is copied while appends go
// on, if it can be. Any other is locked for CLUSTER, which unlike VACUUM FULL can run in a function of the owner's.
import { hasCode, Problem } from '@palimpsest/problem';
import { setTimeout as sleep } from 'node:timers/promises';
import retry, { type Options } from 'p-retry';
import { COPY_BODIES } from './postgres-copy.js';
import type { Queries, Sql } from './sql.js';

/** A table's users wait for CLUSTER, so a larger one is left to its owner. */
const MAX_LOCKED_GIB = 1;
/** A copy needs as much free space as its table, so only the operator begins a larger one. */
const MAX_COPIED_GIB = 10;
const LIMITS = "SET LOCAL lock_timeout = '2s'; SET LOCAL statement_timeout = '30s'";
const [MAX_POLLS, PAUSE_MS] = [20, 100];
/** A step gives up its wait for a lock quickly, to let appends through, and so is tried several times. */
const WHILE_BUSY: Options = {
  retries: 5,
  minTimeout: PAUSE_MS,
  shouldRetry: ({ error }) => hasCode(error, 'store-busy'),
};

export const REWRITE_BODIES = 'log_rewrite_bodies()';

export async function createRewrite(queries: Queries, schema: string): Promise<void> {
  await queries.run(`CREATE FUNCTION ${REWRITE_BODIES} RETURNS void LANGUAGE plpgsql
    SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS
    $$ BEGIN CLUSTER "${schema}".log_bodies USING log_bodies_pkey; END $$`);
  await queries.run(`REVOKE ALL ON FUNCTION ${REWRITE_BODIES} FROM PUBLIC`);
  // The planner's statistics would keep samples of the bodies.
  await queries.run('ALTER TABLE log_bodies ALTER body SET STATISTICS 0, ALTER salt SET STATISTICS 0');
}

const OLDER = `SELECT FROM (
    SELECT backend_xid FROM pg_stat_activity WHERE pid <> pg_backend_pid()
    UNION ALL SELECT backend_xmin FROM pg_stat_activity
      WHERE pid <> pg_backend_pid() AND coalesce(datname = current_database(), true)
      AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
    UNION ALL SELECT slot.xmin FROM pg_replication_slots AS slot
    UNION ALL SELECT transaction FROM pg_prepared_xacts
  ) AS held (id) WHERE age(id) >= age(?::xid)`;

/**
 * Waits up to two seconds for older transactions to end, and reports whether they did. A rewrite keeps the deleted
 * rows that such a transaction might see.
 */
async function haveReadersEnded(sql: Sql): Promise<boolean> {
  const [now] = await sql.all<{ id: string }>('SELECT pg_current_xact_id()::xid::text AS id');
  for (let look = 0; look < MAX_POLLS; look++) {
    if ((await sql.all(OLDER, [now!.id])).length === 0) return true;
    await sleep(PAUSE_MS);
  }
  return false;
}

async function isOver(queries: Queries, table: string, gib: number): Promise<boolean> {
  const [size] = await queries.all<{ bytes: number }>('SELECT pg_total_relation_size(?) AS bytes', [table]);
  return size!.bytes > gib * 2 ** 30;
}

async function cluster(queries: Queries, table: string): Promise<string | undefined> {
  await queries.run(LIMITS);
  // New samples replace those that the planner took of the deleted rows.
  if (table !== 'log_bodies') await queries.run(`ANALYZE ${table}`);
  if (await isOver(queries, table, MAX_LOCKED_GIB)) return `${table} is over ${MAX_LOCKED_GIB} GiB`;
  await queries.run(
    table === 'log_bodies' ? `SELECT ${REWRITE_BODIES}` : `CLUSTER ${table} USING ${table}_pkey`,
  );
  return undefined;
}

export interface RewriteLimits {
  /** The time, in milliseconds since 1970, after which a copy is left for a later call. */
  until: number;
  anySize: boolean;
}

/** Why a later call must go on with a rewrite. */
export type Unfinished = 'readers' | 'copying';

async function copyBodies(sql: Sql, { until, anySize }: RewriteLimits) {
  const take = async (step: string) => {
    const call = (queries: Queries) =>
      queries.all<{ next: string }>(`SELECT ${COPY_BODIES}(?) AS next`, [step]);
    return (await retry(() => sql.transaction('bodies', call), WHILE_BUSY))[0]!.next;
  };
  // A store of release 0.1.0 lacks the function until its owner runs `prepare-store`.
  const [store] = await sql.all<{ canCopy: boolean; hasBegun: boolean }>(
    `SELECT to_regproc('${COPY_BODIES}') IS NOT NULL AS "canCopy", to_regclass('log_bodies_next') IS NOT NULL AS "hasBegun"`,
  );
  if (!store!.canCopy) return 'impossible';
  if (!anySize && !store!.hasBegun && (await isOver(sql, 'log_bodies', MAX_COPIED_GIB))) return 'too-large';
  try {
    for (let next = await take('begin'); next !== 'done';) {
      if (next === 'customised') return 'impossible';
      if (next === 'copying' && Date.now() > until) return 'copying';
      // To a transaction that began before the twin was full, it would seem to lack bodies.
      if (next !== 'copying' && !(await haveReadersEnded(sql))) return 'readers';
      next = await take(next === 'copying' ? 'copy' : next);
    }
    return 'done';
  } catch (error) {
    if (hasCode(error, 'store-busy')) return 'readers';
    // The twin must not keep the space that appends need.
    await take('cancel').catch(() => undefined);
    throw error;
  }
}

function reasonFor(table: string, error: unknown): string {
  if (!(error instanceof Problem)) throw error;
  return `${table} ${error.code === 'store-busy' ? 'was busy' : `could not be rewritten (${error.code})`}`;
}

/**
 * Rewrites the bodies' table and the tables in `others`. Returns the reason for each table that may still hold
 * deleted rows.
 */
export async function rewriteTables(
  sql: Sql,
  others: readonly string[],
  limits: RewriteLimits,
): Promise<string[] | Unfinished> {
  if (!(await haveReadersEnded(sql))) return 'readers';
  const reasons: string[] = [];
  const copy = await copyBodies(sql, limits).catch(
    (error: unknown) => void reasons.push(reasonFor('log_bodies', error)),
  );
  if (copy === 'readers' || copy === 'copying') return copy;
  if (copy === 'too-large') reasons.push(`log_bodies is over ${MAX_COPIED_GIB} GiB`);
  for (const table of copy === 'impossible' ? ['log_bodies', ...others] : others) {
    const reason = await sql
      .transaction('rewrite', (queries) => cluster(queries, table))
      .catch((error: unknown) => reasonFor(table, error));
    if (reason) reasons.push(reason);
  }
  return reasons;
}
