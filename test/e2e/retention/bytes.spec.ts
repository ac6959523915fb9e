import { appendMessages, recordEvidence, startConversation } from '@palimpsest/gate';
import { createAccount, findAccount } from '@palimpsest/identity';
import { openWorkspace, verifyLedger } from '@palimpsest/operations';
import { applyKnownErasures } from '@palimpsest/retention';
import { operator } from '@palimpsest/runtime';
import Database from 'better-sqlite3';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { callerOf } from '../../../libs/identity/src/credentials/authenticate.js';
import { FROZEN } from '../../formats/frozen.js';
import { user } from '../../support/gate.js';
import { scratchFolders } from '../../support/scratch-ledger.js';
import { needsSqlite } from '../../support/skips.js';
import { slow } from '../../support/tiers.js';
import { eraseAs, filesHolding, longText, scene, storedPieces } from './scene.js';

const TURNS = ['turn0-', 'turn1-', 'turn2-', 'turn3-', 'turn4-'];
/** From a few rows to a page, to one that is deflated. */
const REPEATS = [1, 7, 30, 90, 200, 15, 2500];
/** Some messages stay longer than a page once they are deflated. */
const textOf = (id, n) => (n % 11 ? `${id} `.repeat(REPEATS[n % 7]) : longText(id));

async function opened(folders) {
  const workspace = await openWorkspace(folders);
  onTestFinished(() => workspace.close());
  const signers = [];
  for (const username of ['first-eraser', 'second-eraser']) {
    const grants = [{ role: 'application-owner' }];
    const { stream } = await createAccount(workspace, operator, { username, grants });
    const caller = callerOf(await findAccount(workspace, stream), new Date());
    signers.push({ caller, name: username, method: 'password', zone: 'UTC' });
  }
  return { workspace, erase: (input) => eraseAs(workspace, signers, input) };
}

/** Records interleaved conversations, each with its name in its id, case, model, messages and a document. */
async function fill(workspace, batch: number): Promise<string[]> {
  const names = Array.from({ length: 120 }, (_, n) => `${TURNS[(n * 7) % 5]}${(n * 7919) % 1000}-${batch}`);
  const forEach = async (record) => {
    await Promise.all(names.map(record));
    // Each catch-up makes rows of the projections grow, which splits their pages.
    await workspace.projections.catchUp();
  };
  await forEach((id) =>
    startConversation(workspace, operator, { id, subjects: [id], configuration: { model: id } }),
  );
  await forEach((id, n) => appendMessages(workspace, operator, id, { messages: [user(textOf(id, n))] }));
  await forEach((id) => recordEvidence(workspace, operator, id, { name: `${id}/`.repeat(12), text: id }));
  return names;
}

