// verify.html must agree on each packet here: see test/support/verify-in-both.ts.
import { Palimpsest } from '@palimpsest/client';
import { Sealer } from '@palimpsest/identity';
import { openLedger, rotateKey } from '@palimpsest/ledger';
import { restore, verifyLedger } from '@palimpsest/operations';
import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { draftWrites } from '../../../libs/ledger/src/append/draft.js';
import { GroupBuilder } from '../../../libs/ledger/src/append/group-builder.js';
import { Heads } from '../../../libs/ledger/src/checkpoints/heads.js';
import { MacKeys } from '../../../libs/ledger/src/keys/mac-keys.js';
import { appendOf, collect } from '../../support/appends.js';
import { codes, scene } from './scene.js';

const entryOf = (s) => s.server.workspace.ledger.parts.keys.folder;
const keyOf = async (s) => (await s.server.client(s.token).ok('/v1/key')).key;

/** As if it were killed just after its commit. */
async function rotateUntilCommit(s) {
  const begin = vi.spyOn(MacKeys.prototype, 'begin').mockImplementationOnce(() => {
    throw new Error('killed');
  });
  await expect(rotateKey(s.folders)).rejects.toThrow('killed');
  begin.mockRestore();
}

describe('rotating the key', () => {
  it('leaves old packets to the old key, and new ones and the ledger to either', async () => {
    const s = await scene();
    const [before, since] = [await s.packet(), await s.checkpoint()];
    const pem = readFileSync(join(entryOf(s), 'signing-key.pem'), 'utf8');
    await rotateKey(s.folders, { reason: 'Yearly' });
    await s.say();
    const [next, after] = [await keyOf(s), await s.packet({ since })];

    expect(readFileSync(join(entryOf(s), 'signing-key.pem'), 'utf8')).not.toBe(pem);
    expect(existsSync(join(entryOf(s), 'next-signing-key.pem'))).toBe(false);
    expect((await before({ key: s.key })).trusted).toBe(true);
    expect(codes((await before({ key: next })).findings)).toContain('untrusted-key');
    expect((await before({ key: `${next}\n${s.key}` })).trusted).toBe(true);
    for (const check of [after, s.verify])
      for (const key of [s.key, next])
        expect(await check({ key, since })).toMatchObject({
          findings: [],
          trusted: true,
          notices: [{ code: 'key-rotated' }],
        });
    const uploaded = await s.server
      .client(s.token)
      .ok('/v1/packets/verify', readFileSync(before.file), { 'content-type': 'application/zip' });
    expect(uploaded.trusted).toBe(true);
  });

  it('loses no append of a running server, and keeps its pinned clients working', async () => {
    const s = await scene();
    const client = new Palimpsest({ url: s.server.url, token: (await s.server.as('app')).token, key: s.key });
    let [busy, said] = [true, 0];
    const load = (async () => {
      for (; busy; said++) await s.say().then(s.checkpoint);
    })();
    for (let turn = 0; turn < 3; turn++) await rotateKey(s.folders);
    busy = false;
    await load;
    await client.verifyReceipt(await s.say());
    const events = await collect(s.server.workspace.ledger.read());
    expect(events.filter(({ envelope }) => envelope.type === 'message.appended')).toHaveLength(said + 2);
    expect(await s.verify({ key: s.key })).toMatchObject({ findings: [], notices: { length: 3 } });
  });

  it('is finished by whoever opens the ledger next, if it was cut short after its commit', async () => {
    const s = await scene();
    await s.server.stop();
    const read = (file) => readFileSync(join(entryOf(s), file), 'utf8');
    await rotateUntilCommit(s);
    const next = read('next-signing-key.pem');
    expect((await s.verify({ key: s.key })).findings).toEqual([]);
    expect(read('signing-key.pem')).not.toBe(next);

    const ledger = await openLedger(s.folders);
    const size = await ledger.size().finally(() => ledger.close());
    expect(read('signing-key.pem')).toBe(next);
    expect(existsSync(join(entryOf(s), 'next-signing-key.pem'))).toBe(false);
    expect(JSON.parse(read('mac-keys')).map(({ from }) => from)).toEqual([0, size]);
    expect(read('checkpoint').split('\n')[1]).toBe(String(size));

    await rotateUntilCommit(s);
    await rotateKey(s.folders);
    await s.server.start();
    await s.say();
    expect((await s.verify({ key: s.key })).findings).toEqual([]);
  });

  it('stops a machine that has only the old key', async () => {
    const s = await scene();
    await s.checkpoint();
    cpSync(s.folders.keys, s.path('stale'), { recursive: true });
    await rotateKey(s.folders);
    const stale = await openLedger({ ...s.folders, keys: s.path('stale') });
    await expect(stale.append(appendOf('app_1'))).rejects.toMatchObject({ code: 'key-rotated' });
    await expect(stale.signNote('purpose\n')).rejects.toMatchObject({ code: 'key-rotated' });
    expect((await verifyLedger({ ...s.folders, keys: s.path('stale') })).findings).toEqual([]);

    for (const file of ['signing-key.pem', 'mac-keys', 'handovers'])
      cpSync(join(entryOf(s), file), join(stale.parts.keys.folder, file));
    await stale.append(appendOf('app_1'));
    await stale.close();
  });

  it.for([
    ['whole', (s) => rotateKey(s.folders)],
    ['cut short', rotateUntilCommit],
  ])('%s, leaves a stolen keys folder unable to add an event, even with the database', async ([, rotate]) => {
    const s = await scene();
    await s.server.stop();
    cpSync(s.folders.keys, s.path('stolen'), { recursive: true });
    const [unaware, thief] = [
      await openLedger(s.folders),
      await openLedger({ ...s.folders, keys: s.path('stolen') }),
    ];
    await rotate(s);
    const { store, firstLeaf, keys } = thief.parts;
    const view = await new Heads(store.log, firstLeaf).view([]);
    const plan = new GroupBuilder(keys, view, new Date().toISOString());
    plan.add({ writes: draftWrites(appendOf('app_1')), reads: [] });
    await store.append(plan.group(firstLeaf));

    const later = await openLedger(s.folders);
    await expect(later.streamHead('app_1')).rejects.toMatchObject({ code: 'head-altered' });
    for (const ledger of [unaware, later])
      for (const act of [() => ledger.append(appendOf('app_2')), () => ledger.checkpoint()])
        await expect(act()).rejects.toMatchObject({ code: 'head-altered' });
    const { size: signed } = await store.log.newestCheckpoint();
    expect((await s.verify()).findings).toMatchObject([{ code: 'event-added', position: signed }]);
    await Promise.all([unaware, thief, later].map((ledger) => ledger.close()));
    s.server.stop = async () => {};
  });

  it('voids what the old keys could seal or authenticate, and keeps names and stored secrets', async () => {
    const s = await scene();
    const { workspace } = s.server;
    const [proofs, secrets] = [new Sealer('proof', 60), new Sealer('secret')];
    const [proof, secret] = [proofs.seal(workspace, 'a'), secrets.seal(workspace, 'b')];
    const [mac, name] = [workspace.ledger.mac('p', 'x'), workspace.ledger.fingerprint('p', 'x')];
    await rotateKey(s.folders);
    await s.say();
    expect([proofs.open(workspace, proof), secrets.open(workspace, secret)]).toEqual([undefined, 'b']);
    expect(workspace.ledger.mac('p', 'x')).not.toBe(mac);
    expect(workspace.ledger.fingerprint('p', 'x')).toBe(name);
  });

  it('restores a backup from before it, and one from after it with keys from before', async () => {
    const s = await scene();
    const before = await s.backUp();
    cpSync(s.folders.keys, s.path('old-keys'), { recursive: true });
    await rotateKey(s.folders);
    const after = await s.backUp();
    expect(await s.disaster(() => restore(before, s.folders))).toMatchObject({ lost: 1, trusted: true });
    await s.say();
    expect((await s.verify({ key: s.key })).findings).toEqual([]);

    const place = { data: s.path('elsewhere'), keys: s.path('old-keys') };
    await expect(restore(after, place)).rejects.toMatchObject({ code: 'no-signing-key' });
    const { key } = await restore(after, place, { oldKeyLost: true });
    expect(codes((await verifyLedger(place, { key })).notices)).toContain('key-replaced');
    expect(codes((await verifyLedger(place, { key: s.key })).findings)).toEqual(['trust-broken']);
  });

  it('shows a new key without the old one as a break', async () => {
    const s = await scene();
    await s.checkpoint();
    rmSync(join(entryOf(s), 'signing-key.pem'));
    await expect(rotateKey(s.folders)).rejects.toMatchObject({ code: 'no-signing-key' });
    await rotateKey(s.folders, { oldKeyLost: true });
    const [next, packet] = [await keyOf(s), await s.packet()];
    for (const check of [packet, s.verify]) {
      expect(codes((await check({ key: s.key })).findings)).toEqual(['trust-broken']);
      expect(await check({ key: next })).toMatchObject({
        trusted: true,
        notices: [{ code: 'key-replaced' }],
      });
    }
  });

  it('changes nothing when the MAC keys are lost too', async () => {
    const s = await scene();
    await s.checkpoint();
    cpSync(s.folders.keys, s.path('lost'), { recursive: true });
    const place = { ...s.folders, keys: s.path('lost') };
    for (const file of ['signing-key.pem', 'mac-keys'])
      rmSync(join(entryOf(s).replace(s.folders.keys, place.keys), file));
    await expect(rotateKey(place, { oldKeyLost: true })).rejects.toMatchObject({ code: 'no-mac-key' });
    expect((await verifyLedger(place, { key: s.key })).findings).toEqual([]);
  });

  it('refuses a handover that is played again', async () => {
    const s = await scene();
    await rotateKey(s.folders);
    const { ledger } = s.server.workspace;
    const { type, meta } = (await collect(ledger.readStream('ledger'))).at(-1).envelope;
    const writes = [
      { stream: 'ledger', scope: 'default', expected: 'any', events: [{ type, meta, body: '{}' }] },
    ];
    await ledger.append({ actor: 'operator', rules: 1, writes });
    expect(codes((await s.verify()).findings)).toEqual(['handover-invalid']);
    await expect(s.server.stop()).rejects.toMatchObject({ code: 'handover-invalid' });
    s.server.stop = async () => {};
  });
});
