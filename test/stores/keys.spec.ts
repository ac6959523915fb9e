import { auditLog, openLedger } from '@palimpsest/ledger';
import { isSignedBy, parseCheckpoint, parseNote, parseVerifierKey } from '@palimpsest/tlog';
import {
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { appendOf, collect } from '../support/appends.js';
import { scratchFolders, scratchLedger } from '../support/scratch-ledger.js';
import { describeStores } from './stores.js';

const entryOf = ({ keys }) => join(keys, readdirSync(keys)[0]);
const outsideSize = (options) =>
  parseCheckpoint(readFileSync(join(entryOf(options), 'checkpoint'), 'utf8')).size;

it("writes to a copy of a data folder only once it has taken the original's place", async () => {
  const { root, data, keys } = scratchFolders();
  await (await scratchLedger({ data, keys })).close();
  cpSync(data, join(root, 'copy'), { recursive: true });
  symlinkSync(data, join(root, 'link'));
  const copy = await scratchLedger({ data: join(root, 'copy'), keys });
  await expect(copy.append(appendOf('a'))).rejects.toMatchObject({
    code: 'ledger-copy',
    message: expect.stringContaining(data),
  });
  expect(await copy.checkpoint()).toMatchObject({ size: 1 });

  const linked = await scratchLedger({ data: join(root, 'link'), keys });
  await expect(linked.append(appendOf('a', ['1'], { expected: 9 }))).rejects.toMatchObject({
    code: 'revision-conflict',
  });
  await linked.close();
  await copy.close();
  rmSync(data, { recursive: true });
  renameSync(join(root, 'copy'), data);
  expect(await (await scratchLedger({ data, keys })).append(appendOf('a'))).toMatchObject({ position: 1 });
});

it('tells a data folder that was moved from a copy of it, until told that the copy replaces it', async () => {
  const { root, data, keys } = scratchFolders();
  await (await scratchLedger({ data, keys })).close();
  renameSync(data, join(root, 'moved'));
  cpSync(join(root, 'moved'), join(root, 'copy'), { recursive: true });
  const copy = await scratchLedger({ data: join(root, 'copy'), keys });
  const home = join(entryOf({ keys }), 'home');
  await expect(copy.append(appendOf('a'))).rejects.toMatchObject({
    code: 'ledger-copy',
    message: expect.stringContaining(`delete ${home}`),
  });
  const moved = await scratchLedger({ data: join(root, 'moved'), keys });
  expect(await moved.append(appendOf('a'))).toMatchObject({ position: 1 });
  await moved.close();

  // A move to another disk is a copy and a deletion.
  cpSync(join(root, 'moved'), join(root, 'elsewhere'), { recursive: true });
  rmSync(join(root, 'moved'), { recursive: true });
  rmSync(home);
  const elsewhere = await scratchLedger({ data: join(root, 'elsewhere'), keys });
  expect(await elsewhere.append(appendOf('a'))).toMatchObject({ position: 2 });
});

it('does not take the loss of its MAC keys for a changed store', async () => {
  const { data, keys } = scratchFolders();
  await (await scratchLedger({ data, keys })).close();
  rmSync(join(entryOf({ keys }), 'mac-keys'));
  await expect(openLedger({ data, keys, audit: true })).rejects.toMatchObject({ code: 'keys-damaged' });
});

describeStores('keys and checkpoints on $name', ({ place, copy }) => {
  async function closedLedger() {
    const options = await place();
    const ledger = await scratchLedger(options);
    await ledger.append(appendOf('a'));
    await ledger.close();
    return options;
  }

  it('makes nothing unless asked to create', async () => {
    const options = await place();
    await expect(openLedger(options)).rejects.toMatchObject({ kind: 'not-found', code: 'no-ledger' });
    expect([options.data, options.keys].filter(existsSync)).toEqual([]);
  });

  it('fixes the marks at creation, and keeps every file to its owner', async () => {
    const options = await place();
    const ledger = await scratchLedger({ ...options, create: { sample: true } });
    const again = await scratchLedger({ ...options, create: { development: true } });
    expect(again.marks).toEqual({ development: false, sample: true });
    expect((await collect(again.read()))[0].envelope).toMatchObject({
      type: 'ledger.created',
      meta: { origin: ledger.origin, key: ledger.verifierKey },
    });
    const root = dirname(options.keys);
    const files = readdirSync(root, { recursive: true });
    expect(files.length).toBeGreaterThan(4);
    expect(files.filter((file) => statSync(join(root, file)).mode & 0o077)).toEqual([]);
  });

  it('keeps the newest checkpoint beside the keys: when asked, soon after appends and on close', async () => {
    const options = await place();
    const ledger = await scratchLedger(options);
    await ledger.append(appendOf('a'));
    await ledger.checkpoint();
    expect(outsideSize(options)).toBe(2);
    await ledger.append(appendOf('a'));
    await vi.waitFor(() => expect(outsideSize(options)).toBe(3), 30_000);
    await ledger.append(appendOf('a'));
    await ledger.close();
    expect(outsideSize(options)).toBe(4);
  });

  it('reads and verifies without the key, and says where it looked when asked for more', async () => {
    const { keys } = scratchFolders();
    const ledger = await scratchLedger({ ...(await closedLedger()), keys });
    expect(ledger.hasKey).toBe(false);
    expect(await collect(ledger.readStream('a'))).toHaveLength(1);
    expect(await ledger.checkpoint()).toMatchObject({ size: 2 });
    expect(await auditLog(ledger)).toMatchObject({ findings: [], trusted: false });
    expect(await auditLog(ledger, { key: ledger.verifierKey })).toMatchObject({
      findings: [],
      trusted: true,
    });
    await expect(ledger.append(appendOf('a'))).rejects.toMatchObject({
      code: 'no-key',
      message: expect.stringContaining(keys),
    });
    expect(existsSync(keys)).toBe(false);
  });

  it('neither extends nor signs an older copy', async () => {
    const options = await closedLedger();
    const older = await scratchLedger(await copy(options));
    const original = await scratchLedger(options);
    await original.append(appendOf('a'));
    await original.close();
    for (const act of [
      () => older.append(appendOf('a')),
      () => older.checkpoint(),
      () => older.signNote('purpose\n'),
    ]) {
      await expect(act()).rejects.toMatchObject({ code: 'rolled-back' });
    }
    expect(await collect(older.readStream('a'))).toHaveLength(1);
    expect((await auditLog(older)).findings).toMatchObject([{ code: 'rolled-back', position: 2 }]);
    expect(outsideSize(options)).toBe(3);
  });

  it('signs for only one of two copies that grow at once', async () => {
    const options = await closedLedger();
    // The first must not sign by itself before the second has grown.
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    const rivals = [await scratchLedger(await copy(options)), await scratchLedger(options)];
    for (const ledger of rivals) {
      // Without their note of which is the original, the keys have only the checkpoint to go by.
      rmSync(join(entryOf(options), 'home'), { force: true });
      await ledger.append(appendOf('a'));
    }
    vi.useRealTimers();
    const signed = await Promise.allSettled(rivals.map((ledger) => ledger.checkpoint()));
    expect(signed.map(({ reason }) => reason?.code ?? 'signed').sort()).toEqual(['forked', 'signed']);
    const loser = rivals[signed.findIndex(({ reason }) => reason)];
    await expect(loser.append(appendOf('a'))).rejects.toMatchObject({ code: 'forked' });
    await expect(loser.close()).rejects.toMatchObject({ code: 'forked' });
  });

  it.each([
    ['store', (ledger) => ledger.sql.run('INSERT INTO log_format VALUES (3)')],
    ['keys folder', (ledger) => writeFileSync(join(entryOf(ledger.folders), 'format'), '2\n')],
  ])("refuses a later release's %s, even if it is open already", async (_, upgrade) => {
    const options = await closedLedger();
    const running = await scratchLedger(options);
    await upgrade(running);
    const refusal = { code: 'format-too-new', message: expect.stringContaining('later release') };
    await expect(running.append(appendOf('a'))).rejects.toMatchObject(refusal);
    for (const how of [{ create: {} }, { audit: true }])
      await expect(openLedger({ ...options, ...how })).rejects.toMatchObject(refusal);
  });

  it('signs no note that could pass for a checkpoint or a seal', async () => {
    const ledger = await scratchLedger(await place());
    expect(
      isSignedBy(parseNote(await ledger.signNote('purpose\n')), parseVerifierKey(ledger.verifierKey)),
    ).toBe(true);
    for (const first of [ledger.origin, 'palimpsest seal v1']) {
      await expect(ledger.signNote(`${first}\n1\n`)).rejects.toThrow('purpose');
    }
  });
});
