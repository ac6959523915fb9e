// The functions that write the bodies' table anew while appends go on. A twin table gets each new body from a trigger
// and the older ones in batches, newest first, and then takes the table's place. The twin always holds every body from
// its lowest position up, so any process can go on where another stopped. The functions run with the owner's rights.
import type { Queries } from './sql.js';

export const COPY_BODIES = 'log_copy_bodies';
const MIRROR = 'log_mirror_bodies';

/** A batch is small, because an append's commit waits for what was written to the write-ahead log before it. */
const [BATCH_ROWS, BATCH_BYTES] = [512, 256 * 1024];

const AS_OWNER = 'LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp';

/** A deletion leaves its bytes in the twin too, so it marks the twin as one to fill again. */
const mirror = (twin: string) => `BEGIN
  IF TG_OP = 'INSERT' THEN INSERT INTO ${twin} SELECT * FROM changed;
  ELSIF EXISTS (SELECT FROM changed) THEN
    DELETE FROM ${twin} WHERE position IN (SELECT position FROM changed);
    COMMENT ON TABLE ${twin} IS 'stale';
  END IF;
  RETURN NULL;
END`;

/** Appends queue behind a wait for a strong lock, so that wait is short, and autovacuum is made to give way first. */
const lock = (tables: string, mode: string) => `SET LOCAL lock_timeout = '5s';
  LOCK ${tables} IN SHARE UPDATE EXCLUSIVE MODE;
  SET LOCAL lock_timeout = '200ms';
  LOCK ${tables} IN ${mode} MODE;`;

/** A new table would lack whatever the owner has added to this one, such as a view or a publication. */
const isCustomised = (schema: string) => `
  EXISTS (SELECT FROM pg_class WHERE oid = bodies AND (relrowsecurity OR reltablespace <> 0 OR reloptions IS NOT NULL))
  OR EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = bodies AND deptype = 'n')
  OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = bodies AND tgname <> 'append_only')
  OR EXISTS (SELECT FROM pg_publication_tables WHERE schemaname = '${schema}' AND tablename = 'log_bodies')`;

function steps(schema: string, table: string, twin: string): string {
  const begin = `
    IF ${isCustomised(schema)} THEN RETURN 'customised'; END IF;
    CREATE TABLE ${twin} (LIKE ${table} INCLUDING ALL);
    ALTER TABLE ${twin} ALTER body SET STATISTICS 0, ALTER salt SET STATISTICS 0;
    ${lock(table, 'SHARE ROW EXCLUSIVE')}
    CREATE TRIGGER mirror_inserts AFTER INSERT ON ${table} REFERENCING NEW TABLE AS changed
      EXECUTE FUNCTION "${schema}".${MIRROR}();
    CREATE TRIGGER mirror_deletes AFTER DELETE ON ${table} REFERENCING OLD TABLE AS changed
      EXECUTE FUNCTION "${schema}".${MIRROR}();`;
  const restart = `${lock(twin, 'ACCESS EXCLUSIVE')} TRUNCATE ${twin}; COMMENT ON TABLE ${twin} IS NULL;`;
  const copy = `
    INSERT INTO ${twin} SELECT position, salt, body FROM (
      SELECT *, sum(octet_length(body)) OVER (ORDER BY position DESC) - octet_length(body) AS bytes_before
      FROM (SELECT * FROM ${table} WHERE position < lowest ORDER BY position DESC LIMIT ${BATCH_ROWS}) AS next
    ) AS batch WHERE bytes_before < ${BATCH_BYTES} ORDER BY position ON CONFLICT DO NOTHING;`;
  const swap = `
    ${lock(`${table}, ${twin}`, 'ACCESS EXCLUSIVE')}
    IF obj_description(copied, 'pg_class') = 'stale' THEN RETURN 'copying'; END IF;
    FOR granted IN SELECT (aclexplode(relacl)).* FROM pg_class WHERE oid = bodies LOOP
      EXECUTE format('GRANT %s ON %s TO %s', granted.privilege_type, copied,
        CASE granted.grantee WHEN 0 THEN 'PUBLIC' ELSE granted.grantee::regrole::text END);
    END LOOP;
    DROP TABLE ${table};
    ALTER TABLE ${twin} RENAME TO log_bodies;
    ALTER INDEX "${schema}".log_bodies_next_pkey RENAME TO log_bodies_pkey;
    CREATE TRIGGER append_only BEFORE UPDATE OR TRUNCATE ON ${table} EXECUTE FUNCTION "${schema}".log_refuse();`;
  const cancel = `
    ${lock(`${table}, ${twin}`, 'ACCESS EXCLUSIVE')}
    DROP TRIGGER mirror_inserts ON ${table}; DROP TRIGGER mirror_deletes ON ${table}; DROP TABLE ${twin};`;
  // The server's role may make tables in the schema, so only one of the owner's counts as the twin.
  return `DECLARE
    bodies regclass := to_regclass('${table}');
    copied regclass := (SELECT oid FROM pg_class
      WHERE oid = to_regclass('${twin}') AND pg_get_userbyid(relowner) = current_user);
    lowest bigint;
    granted record;
  BEGIN
    IF copied IS NULL AND step <> 'begin' THEN RETURN 'done'; END IF;
    IF copied IS NULL THEN ${begin} RETURN 'copying'; END IF;
    IF step = 'cancel' THEN ${cancel} RETURN 'done'; END IF;
    IF obj_description(copied, 'pg_class') = 'stale' THEN ${restart} RETURN 'copying'; END IF;
    lowest := coalesce((SELECT min(position) FROM ${twin}), 9223372036854775807);
    IF (SELECT min(position) FROM ${table}) < lowest THEN ${copy} RETURN 'copying'; END IF;
    IF step <> 'swap ' || pg_relation_filenode(copied) THEN RETURN 'swap ' || pg_relation_filenode(copied); END IF;
    ${swap}
    RETURN 'done';
  END`;
}

/**
 * Makes the functions unless they are there. `log_copy_bodies(step)` takes `begin`, `copy` or `cancel`, and answers
 * `copying`, `done`, `customised`, or, once the twin is full, the step that puts that very twin in place.
 */
export async function createCopy(queries: Queries, schema: string): Promise<void> {
  const [table, twin] = [`"${schema}".log_bodies`, `"${schema}".log_bodies_next`];
  const [{ owner, isThere }] = (await queries.all(
    `SELECT relowner::regrole::text AS owner,
       EXISTS (SELECT FROM pg_proc WHERE proname = ? AND pronamespace = relnamespace AND proowner = relowner) AS "isThere"
     FROM pg_class WHERE oid = ?::regclass`,
    [COPY_BODIES, table],
  )) as [{ owner: string; isThere: boolean }];
  if (isThere) return;
  for (const [name, result, body] of [
    [`${MIRROR}()`, 'trigger', mirror(twin)],
    [`${COPY_BODIES}(step text)`, 'text', steps(schema, table, twin)],
  ]) {
    await queries.run(`CREATE FUNCTION "${schema}".${name} RETURNS ${result} ${AS_OWNER} AS $$ ${body} $$`);
    await queries.run(`REVOKE ALL ON FUNCTION "${schema}".${name} FROM PUBLIC`);
    await queries.run(`ALTER FUNCTION "${schema}".${name} OWNER TO ${owner}`);
  }
}
