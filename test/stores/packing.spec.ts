import { auditLog, migrateLedger, writeBackup } from '@palimpsest/ledger';
import { randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { appendOf, collect } from '../support/appends.js';
import { scratchFolders, scratchLedger } from '../support/scratch-ledger.js';
import { rewrite } from './editor.js';
import { describeStores } from './stores.js';

const [CHAT, OTHER] = ['conv_a', 'conv_b'];
const SIZE = 40_000;
const attachment = (size = SIZE) => randomBytes(size * 0.75).toString('base64');
const [PDF, PHOTO, ICON] = [attachment(), attachment(), attachment(2400)];
const PROSE = 'Die Dosis beträgt 5 mg. '.repeat(200);
const carrying = (...all) =>
  JSON.stringify({ before: 'é', sources: all.map((data) => ({ data })), after: 1 });
const QUOTED = 'She said "no" \\'.repeat(300);

const bodiesOf = async (pages) => (await collect(pages)).map(({ body }) => body && String(body));
const storedBytes = async ({ sql }) =>
  (await sql.all('SELECT sum(octet_length(body)) AS bytes FROM log_bodies WHERE position > 0'))[0].bytes;
const copiesIn = async (ledger) => Math.round((await storedBytes(ledger)) / SIZE);
const formatsOf = async ({ sql }) =>
  (await sql.all('SELECT version FROM log_format ORDER BY 1')).map(({ version }) => version);

describeStores('packed rows on $name', ({ place, unguard }) => {
  async function ledgerWith(...bodies) {
    const options = await place();
    const ledger = await scratchLedger(options);
    for (const body of bodies) await ledger.append(appendOf(CHAT, [body]));
    return { ledger, options };
  }

  it('gives every reader the bytes and the sizes that were appended', async () => {
    const bodies = [
      '{}',
      JSON.stringify(PROSE),
      JSON.stringify(PROSE.repeat(20)),
      JSON.stringify(PROSE.repeat(60)),
      carrying(ICON),
      carrying(ICON, ICON),
      carrying(PDF, QUOTED, 'short'),
      `{"text":"${PROSE}","data" : "${PDF}", "more":{"data":[1]},"data":${JSON.stringify(QUOTED)}}`,
      `{"data":"${PHOTO}`,
      '',
    ];
    const { ledger } = await ledgerWith(...bodies);
    const checked = [];
    for await (const { events } of ledger.readChecked({ from: 1 })) checked.push(events);
    const readers = [
      ledger.read({ from: 1 }),
      ledger.readBytes({ from: 1 }),
      ledger.readStream(CHAT),
      checked,
    ];
    for (const pages of readers) expect(await bodiesOf(pages)).toEqual(bodies);
    const positions = [...bodies.keys(), 99].map((at) => at + 1);
    expect(await collect(ledger.readBodies(positions))).toEqual([...bodies, null]);
    const sizes = bodies.map((body) => Buffer.byteLength(body));
    const due = { total: sizes.reduce((sum, size) => sum + size), largest: Math.max(...sizes) };
    expect(await ledger.bodySizes({ from: 1, to: 99 })).toEqual(due);
    expect(await ledger.bodySizes({ stream: CHAT, from: 0, to: 99 })).toEqual(due);
    expect((await auditLog(ledger)).findings).toEqual([]);
  });

  it("gives the position of each stream's last event", async () => {
    const { ledger } = await ledgerWith('1', '2');
    const writes = Array.from({ length: 1100 }, (_, n) => appendOf(`s${n}`, ['1', '2']).writes[0]);
    await ledger.append({ ...appendOf(CHAT), writes });
    const ends = (await collect(ledger.streamEnds())).sort((a, b) => a - b);
    expect(ends).toEqual(Array.from({ length: 1102 }, (_, n) => 2 * n));
  });

  it('bounds a page by what its bodies unpack to', async () => {
    const { ledger } = await ledgerWith();
    await ledger.append(appendOf(CHAT, Array(40).fill(`"${'a'.repeat(250_000)}"`)));
    expect(await storedBytes(ledger)).toBeLessThan(100_000);
    for await (const page of ledger.read()) expect(page.length).toBeLessThan(20);
  });

  it('stores an attachment once in a conversation: in one body, in one commit, and from another process', async () => {
    const { ledger, options } = await ledgerWith();
    await ledger.append(appendOf(CHAT, [carrying(PDF, PDF), carrying(PHOTO, PDF)]));
    await ledger.append(appendOf(CHAT, [carrying(PHOTO)]));
    await (await scratchLedger(options)).append(appendOf(CHAT, [carrying(PDF), carrying(PHOTO)]));
    expect(await copiesIn(ledger)).toBe(2);
    expect((await auditLog(ledger)).findings).toEqual([]);
  });

  it('shares nothing between conversations, nor in any other stream', async () => {
    const { ledger } = await ledgerWith();
    await Promise.all(
      [CHAT, OTHER, 'app', 'app'].map((name) => ledger.append(appendOf(name, [carrying(PDF)]))),
    );
    expect(await copiesIn(ledger)).toBe(4);
  });

  it('keeps an attachment for the events that outlast the first, until the last of them is erased', async () => {
    const bodies = [carrying(PDF), carrying(PHOTO, PDF), carrying(PDF, PDF), carrying(PHOTO)];
    const { ledger } = await ledgerWith(...bodies);
    const erase = (...positions) => ledger.parts.store.eraseBodies(positions);
    const cleared = await erase(1);
    // Rows have moved, so SQLite's file must be written anew.
    expect(cleared).toBe(ledger.parts.store.file ? 0 : 1);
    expect(await bodiesOf(ledger.readStream(CHAT))).toEqual([null, ...bodies.slice(1)]);
    await ledger.append(appendOf(CHAT, [carrying(PDF)]));
    await erase(2, 3);
    expect(await bodiesOf(ledger.readStream(CHAT))).toEqual([
      null,
      null,
      null,
      carrying(PHOTO),
      carrying(PDF),
    ]);
    expect(await erase(4, 5)).toBe(2);
    expect(await storedBytes(ledger)).toBeFalsy();
  });

  it("changes a stretch's digest with any row that it is read from, and with no other", async () => {
    const bodies = [carrying(PDF), '{}', JSON.stringify(PROSE), carrying(PHOTO), carrying(PDF), '{}'];
    const { ledger } = await ledgerWith(...bodies);
    await unguard(ledger);
    const digest = () => ledger.digestStream(CHAT, { from: 1, to: 4 });
    const changes = [];
    for (const position of [6, 1, 2, 3, 4]) {
      const before = await digest();
      await ledger.sql.run('DELETE FROM log_bodies WHERE position = ?', [position]);
      changes.push((await digest()) !== before);
    }
    // The first row lies outside the stretch, but holds an attachment of its last.
    expect(changes).toEqual([false, true, true, true, true]);
  });

  it('erases a whole conversation without moving a row, and stores its attachment again if that is sent again', async () => {
    const { ledger } = await ledgerWith(carrying(PDF), '{}', carrying(PDF));
    expect(await ledger.parts.store.eraseBodies([1, 2, 3])).toBe(3);
    await ledger.append(appendOf(CHAT, [carrying(PDF)]));
    expect(await bodiesOf(ledger.readStream(CHAT))).toEqual([null, null, null, carrying(PDF)]);
  });

  it('keeps an attachment that is erased between the packing and the commit of its repeat', async () => {
    const { ledger, options } = await ledgerWith(carrying(PDF));
    const eraser = (await scratchLedger(options)).parts.store;
    const { bodies } = (ledger.parts.store.beside ?? ledger.parts.store).log;
    const pack = bodies.pack.bind(bodies);
    let erasing;
    vi.spyOn(bodies, 'pack').mockImplementationOnce(async (events) => {
      const packed = await pack(events);
      erasing = eraser.eraseBodies([1]);
      // On SQLite the append holds the lock, so the erasure has to wait for it.
      if (!eraser.file) await erasing;
      return packed;
    });
    await ledger.append(appendOf(CHAT, [carrying(PDF)]));
    await erasing;
    expect(await bodiesOf(ledger.readStream(CHAT))).toEqual([null, carrying(PDF)]);
  });

  it.each([
    ['deflated bytes', 'body', 1, (bytes) => bytes.subarray(9), [1]],
    ['layout', 'salt', 1, (bytes) => Buffer.concat([bytes.subarray(0, 32), Buffer.from('[7,1]')]), [1]],
    ['layout that is not JSON', 'salt', 1, (bytes) => bytes.subarray(0, -1), [1]],
    ['shared attachment', 'body', 2, (bytes) => bytes.fill('x', 0, 9), [2, 3]],
  ])(
    'names each event whose %s changed, and builds no new one on it',
    async (_, column, position, edit, found) => {
      const { ledger } = await ledgerWith(JSON.stringify(PROSE), carrying(PDF), carrying(PDF));
      await unguard(ledger);
      const [row] = await ledger.sql.all(`SELECT ${column} FROM log_bodies WHERE position = ${position}`);
      await ledger.sql.run(`UPDATE log_bodies SET ${column} = ? WHERE position = ${position}`, [
        edit(row[column]),
      ]);
      await ledger.append(appendOf(CHAT, [carrying(PDF)]));
      const { findings } = await auditLog(ledger);
      expect(findings).toMatchObject(found.map((at) => ({ code: 'body-altered', position: at })));
    },
  );

  it('finds a body missing if the row that held its attachment was deleted', async () => {
    const { ledger } = await ledgerWith(carrying(PDF), carrying(PDF));
    await ledger.sql.run('DELETE FROM log_bodies WHERE position = 1');
    const { findings } = await auditLog(ledger);
    expect(findings).toMatchObject([1, 2].map((position) => ({ code: 'body-missing', position })));
  });

  /** The editor writes rows as format 1 did. */
  async function ofFormat1(...bodies) {
    const { ledger, options } = await ledgerWith(...bodies);
    await unguard(ledger);
    await rewrite(ledger, (all) => all);
    await ledger.sql.run('UPDATE log_format SET version = 1');
    await ledger.close();
    return { ledger: await scratchLedger(options), options };
  }

  it('reads a store of format 1 as it is, and names format 2 with the first event that it adds', async () => {
    const bodies = [JSON.stringify(PROSE), carrying(PDF)];
    const { ledger } = await ofFormat1(...bodies);
    const { note } = await ledger.checkpoint();
    await expect(ledger.append(appendOf(CHAT, bodies, { expected: 0 }))).rejects.toThrow('revision');
    expect([(await auditLog(ledger)).findings, await formatsOf(ledger)]).toEqual([[], [1]]);
    await ledger.append(appendOf(CHAT, bodies));
    expect(await formatsOf(ledger)).toEqual([1, 2]);
    expect(await bodiesOf(ledger.read({ from: 1 }))).toEqual([...bodies, ...bodies]);
    expect((await auditLog(ledger, { since: note })).findings).toEqual([]);
  });

  it('packs the rows of format 1 in a backup and in a move, with the same root', async () => {
    const { ledger, options } = await ofFormat1(carrying(PDF), JSON.stringify(PROSE), carrying(PDF));
    const { root } = await ledger.checkpoint();
    const backup = { data: scratchFolders().data, keys: options.keys };
    mkdirSync(backup.data, { recursive: true });
    await writeBackup(ledger, join(backup.data, 'ledger.db'));
    const moved = { ...(await place()), keys: options.keys };
    await migrateLedger(options, moved);
    for (const each of [backup, moved]) {
      const copy = await scratchLedger({ ...each, audit: true });
      expect(await auditLog(copy)).toMatchObject({ root, findings: [] });
      expect([await copiesIn(copy), await formatsOf(copy)]).toEqual([1, [2]]);
    }
  });
});
