// verify.html must agree on each packet here: see test/support/verify-in-both.ts.
import { openLedger } from '@palimpsest/ledger';
import { adopt, backUp, restore, verifyLedger } from '@palimpsest/operations';
import Database from 'better-sqlite3';
import {
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { appendOf, collect, keyed } from '../../support/appends.js';
import { PASSWORD } from '../../support/server.js';
import { codes, scene } from './scene.js';

async function appendTo(location) {
  const ledger = await openLedger(location);
  return ledger.append(appendOf('app_1')).finally(() => ledger.close());
}

describe('a backup', () => {
  it('brings back events, credentials and idempotency keys under the same origin, and holds no key', async () => {
    const s = await scene();
    const { username } = await s.server.person('reviewer');
    const first = await s.server.workspace.ledger.append(appendOf('app_1', ['{}'], keyed('once')));
    const [backup, checkpoint] = [await s.backUp(), await s.checkpoint()];
    expect(statSync(backup).mode & 0o777).toBe(0o600);
    const entry = s.server.workspace.ledger.parts.keys.folder;
    for (const secret of [
      readFileSync(join(entry, 'secret'), 'utf8').trim(),
      readFileSync(join(entry, 'signing-key.pem'), 'utf8').split('\n')[1],
    ])
      for (const form of [secret, Buffer.from(secret, 'base64')])
        expect(readFileSync(backup).includes(form)).toBe(false);

    expect(await s.disaster(() => restore(backup, s.folders))).toMatchObject({
      lost: 0,
      newOrigin: false,
      trusted: true,
      key: s.key,
    });
    expect(await s.checkpoint()).toBe(checkpoint);
    expect(await s.server.workspace.ledger.append(appendOf('app_1', ['{}'], keyed('once')))).toEqual({
      ...first,
      replayed: true,
    });
    expect((await s.server.client().post('/v1/sessions', { username, password: PASSWORD })).status).toBe(201);
    expect(await s.verify({ key: s.key, since: checkpoint })).toMatchObject({ findings: [], notices: [] });
  });

  it('holds whole appends, and all that were acknowledged before it began, under load', async () => {
    const s = await scene();
    const { ledger } = s.server.workspace;
    let [busy, acknowledged] = [true, 0];
    const writers = [1, 2, 3, 4].map(async (writer) => {
      for (let n = 0; busy; n++)
        acknowledged = (
          await ledger.append(appendOf(`app_${writer}`, ['{}', '{}', '{}'], keyed(`${writer}/${n}`)))
        ).position;
    });
    await expect.poll(() => acknowledged, { timeout: 20_000 }).toBeGreaterThan(600);
    const [before, backup] = [acknowledged, await s.backUp()];
    busy = false;
    await Promise.all(writers);
    await ledger.checkpoint();

    const copy = { ...s.folders, data: s.path('copy') };
    const { events, lost } = await restore(backup, copy);
    expect(events).toBeGreaterThan(before);
    expect(lost).toBeGreaterThanOrEqual(0);
    const restored = await openLedger(copy);
    const written = (await collect(restored.read())).filter(({ envelope }) =>
      /^app_\d$/.test(envelope.stream),
    );
    expect(await restored.sql.all('SELECT count(*) * 3 AS events FROM log_receipts')).toEqual([
      { events: written.length },
    ]);
    await restored.close();
    expect((await verifyLedger(copy, { key: s.key })).findings).toEqual([]);
    await s.say();
    expect((await s.verify()).findings).toEqual([]);
  });

  it('is not made of a damaged ledger, nor over another file', async () => {
    const s = await scene();
    const backup = await s.backUp();
    await expect(backUp(s.server.workspace, backup)).rejects.toMatchObject({ code: 'file-exists' });
    const { store, keys } = s.server.workspace.ledger.parts;
    for (const own of [store.file, `${store.file}-wal`, join(keys.folder, 'secret')])
      await expect(backUp(s.server.workspace, own, { overwrite: true })).rejects.toMatchObject({
        code: 'ledger-file',
      });
    await s.server.workspace.ledger.sql.run('DELETE FROM log_bodies WHERE position = 1');
    await expect(s.backUp()).rejects.toMatchObject({ code: 'body-missing' });
    expect(readdirSync(s.path('')).filter((name) => /backup|partial/.test(name))).toHaveLength(1);
  });
});

describe('a restore', () => {
  it('that loses events starts an origin that cites the old one, and the loss stays visible', async () => {
    const s = await scene();
    const [backup, early] = [await s.backUp(), await s.checkpoint()];
    await s.say();
    await s.say();
    const [last, old] = [await s.checkpoint(), s.server.workspace.ledger.origin];
    const restored = await s.disaster(() => restore(backup, s.folders, { reason: 'The disk failed' }));
    expect(restored).toMatchObject({ lost: 2, newOrigin: true });
    expect(restored.origin).not.toBe(old);
    const [{ envelope }] = await collect(s.server.workspace.ledger.read({ from: restored.events }));
    expect(envelope).toMatchObject({ type: 'ledger.restored', meta: { checkpoint: last } });

    for (let turn = 0; turn < 3; turn++) await s.say();
    const packet = await s.packet({ since: early, redact: true });
    for (const check of [s.verify, packet]) {
      for (const key of [s.key, restored.key])
        expect(await check({ key, since: early })).toMatchObject({
          findings: [],
          trusted: true,
          notices: [{ code: 'events-lost' }],
        });
      expect(codes((await check({ key: s.key, since: last })).findings)).toEqual(['events-lost']);
    }

    const later = await s.backUp();
    expect(await s.disaster(() => restore(later, s.folders))).toMatchObject({
      origin: restored.origin,
      newOrigin: false,
    });
  });

  it('starts a new origin if the keys too came from a backup, and counts the loss from --since', async () => {
    const s = await scene();
    const backup = await s.backUp();
    cpSync(s.folders.keys, s.path('keys-backup'), { recursive: true });
    await s.say();
    const since = await s.checkpoint();
    const recover = (request) => () => {
      rmSync(s.folders.keys, { recursive: true });
      cpSync(s.path('keys-backup'), s.folders.keys, { recursive: true });
      return restore(backup, s.folders, request);
    };
    expect(await s.disaster(recover())).toMatchObject({ newOrigin: true, lost: 0 });
    expect(await s.disaster(recover({ since }))).toMatchObject({ newOrigin: true, lost: 1 });
  });

  it('stops the old origin, should its store come back', async () => {
    const s = await scene();
    const backup = await s.backUp();
    await s.say();
    await s.server.stop();
    renameSync(s.folders.data, s.path('old'));
    await restore(backup, s.folders);
    const old = { ...s.folders, data: s.path('old') };
    await expect(appendTo(old)).rejects.toMatchObject({ code: 'rolled-back' });
    expect(codes((await verifyLedger(old)).findings)).toEqual(['rolled-back']);
  });

  it.each([
    ['body-altered', 'UPDATE log_bodies SET body = CAST(\'{"a":1}\' AS BLOB) WHERE position = 2'],
    ['event-dropped', 'DELETE FROM log_events WHERE position = 2'],
    ['checkpoint-altered', "UPDATE log_checkpoints SET note = 'x'"],
  ])('puts nothing in place, and leaves the keys alone, on %s', async (code, damage) => {
    const s = await scene();
    const backup = await s.backUp();
    new Database(backup).exec(damage).close();
    await s.say();
    await expect(restore(backup, { ...s.folders, data: s.path('new') })).rejects.toMatchObject({
      kind: 'integrity',
      code,
    });
    expect(readdirSync(s.path('new'))).toEqual([]);
    expect(existsSync(join(s.server.workspace.ledger.parts.keys.folder, 'origins'))).toBe(false);
  });

  it('refuses a file that is cut short or no backup, a foreign key, and a place that is taken', async () => {
    const [s, other] = [await scene(), await scene()];
    const [backup, fresh] = [await s.backUp(), { ...s.folders, data: s.path('new') }];
    await expect(restore(backup, s.folders)).rejects.toMatchObject({ code: 'target-in-use' });
    await expect(restore(backup, fresh, { key: other.key })).rejects.toMatchObject({ code: 'key-mismatch' });
    await other.server.workspace.ledger.append(appendOf('app_1'));
    await expect(restore(backup, fresh, { since: await other.checkpoint() })).rejects.toMatchObject({
      code: 'invalid-field',
    });
    for (const [bytes, code] of [
      [readFileSync(backup).subarray(0, 20_000), 'store-damaged'],
      ['', 'not-a-backup'],
      ['text\n'.repeat(99), 'not-a-backup'],
    ]) {
      writeFileSync(s.path('bad'), bytes);
      await expect(restore(s.path('bad'), fresh)).rejects.toMatchObject({ code });
    }
    expect(readdirSync(fresh.data)).toEqual([]);
  });

  it('without the keys gives a ledger to read, and says what it could not tell', async () => {
    const s = await scene();
    const bare = { data: s.path('new'), keys: s.path('no-keys') };
    expect(await restore(await s.backUp(), bare, { key: s.key })).toMatchObject({
      readOnly: 'no-key',
      lost: null,
      trusted: true,
    });
    expect((await verifyLedger(bare, { key: s.key })).findings).toEqual([]);
  });
});

describe('adopting', () => {
  it('lets a copy go its own way, and leaves the original in use', async () => {
    const s = await scene();
    const copy = { ...s.folders, data: s.path('copy') };
    expect((await restore(await s.backUp(), copy)).readOnly).toBe('original-in-place');
    await expect(appendTo(copy)).rejects.toMatchObject({ code: 'ledger-copy' });
    expect(await adopt(copy)).toMatchObject({ newOrigin: true, notices: [{ code: 'origin-changed' }] });
    await appendTo(copy);
    await s.say();
    for (const each of [copy, s.folders])
      expect((await verifyLedger(each, { key: s.key })).findings).toEqual([]);
  });

  it('is what lets a store that was put back by other means sign again', async () => {
    const s = await scene();
    const rollBack = await s.snapshot();
    await s.say();
    await rollBack(['data']);
    await expect(s.say()).rejects.toMatchObject({ code: 'rolled-back' });
    await s.server.stop();
    expect((await adopt(s.folders)).lost).toBe(1);
    await s.server.start();
    await s.say();
    expect(await s.verify({ key: s.key })).toMatchObject({
      findings: [],
      notices: [{ code: 'events-lost' }],
    });
  });
});