describe("a search of the data folder's bytes", needsSqlite, () => {
  test.each([
    ['a new ledger', () => ({ ...scratchFolders(), create: {} })],
    ['a ledger of release 0.1.0', () => FROZEN[0].copyLedger()],
  ])('finds no erased text in %s, as records come and go', slow, async (_, place) => {
    const folders = place();
    const { workspace, erase } = await opened(folders);
    const vacuums = vi.spyOn(workspace.ledger.sql, 'run');
    let names = await fill(workspace, 0);
    // This conversation is long enough for its state to be saved.
    const long = names.find((name) => name.startsWith(TURNS[0]));
    await appendMessages(workspace, operator, long, { messages: Array(300).fill(user(long)) });
    await appendMessages(workspace, operator, long, { messages: [user(long)] });
    expect(await workspace.ledger.sql.all('SELECT stream FROM folds')).not.toEqual([]);

    for (const [batch, turn] of TURNS.entries()) {
      if (batch % 2) names.push(...(await fill(workspace, batch)));
      expect(filesHolding(folders.data, turn)).not.toEqual([]);
      const pieces = await storedPieces(workspace.ledger, turn);
      expect(filesHolding(folders.data, 'no such text', pieces)).not.toEqual([]);
      await erase({ subjects: names.filter((name) => name.startsWith(turn)) });
      expect(filesHolding(folders.data, turn, pieces)).toEqual([]);
      names = names.filter((name) => !name.startsWith(turn));
    }
    expect(vacuums).not.toHaveBeenCalledWith('VACUUM');
    expect((await verifyLedger(folders)).findings).toEqual([]);
  });

  test('finds an attachment once, however often it was sent, and keeps it only for whoever else has it', async () => {
    const gate = await scene();
    const { data } = gate.ledger.folders;
    const image = (text) => ({
      type: 'image',
      source: { type: 'base64', media_type: 'image/png', data: text },
    });
    const [own, common] = ['Quillfeather', 'Zygoma'].map((name) => image(name.padEnd(40_000, 'A')));
    const [erased, kept] = [await gate.about('CASE-ZEBRA'), await gate.about('CASE-OTTER')];
    for (let turn = 0; turn < 3; turn++) {
      await gate.append(erased, user([own, common]));
      await gate.append(kept, user([common]));
    }
    const copiesOf = (text) => readFileSync(join(data, 'ledger.db'), 'latin1').split(text).length - 1;
    await gate.ledger.sql.emptyWriteAhead();
    expect([copiesOf('Quillfeather'), copiesOf('Zygoma')]).toEqual([1, 2]);
    await gate.erase({ subjects: ['CASE-ZEBRA'] });
    expect([filesHolding(data, 'Quillfeather'), copiesOf('Zygoma')]).toEqual([[], 1]);
    expect(await gate.verify()).toMatchObject({ findings: [], counts: { missing: 0 } });
  });

  test('finds none of what release 0.1.0 recorded and indexed, once that is erased', async () => {
    const folders = FROZEN[0].copyLedger();
    const { erase } = await opened(folders);
    expect(filesHolding(folders.data, 'sesn_frozen')).toEqual(['ledger.db']);
    await erase({ conversations: ['sesn_frozen'] });
    expect(filesHolding(folders.data, 'sesn_frozen')).toEqual([]);
    expect((await verifyLedger(folders)).findings).toEqual([]);
  });

  test('finds none after an erasure that release 0.1.0 left half done', slow, async () => {
    const folders = { ...scratchFolders(), create: {} };
    const { workspace, erase } = await opened(folders);
    const { ledger } = workspace;
    const names = await fill(workspace, 0);
    const casesOf = (...turns) => ({ subjects: names.filter((name) => turns.includes(name.slice(0, 6))) });
    const pieces = await storedPieces(ledger, 'turn');
    vi.spyOn(ledger.parts.store, 'eraseBodies').mockImplementationOnce(async (positions) => {
      await ledger.sql.run(`DELETE FROM log_bodies WHERE position IN (${positions})`);
      throw new Error('killed');
    });
    await expect(erase(casesOf(...TURNS.slice(0, 3)))).rejects.toThrow('killed');
    await applyKnownErasures(workspace, { routine: true });
    await erase(casesOf(...TURNS.slice(3)));
    for (const turn of TURNS) expect(filesHolding(folders.data, turn, pieces)).toEqual([]);
  });
});

describe('an erasure on SQLite', needsSqlite, () => {
  // An index leaves copies too seldom for a search of a small ledger to meet one.
  test('has no index of names to clear', async () => {
    const gate = await scene();
    await gate.workspace.projections.catchUp();
    const indexed = await gate.ledger.sql.all(
      "SELECT info.name FROM pragma_index_list('names') AS list, pragma_index_info(list.name) AS info ORDER BY 1",
    );
    expect(indexed).toEqual([{ name: 'bucket' }, { name: 'id' }]);
  });

  test('changes a few pages, however many the file has', async () => {
    const gate = await scene({ policy: null });
    const file = join(gate.ledger.folders.data, 'ledger.db');
    await gate.about('CASE-ZEBRA', 'Quillfeather');
    await gate.about('CASE-OTTER', 'This stays. '.repeat(500_000));
    await gate.workspace.projections.catchUp();
    await gate.ledger.sql.emptyWriteAhead();
    const before = readFileSync(file);
    await gate.erase({ subjects: ['CASE-ZEBRA'] });
    const after = readFileSync(file);
    const pageAt = (bytes, page) => bytes.subarray(page * 8192, (page + 1) * 8192);
    const pages = Array.from({ length: before.length / 8192 }, (_, page) => page);
    expect(pages.length).toBeGreaterThan(700);
    expect(pages.filter((page) => !pageAt(before, page).equals(pageAt(after, page))).length).toBeLessThan(60);
  });

  test("waits for another program's read before it ends, and appends do not", async () => {
    const gate = await scene();
    const { data } = gate.ledger.folders;
    await gate.about('CASE-ZEBRA', 'Quillfeather');
    const other = await gate.about('CASE-OTTER');
    const reader = new Database(join(data, 'ledger.db'));
    onTestFinished(() => void reader.close());
    reader.exec('BEGIN; SELECT count(*) FROM log_bodies');
    const proposal = await gate.propose({ subjects: ['CASE-ZEBRA'] });
    await gate.sign(gate.owner, proposal);
    const emptying = vi.spyOn(gate.ledger.sql, 'emptyWriteAhead');
    const erasing = gate.sign(gate.second, proposal);
    await vi.waitFor(() => expect(emptying).toHaveBeenCalled(), 20_000);
    await gate.append(other, user('Meanwhile.'));
    expect(statSync(join(data, 'ledger.db-wal')).size).toBeGreaterThan(0);
    reader.exec('COMMIT');
    await erasing;
    expect(filesHolding(data, 'Quillfeather')).toEqual([]);
  });
});
