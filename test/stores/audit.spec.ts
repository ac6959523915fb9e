import { auditLog, checkReceipts, restoreReceipts, SeenKeys } from '@palimpsest/ledger';
import { cpSync } from 'node:fs';
import { expect, it } from 'vitest';
import { appendOf, collect, keyed } from '../support/appends.js';
import { scratchFolders, scratchLedger } from '../support/scratch-ledger.js';
import { rewrite, withBody } from './editor.js';
import { describeStores } from './stores.js';

const run =
  (...statements) =>
  async (ledger) => {
    for (const statement of statements) await ledger.sql.run(statement);
  };
const setBytes = (table, column, where, bytes) => (ledger) =>
  ledger.sql.run(`UPDATE ${table} SET ${column} = ? WHERE ${where}`, [Buffer.from(bytes)]);
const editEnvelope = (position, from, to) => async (ledger) => {
  const [{ envelope }] = await collect(ledger.readBytes({ from: position, to: position + 1 }));
  await setBytes(
    'log_events',
    'envelope',
    `position = ${position}`,
    envelope.toString().replace(from, to),
  )(ledger);
};
const move = (from, to) => `UPDATE log_events SET position = ${to} WHERE position = ${from}`;
async function swapRows(ledger) {
  // Beside KurrentDB a row has no envelope of its own to take along.
  for (const position of [7, 8]) await editEnvelope(position, '', '')(ledger);
  await run(move(7, 99), move(8, 7), move(99, 8))(ledger);
}
const recomputed = (change) => Object.assign((ledger) => rewrite(ledger, change), { rewritesAll: true });
const editedAt = (at, fields) =>
  recomputed((all) => all.with(at, { ...all[at], envelope: { ...all[at].envelope, ...fields } }));

// The ledger has 41 events: even positions in stream s0 and odd ones in s1, with checkpoints of 1, 21 and 41.
const edits = [
  ['a changed body', setBytes('log_bodies', 'body', 'position = 7', '{"n":8}'), 'body-altered', 7],
  ['a deleted body', run('DELETE FROM log_bodies WHERE position = 7'), 'body-missing', 7],
  ['a changed envelope', editEnvelope(7, 'operator', 'intruder'), 'envelope-altered', 7],
  ['an envelope that is not JSON', editEnvelope(7, '{', ''), 'envelope-altered', 7],
  ['changed marks', editEnvelope(0, '"development":false', '"development":true'), 'envelope-altered', 0],
  ['a deleted event', run('DELETE FROM log_events WHERE position = 7'), 'event-dropped', 7],
  [
    'a deleted event just after a checkpoint',
    run('DELETE FROM log_events WHERE position = 21'),
    'event-dropped',
    21,
  ],
  ['the last three deleted', run('DELETE FROM log_events WHERE position > 37'), 'rolled-back', 38],
  ['two rows swapped', swapRows, 'events-reordered', 7],
  [
    'a row past the head',
    run("INSERT INTO log_events SELECT 41, 'x', 0, leaf, envelope FROM log_events WHERE position = 7"),
    'event-added',
    41,
  ],
  [
    'a row far past the head',
    run("INSERT INTO log_events SELECT 90, 'x', 0, leaf, envelope FROM log_events WHERE position = 7"),
    'event-added',
    90,
  ],
  [
    'an event filed under another stream',
    run("UPDATE log_events SET stream = 'x' WHERE position = 40"),
    'index-altered',
    40,
  ],
  ['a changed leaf column', setBytes('log_events', 'leaf', 'position = 7', 'x'), 'index-altered', 7],
  ['a changed tree hash', setBytes('log_nodes', 'hash', 'number = 1', 'x'.repeat(32)), 'tree-altered', 16],
  ['a changed head', setBytes('log_head', 'frontier', 'id = 0', 'x'.repeat(96)), 'head-altered', undefined],
  ['a deleted head', run('DELETE FROM log_head'), 'head-altered', undefined],
  [
    'a changed checkpoint',
    run("UPDATE log_checkpoints SET note = 'x' WHERE size = 21"),
    'checkpoint-altered',
    undefined,
  ],
  ['a recomputed envelope', editedAt(27, { actor: 'intruder' }), 'envelope-altered', 27],
  ['a recomputed body', recomputed((all) => all.with(27, withBody(all[27], '{}'))), 'body-altered', 27],
  [
    'a recomputed insertion',
    recomputed((all) => all.toSpliced(27, 0, withBody(all[27], '{}'))),
    'event-added',
    27,
  ],
  ['a recomputed duplicate', recomputed((all) => all.toSpliced(27, 0, all[5])), 'event-added', 27],
  ['a recomputed removal', recomputed((all) => all.toSpliced(20, 3)), 'event-dropped', 20],
  ['a recomputed swap', recomputed((all) => all.with(7, all[30]).with(30, all[7])), 'events-reordered', 7],
  ['a recomputed rollback', recomputed((all) => all.slice(0, 38)), 'rolled-back', 38],
];

