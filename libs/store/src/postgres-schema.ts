import { Problem } from '@palimpsest/problem';
import pg from 'pg';
import { checkFormat, STORE_FORMAT } from './format.js';
import { type Dialect, logSchema } from './log-schema.js';
import { COPY_BODIES, createCopy } from './postgres-copy.js';
import { handOverTables } from './postgres-handover.js';
import { PostgresPool } from './postgres-pool.js';
import { createRewrite, REWRITE_BODIES } from './postgres-rewrite.js';
import type { Queries } from './sql.js';
import { parseStoreUrl } from './store-url.js';
import type { TableDefinition } from './store.js';

export const POSTGRES: Dialect = {
  rowKey: 'BIGINT',
  keyedTable: '',
  asBytes: (column) => column,
  asText: (column) => `convert_from(${column}, 'UTF8')`,
  asLines: (column, order) => `string_agg(${column}, '\n'::bytea ${order})`,
};

/** What a server may do to each table's rows, besides reading and adding them. */
const changesAllowed = (besideKurrent: boolean): Record<string, string | undefined> => ({
  // Beside KurrentDB, an envelope is cleared here once it is safe there.
  log_events: besideKurrent ? 'UPDATE (envelope)' : undefined,
  log_bodies: 'DELETE',
  log_head: 'UPDATE',
  log_streams: 'UPDATE',
  log_nodes: undefined,
  log_receipts: undefined,
  log_checkpoints: undefined,
  log_disputes: undefined,
  log_format: undefined,
});

/** Makes the log's tables unless they are there. Their triggers stop even the owner, short of dropping them. */
export async function createTables(queries: Queries, schema: string, besideKurrent: boolean): Promise<void> {
  if ((await queries.all('SELECT FROM pg_namespace WHERE nspname = ?', [schema])).length === 0) {
    await queries.run(`CREATE SCHEMA "${schema}"`);
  }
  const existing = "SELECT FROM pg_tables WHERE schemaname = ? AND tablename = 'log_head'";
  if ((await queries.all(existing, [schema])).length > 0) return createCopy(queries, schema);
  await queries.run(`SET LOCAL search_path = "${schema}"`);
  for (const table of logSchema(POSTGRES)) await queries.run(table);
  await createRewrite(queries, schema);
  await createCopy(queries, schema);
  await queries.run(`CREATE FUNCTION log_refuse() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN RAISE EXCEPTION '% on % is refused: the log is append-only', TG_OP, TG_TABLE_NAME; END $$`);
  for (const [table, allowed] of Object.entries(changesAllowed(besideKurrent))) {
    const refused = ['UPDATE', 'DELETE', 'TRUNCATE'].filter((change) => !allowed?.startsWith(change));
    await queries.run(
      `CREATE TRIGGER append_only BEFORE ${refused.join(' OR ')} ON ${table} EXECUTE FUNCTION log_refuse()`,
    );
  }
}

/** Lists the tables beside the log, in the connection's own schema. */
export function otherTables(queries: Queries): Promise<TableDefinition[]> {
  return queries.all(
    `
    SELECT relname AS name, format('CREATE TABLE %I (%s)', relname, concat_ws(', ',
      (SELECT string_agg(format('%I %s%s', attname, upper(format_type(atttypid, NULL)),
         CASE WHEN attnotnull THEN ' NOT NULL' END), ', ' ORDER BY attnum)
       FROM pg_attribute WHERE attrelid = class.oid AND attnum > 0 AND NOT attisdropped),
      (SELECT string_agg(pg_get_constraintdef(oid), ', ')
       FROM pg_constraint WHERE conrelid = class.oid AND contype IN ('p', 'u')))) AS "create"
    FROM pg_class AS class
    WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r' AND NOT starts_with(relname, 'log_')`,
  );
}

async function checkRestricted(queries: Queries, schema: string, role: string): Promise<void> {
  const [found] = await queries.all<{ owns: boolean }>(
    `SELECT rolsuper OR pg_has_role(pg_roles.oid, relowner, 'MEMBER') OR pg_has_role(pg_roles.oid, nspowner, 'MEMBER') AS owns
     FROM pg_roles, pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
     WHERE rolname = ? AND nspname = ? AND relname = 'log_events'`,
    [role, schema],
  );
  if (found && !found.owns) return;
  const fault = found
    ? "is a superuser or has the owner's rights, so it could change the log"
    : 'does not exist';
  throw new Problem(
    'invalid',
    'bad-role',
    `The role "${role}" ${fault}. Make one with: CREATE ROLE name LOGIN PASSWORD '…'`,
  );
}

/** Makes the tables if need be, and lets `role` do what a server must and no more. The tables' owner runs this. */
export async function prepareStore(url: string, role: string): Promise<void> {
  const named = parseStoreUrl(url);
  const address = named.kind === 'postgres' ? named : named.sql;
  if (!address)
    throw new Problem('invalid', 'no-roles', 'Only PostgreSQL has roles. Name it with sql= in the URL.');
  const besideKurrent = address !== named;
  const grantee = pg.escapeIdentifier(role);
  const { schema } = address;
  // The role can make functions in the schema, and the owner must never run one in place of PostgreSQL's own.
  const pool = new PostgresPool(address, { search_path: 'pg_catalog' });
  const prepared = pool.transaction('schema', async (queries) => {
    await createTables(queries, schema, besideKurrent);
    await checkRestricted(queries, schema, role);
    // Projections and credentials are the server's own tables, which it makes and drops.
    await queries.run(`GRANT USAGE, CREATE ON SCHEMA "${schema}" TO ${grantee}`);
    for (const name of [REWRITE_BODIES, `${COPY_BODIES}(text)`])
      await queries.run(`GRANT EXECUTE ON FUNCTION "${schema}".${name} TO ${grantee}`);
    await handOverTables(queries, schema, role);
    const [format] = await queries.all<{ version: number }>(
      `SELECT max(version) AS version FROM "${schema}".log_format`,
    );
    checkFormat('The store', format!.version, STORE_FORMAT);
    for (const [name, allowed] of Object.entries(changesAllowed(besideKurrent))) {
      const table = `"${schema}".${name}`;
      await queries.run(`REVOKE ALL ON ${table} FROM ${grantee}`);
      await queries.run(`GRANT SELECT, INSERT${allowed ? `, ${allowed}` : ''} ON ${table} TO ${grantee}`);
    }
  });
  await prepared.finally(() => pool.close());
}
