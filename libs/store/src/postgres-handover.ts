// The server's role must own the tables beside the log, since it alters, drops and rewrites them. PostgreSQL lets
// only a superuser or a member of that role give it a table. Any other owner offers the tables instead, and the role
// replaces each with a copy of its own when it next opens the store.
import { hasCode } from '@palimpsest/problem';
import pg from 'pg';
import type { Queries, Sql } from './sql.js';

const DROP_OFFERED = 'log_drop_offered';

const TABLES = `SELECT relname AS name FROM pg_class AS class JOIN pg_namespace ON pg_namespace.oid = relnamespace, pg_roles AS role
  WHERE nspname = ? AND relkind = 'r' AND NOT starts_with(relname::text, 'log_') AND relowner <> role.oid`;
const OFFERED = `${TABLES} AND rolname = current_user
  AND role.oid IN (SELECT grantee FROM aclexplode(relacl) WHERE privilege_type = 'TRUNCATE')
  AND EXISTS (SELECT FROM pg_proc WHERE pronamespace = relnamespace AND proname = '${DROP_OFFERED}')`;

/** Gives or offers `role` each table beside the log that it does not own. The tables' owner runs this. */
export async function handOverTables(queries: Queries, schema: string, role: string): Promise<void> {
  const grantee = pg.escapeIdentifier(role);
  const found = await queries.all<{ name: string }>(`${TABLES} AND rolname = ?`, [schema, role]);
  const tables = found.map(({ name }) => `"${schema}".${pg.escapeIdentifier(name)}`);
  await queries.run('SAVEPOINT giving');
  try {
    for (const table of tables) await queries.run(`ALTER TABLE ${table} OWNER TO ${grantee}`);
  } catch (error) {
    if (!hasCode(error, 'no-access')) throw error;
    await queries.run('ROLLBACK TO giving');
    const drop = `FUNCTION "${schema}".${DROP_OFFERED}(text)`;
    await queries.run(`CREATE OR REPLACE ${drop} RETURNS void LANGUAGE plpgsql
      SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$ BEGIN
        IF starts_with($1, 'log_') THEN RAISE insufficient_privilege; END IF;
        EXECUTE format('DROP TABLE "${schema}".%I', $1);
      END $$`);
    await queries.run(`REVOKE ALL ON ${drop} FROM PUBLIC`);
    await queries.run(`GRANT EXECUTE ON ${drop} TO ${grantee}`);
    await queries.run(`GRANT SELECT, TRUNCATE ON ${tables.join()} TO ${grantee}`);
  }
}

async function replaceWithCopy(queries: Queries, name: string): Promise<void> {
  const table = pg.escapeIdentifier(name);
  await queries.run(`LOCK ${table}`);
  // LIKE would give the indexes new names, so they are made from their definitions.
  const definitions = await queries.all<{ text: string }>(
    `SELECT format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid)) AS text
     FROM pg_constraint WHERE conrelid = ?::regclass AND contype IN ('p', 'u')
     UNION ALL SELECT pg_get_indexdef(indexrelid) FROM pg_index
     WHERE indrelid = ?::regclass AND indexrelid NOT IN (SELECT conindid FROM pg_constraint)`,
    [table, table],
  );
  await queries.run(`CREATE TABLE taken_over (LIKE ${table} INCLUDING ALL EXCLUDING INDEXES)`);
  await queries.run(`INSERT INTO taken_over TABLE ${table}`);
  await queries.run(`SELECT ${DROP_OFFERED}(?)`, [name]);
  await queries.run(`ALTER TABLE taken_over RENAME TO ${table}`);
  for (const { text } of definitions) await queries.run(text);
}

/** Takes over the tables that were offered to the connection's role, all or none. */
export async function takeOverTables(sql: Sql, schema: string): Promise<void> {
  const offered = (queries: Queries) => queries.all<{ name: string }>(OFFERED, [schema]);
  if ((await offered(sql)).length === 0) return;
  await sql.transaction('schema', async (queries) => {
    for (const { name } of await offered(queries)) await replaceWithCopy(queries, name);
  });
}