describeStores('an edited store on $name', ({ place, copy, unguard, dropTail }) => {
  async function edited(edit) {
    const options = await place();
    const ledger = await scratchLedger(options);
    for (const first of [1, 21]) {
      const positions = Array.from({ length: 20 }, (_, at) => first + at);
      await Promise.all(
        positions.map((n) => ledger.append(appendOf(`s${n % 2}`, [`{"n":${n}}`], keyed(`k${n}`)))),
      );
      await ledger.checkpoint();
    }
    const since = (await ledger.checkpoint()).note;
    await unguard(ledger);
    await edit(ledger);
    const isShortened = dropTail && edit.rewritesAll && (await ledger.size()) < 41;
    await ledger.close();
    if (isShortened) await dropTail(options);
    const key = ledger.verifierKey;
    const audit = async (open, trust) =>
      auditLog(await scratchLedger({ ...options, audit: true, ...open }), trust);
    return {
      options,
      since,
      reopen: () => scratchLedger(options),
      withKeys: (trust) => audit({}, trust),
      withPublicKey: (trust) => audit({ keys: scratchFolders().keys }, { key, ...trust }),
    };
  }

  it('passes when the editor changes nothing', async () => {
    const { withKeys, withPublicKey, since } = await edited(recomputed((all) => all));
    const seen = [];
    const onEvent = ({ position }) => seen.push(position);
    expect(await withKeys({ onEvent })).toMatchObject({ size: 41, findings: [], trusted: true });
    expect(seen).toEqual([...Array(41).keys()]);
    expect(await withPublicKey({ since })).toMatchObject({ findings: [], trusted: true });
  });

  it.each(edits)(
    'names %s, with the keys folder or the public key alone',
    async (_, edit, code, position) => {
      const { withKeys, withPublicKey } = await edited(edit);
      for (const { findings, trusted } of [await withKeys(), await withPublicKey()]) {
        expect(findings.map((finding) => [finding.code, finding.position])).toEqual([[code, position]]);
        expect(trusted).toBe(false);
      }
    },
  );

  it('finds a recomputed event after the last checkpoint', async () => {
    const { withKeys, withPublicKey, reopen } = await edited(
      recomputed((all) => [...all, withBody(all[7], '{}')]),
    );
    expect((await withKeys()).findings).toMatchObject([{ code: 'event-added', position: 41 }]);
    expect((await withPublicKey()).findings).toMatchObject([{ code: 'unsigned-events', position: 41 }]);
    const ledger = await reopen();
    for (const act of [
      () => ledger.append(appendOf('s1')),
      () => ledger.checkpoint(),
      () => collect(ledger.readStream('s1')),
    ]) {
      await expect(act()).rejects.toMatchObject({ code: 'head-altered' });
    }
  });

  it('still finds an edit when its checkpoint and seal were deleted', async () => {
    const { withKeys, withPublicKey, since } = await edited(async (ledger) => {
      await editedAt(27, { actor: 'intruder' })(ledger);
      await ledger.sql.run('DELETE FROM log_checkpoints WHERE size = 41');
    });
    expect((await withKeys()).findings).toMatchObject([{ code: 'history-rewritten', position: 21 }]);
    expect((await withPublicKey()).findings).toMatchObject([{ code: 'unsigned-events', position: 21 }]);
    expect((await withPublicKey({ since })).findings).toMatchObject([{ code: 'history-rewritten' }]);
  });

  it('catches, by an earlier checkpoint, a history signed again with the real key', async () => {
    const { options } = await edited(run());
    const rival = { ...(await copy(options)), keys: scratchFolders().keys };
    cpSync(options.keys, rival.keys, { recursive: true });
    const [real, rewritten] = [await scratchLedger(options), await scratchLedger(rival)];
    for (const ledger of [real, rewritten]) await ledger.append(appendOf('s1'));
    await rewritten.checkpoint();
    expect((await auditLog(rewritten)).findings).toEqual([]);
    expect((await auditLog(rewritten, { since: (await real.checkpoint()).note })).findings).toMatchObject([
      { code: 'history-rewritten' },
    ]);
  });

  it('does not trust a sound ledger under another key, nor another ledger’s checkpoint', async () => {
    const { withKeys } = await edited(run());
    const other = await scratchLedger(await place());
    expect(await withKeys({ key: other.verifierKey })).toMatchObject({
      trusted: false,
      findings: [{ code: 'key-mismatch' }],
    });
    expect((await withKeys({ since: (await other.checkpoint()).note })).findings).toMatchObject([
      { code: 'since-untrusted' },
    ]);
  });

  it.each([
    ['its first event', run('DELETE FROM log_events WHERE position = 0')],
    ['every event', run('DELETE FROM log_events')],
    ...['events', 'bodies', 'nodes', 'head', 'checkpoints'].map((name) => [
      `the table of ${name}`,
      run(`DROP TABLE log_${name}`),
    ]),
  ])('opens for an audit without %s', async (_, edit) => {
    const { withKeys, withPublicKey } = await edited(edit);
    for (const audit of [await withKeys(), await withPublicKey()]) expect(audit.findings).not.toEqual([]);
  });

  it.each([
    ['a body', setBytes('log_bodies', 'body', 'position = 7', '{"n":8}')],
    ['an envelope', editEnvelope(7, 'operator', 'intruder')],
    ['the last envelope', editEnvelope(39, 'operator', 'intruder')],
    ['a deleted event', run('DELETE FROM log_events WHERE position = 7')],
    ['a deleted first event', run('DELETE FROM log_events WHERE position = 1')],
    ['a deleted last event', run('DELETE FROM log_events WHERE position = 39')],
    ['a last event filed elsewhere', run("UPDATE log_events SET stream = 'x' WHERE position = 39")],
    ['every event deleted', run("DELETE FROM log_events WHERE stream = 's1'")],
    [
      'a last event deleted with the stream index',
      run('DELETE FROM log_events WHERE position = 39', 'DELETE FROM log_streams'),
    ],
    [
      'a recomputed chain',
      async (ledger) => {
        const [{ frontier }] = await ledger.sql.all('SELECT frontier FROM log_head');
        await editedAt(7, { actor: 'intruder' })(ledger);
        await ledger.sql.run('UPDATE log_head SET frontier = ?', [frontier]);
      },
    ],
  ])('refuses a decider a stream with a fault: %s', async (_, edit) => {
    const ledger = await (await edited(edit)).reopen();
    await expect(collect(ledger.readStream('s1'))).rejects.toMatchObject({
      kind: 'integrity',
    });
  });

  it.each([
    ['emptied', 'DELETE FROM log_streams'],
    [
      'given an older revision',
      `UPDATE log_streams SET node = replace(node, '"revision":19', '"revision":18')`,
    ],
    ['stripped of its buckets', 'DELETE FROM log_streams WHERE length(path) = 5'],
    ['given another size', "UPDATE log_streams SET node = '3' || node WHERE path = 'root'"],
  ])('finds the true heads, and mends the stream index, when that was %s', async (_, statement) => {
    const { reopen } = await edited(run(statement));
    for (const revision of [20, 21, 22]) {
      const ledger = await reopen();
      expect(await ledger.append(appendOf('s1'))).toMatchObject({ revision });
      await ledger.close();
    }
    const ledger = await reopen();
    // Only a sound index can now give this head: reading the log would meet the gap.
    await ledger.sql.run('DELETE FROM log_events WHERE position = 40');
    expect(await ledger.streamHead('s0')).toMatchObject({ position: 40, revision: 19 });
  });

  it('refuses a retry whose event is damaged, but not the appends queued beside it', async () => {
    const ledger = await (await edited(editEnvelope(39, 'operator', 'intruder'))).reopen();
    const retry = ledger.append(appendOf('s1', ['{"n":39}'], keyed('k39')));
    const [bad, good] = await Promise.allSettled([retry, ledger.append(appendOf('new'))]);
    expect([bad.reason.code, good.value.position]).toEqual(['event-altered', 41]);
  });

  it('gives no receipt that was pointed at another event', async () => {
    const ledger = await (
      await edited(run('UPDATE log_receipts SET position = 8 WHERE position = 7'))
    ).reopen();
    await expect(ledger.recall(keyed('k7').idempotency)).rejects.toMatchObject({ code: 'receipt-altered' });
    expect((await checkReceipts(ledger)).findings).toMatchObject([{ code: 'receipt-altered', position: 7 }]);
  });

  it.each([
    ['sound', 'SELECT 1', true],
    ['short of a row', 'DELETE FROM log_receipts WHERE position = 7', false],
    ['crossed', 'UPDATE log_receipts SET position = 15 - position WHERE position IN (7, 8)', false],
  ])('tells in one pass whether the table of receipts is %s', async (_, statement, isSound) => {
    const ledger = await (await edited(run(statement))).reopen();
    const seen = new SeenKeys();
    await auditLog(ledger, { onEvent: (envelope) => seen.see(envelope) });
    expect(await seen.areAllIn(ledger.parts.store.log)).toBe(isSound);
  });

  it('finds a deleted receipt and puts it back, or shows the request that it let through twice', async () => {
    const ledger = await (await edited(run('DELETE FROM log_receipts WHERE position IN (7, 9)'))).reopen();
    const retry = (n) => ledger.append(appendOf('s1', [`{"n":${n}}`], keyed(`k${n}`)));
    expect((await checkReceipts(ledger)).findings).toMatchObject(
      [7, 9].map((position) => ({ code: 'receipt-missing', position })),
    );
    await retry(9);
    await restoreReceipts(ledger);
    expect(await retry(7)).toMatchObject({ position: 7, replayed: true });
    expect(await checkReceipts(ledger)).toMatchObject({
      findings: [],
      notices: [{ code: 'request-repeated', position: 41 }],
    });
  });
});
