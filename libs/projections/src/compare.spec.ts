import { describe, expect, test, vi } from 'vitest';
import { collect } from '../../../test/support/appends.js';
import { appendTo, converse, said } from '../../../test/support/conversations.js';
import { scratchLedger } from '../../../test/support/scratch-ledger.js';
import { needsSqlite } from '../../../test/support/skips.js';
import { compareProjections } from './compare.js';
import { Projections } from './projections.js';

const deviation = { type: 'deviation.recorded', meta: {}, body: '{}' };

/** A timeline of more than a page of rows. */
async function projected() {
  const ledger = await scratchLedger();
  const stream = await converse(ledger, 'one', { events: Array(1100).fill(deviation) });
  const projections = new Projections(ledger);
  await projections.catchUp();
  return { ledger, stream, projections };
}

test.each([
  ['changed', 'UPDATE timeline SET turns = 7 WHERE id = ?', '/999'],
  ['missing', 'DELETE FROM timeline WHERE id = ?', '/999'],
  ['added', "INSERT INTO timeline VALUES (?, 's', 1, 0)", '/9999'],
])('names a final row that is %s', async (difference, statement, suffix) => {
  const { ledger, stream } = await projected();
  const id = stream + suffix;
  await ledger.sql.run(statement, [id]);
  expect(await compareProjections(ledger)).toEqual([{ table: 'timeline', id, difference }]);
});

test.each([
  ['bytes for its id', 'UPDATE conversations SET id = CAST(id AS BLOB)', 'added'],
  ['bytes that read as its text', 'UPDATE conversations SET scope = jsonb(json_quote(scope))', 'changed'],
  ['a twin', 'INSERT INTO conversations SELECT * FROM conversations', 'added'],
  ['another column', 'ALTER TABLE conversations ADD note TEXT', 'changed'],
])('names a row with %s', needsSqlite, async (_, statement, difference) => {
  const { ledger } = await projected();
  // The copy has no key.
  await ledger.sql.run('CREATE TABLE copy AS SELECT * FROM conversations');
  await ledger.sql.run('DROP TABLE conversations');
  await ledger.sql.run('ALTER TABLE copy RENAME TO conversations');
  await ledger.sql.run(statement);
  expect(await compareProjections(ledger)).toMatchObject([{ table: 'conversations', difference }]);
});

describe("once a stream's own rows have been let go", () => {
  const passesOf = (reads) => reads.mock.calls.filter(([{ from }]) => from === 0).length;

  test.each([
    ['conversations', 'UPDATE conversations SET messages = 7', 'changed'],
    ['conversations', 'DELETE FROM conversations', 'missing'],
    ['timeline', "UPDATE timeline SET turns = 7 WHERE id NOT LIKE '%/%'", 'changed'],
    ['overview_notes', "INSERT INTO overview_notes VALUES ('more', 's', NULL, '')", 'added'],
  ])('names a row of %s after %s', async (table, statement, difference) => {
    const { ledger } = await projected();
    await ledger.sql.run(statement);
    expect(await compareProjections(ledger, 0)).toMatchObject([{ table, difference }]);
  });

  test('finds nothing if the stream goes on meanwhile, at the cost of a second pass', async () => {
    const { ledger, stream, projections } = await projected();
    const ends = await collect(ledger.streamEnds());
    vi.spyOn(ledger, 'streamEnds').mockImplementation(async function* () {
      yield ends;
      await appendTo(ledger, stream, [said('more')]);
    });
    await projections.catchUp();
    const reads = vi.spyOn(ledger, 'read');
    expect(await compareProjections(ledger, 0)).toEqual([]);
    expect(passesOf(reads)).toBe(2);
  });

  test('reads the log once for sound tables', async () => {
    const { ledger } = await projected();
    const reads = vi.spyOn(ledger, 'read');
    expect(await compareProjections(ledger, 0)).toEqual([]);
    expect(passesOf(reads)).toBe(1);
  });
});

test.each(['catchUp', 'rebuild'])(
  'finds nothing when %s moves the tables between its pages',
  async (move) => {
    const { ledger, stream, projections } = await projected();
    const all = ledger.sql.all.bind(ledger.sql);
    let pages = 0;
    vi.spyOn(ledger.sql, 'all').mockImplementation(async (statement, values) => {
      if (/from "(timeline|conversations)" .*order by ("id"|rowid)/i.test(statement) && pages++ % 2 === 0) {
        await appendTo(ledger, stream, [said('more'), deviation]);
        await converse(ledger, `other-${pages}`, { events: [said('new')] });
        await projections[move]();
      }
      return all(statement, values);
    });
    expect(await compareProjections(ledger)).toEqual([]);
    expect(pages).toBeGreaterThan(4);
  },
);
