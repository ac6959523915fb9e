import { prepareStore } from '@palimpsest/ledger';
import { applyKnownErasures, readErasure, signErasure } from '@palimpsest/retention';
import { operator } from '@palimpsest/runtime';
import { join } from 'node:path';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { user } from '../../support/gate.js';
import { canStartPostgres, runSql, startCluster, uniqueName, withParts } from '../../support/postgres.js';
import { scratchFolders } from '../../support/scratch-ledger.js';
import { slow } from '../../support/tiers.js';
import { filesHolding, longText, scene, storedPieces } from './scene.js';

const REWRITTEN = /^The tables were rewritten/;

describe.skipIf(!canStartPostgres)("PostgreSQL's files", { ...slow, timeout: 120_000 }, () => {
  let cluster;
  beforeAll(async () => {
    cluster = await startCluster();
    await runSql(cluster.url, "CREATE ROLE server LOGIN PASSWORD 'secret'");
  }, 120_000);
  afterAll(() => cluster.close());

  /** A ledger in a database of its own, run by the restricted role, with three cases. */
  async function prepared() {
    const database = uniqueName();
    await runSql(cluster.url, `CREATE DATABASE ${database}`);
    const url = withParts(cluster.url, { pathname: database });
    const asOwner = (statements) => runSql(url, statements);
    await prepareStore(url, 'server');
    const store = withParts(url, { username: 'server', password: 'secret' });
    const gate = await scene({ place: { ...scratchFolders(), store } });
    const pieces = {};
    for (const name of ['Quillfeather', 'Zygoma']) {
      await gate.append(await gate.about(`CASE-${name}`, `${name} rang.`), user(longText(name)));
      pieces[name] = await storedPieces(gate.ledger, name);
      expect(pieces[name]).not.toEqual([]);
    }
    const stays = await gate.about('CASE-Stays');
    await gate.workspace.projections.catchUp();
    await asOwner('ANALYZE');
    return Object.assign(gate, {
      url,
      stays,
      asOwner,
      remains: async ({ id }) => (await readErasure(gate.workspace, operator, id)).remains,
      async holding(text) {
        const [{ folder, statistics }] = await asOwner(`CHECKPOINT; SELECT
          current_setting('data_directory') || '/' || pg_relation_filepath('pg_class') AS folder,
          pg_relation_filenode('pg_statistic')::text AS statistics`);
        const sampled = await asOwner(
          `SELECT attname FROM pg_stats AS row WHERE row::text ILIKE '%${text}%'`,
        );
        // Samples that the planner has replaced stay in its own table's file, as the manual says.
        return [
          ...sampled,
          ...filesHolding(join(folder, '..'), text, pieces[text]).filter((name) => name !== statistics),
        ];
      },
      /** Erases a case, and stops once the copy of the bodies' table has begun. */
      async eraseInPart(subject) {
        const proposal = await gate.propose({ subjects: [subject] });
        await gate.sign(gate.owner, proposal);
        const apply = () => applyKnownErasures(gate.workspace, { routine: true, forMs: -1 });
        return signErasure(gate.workspace, gate.second, proposal.id, proposal, apply);
      },
    });
  }

  test('lose the bytes, or the tombstone says why not', async () => {
    const gate = await prepared();
    expect((await gate.erase({ subjects: ['CASE-Quillfeather'] })).remains).toMatch(REWRITTEN);
    expect(await gate.holding('Quillfeather')).toEqual([]);

    const reader = new pg.Client(gate.url);
    await reader.connect();
    await reader.query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
    const erasure = await gate.erase({ subjects: ['CASE-Zygoma'] });
    expect(erasure.remains).toContain('an older transaction or a replica may see them');
    expect(await gate.holding('Zygoma')).not.toEqual([]);
    await reader.end();
    await applyKnownErasures(gate.workspace, { routine: true });
    expect(await gate.remains(erasure)).toMatch(REWRITTEN);
    expect(await gate.holding('Zygoma')).toEqual([]);
    expect((await gate.verify()).findings).toEqual([]);
  });

  test('are written anew while appends go on, and lose no body and no protection', async () => {
    const gate = await prepared();
    await gate.append(gate.stays, ...Array.from({ length: 600 }, (_, n) => user(`${n} `.repeat(n * 5 + 1))));
    const protections = () =>
      gate.asOwner(`SELECT relowner, relacl, (SELECT array_agg(pg_get_triggerdef(oid)) FROM pg_trigger WHERE tgrelid = class.oid)
        FROM pg_class AS class WHERE relname LIKE 'log_bodies%' AND relkind = 'r'`);
    const before = await protections();
    let [isErasing, appended] = [true, 0];
    const writing = (async () => {
      for (; isErasing; appended++) await gate.append(gate.stays, user('Meanwhile.'));
    })();
    const erasure = await gate.erase({ subjects: ['CASE-Quillfeather'] }).finally(() => (isErasing = false));
    await writing;
    expect(await gate.remains(erasure)).toMatch(REWRITTEN);
    expect(appended).toBeGreaterThan(0);
    expect(await protections()).toEqual(before);
    expect(await gate.verify()).toMatchObject({
      findings: [],
      counts: { erased: erasure.events, missing: 0 },
    });
  });

  test('lose what is erased in the middle of a copy, which a later pass goes on with', async () => {
    const gate = await prepared();
    const first = await gate.eraseInPart('CASE-Quillfeather');
    expect(first.remains).toContain('until they have been written anew');
    await gate.append(gate.stays, user('Meanwhile.'));
    await gate.ledger.sql.all("SELECT log_copy_bodies('copy')");
    const copied = "SELECT FROM palimpsest.log_bodies_next WHERE position('Zygoma' IN body) > 0";
    expect(await gate.asOwner(copied)).not.toEqual([]);
    await gate.erase({ subjects: ['CASE-Zygoma'] });
    expect(await gate.remains(first)).toMatch(REWRITTEN);
    expect([...(await gate.holding('Quillfeather')), ...(await gate.holding('Zygoma'))]).toEqual([]);
    expect((await gate.verify()).findings).toEqual([]);
  });

  test('are not swapped under a snapshot that would find bodies missing', async () => {
    const gate = await prepared();
    const erasure = await gate.eraseInPart('CASE-Quillfeather');
    const count = 'SELECT count(*) FROM palimpsest.log_bodies';
    const reader = new pg.Client(gate.url);
    await reader.connect();
    onTestFinished(() => reader.end());
    // The snapshot is taken after the pass has looked for older ones, and before it has copied anything.
    const { sql } = gate.ledger;
    const transaction = sql.transaction.bind(sql);
    let snapshot;
    sql.transaction = async (lock, work) => {
      if (lock === 'bodies')
        await (snapshot ??= reader.query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1'));
      return transaction(lock, work);
    };
    await applyKnownErasures(gate.workspace, { routine: true });
    expect(await gate.remains(erasure)).toContain('an older transaction');
    expect((await reader.query(count)).rows).toEqual(await gate.asOwner(count));
  });

  test.each([
    ['a view of the bodies', 'CREATE VIEW public.sizes AS SELECT length(body) FROM palimpsest.log_bodies'],
    ['a publication', 'CREATE PUBLICATION bodies FOR TABLE palimpsest.log_bodies'],
    [
      'the functions of release 0.1.0',
      'DROP FUNCTION palimpsest.log_copy_bodies, palimpsest.log_mirror_bodies',
    ],
  ])('lose the bytes under a lock, in a store with %s', async (_, change) => {
    const gate = await prepared();
    await gate.asOwner(change);
    const table = () => gate.asOwner("SELECT 'palimpsest.log_bodies'::regclass::oid");
    const before = await table();
    expect((await gate.erase({ subjects: ['CASE-Quillfeather'] })).remains).toMatch(REWRITTEN);
    expect(await gate.holding('Quillfeather')).toEqual([]);
    expect(await table()).toEqual(before);
    await prepareStore(gate.url, 'server');
    expect(await gate.ledger.sql.all("SELECT log_copy_bodies('copy') AS next")).toEqual([{ next: 'done' }]);
  });
});
