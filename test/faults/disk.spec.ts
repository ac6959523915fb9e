import { auditLog, openLedger } from '@palimpsest/ledger';
import Database from 'better-sqlite3';
import { execFileSync } from 'node:child_process';
import { closeSync, openSync, readdirSync, readFileSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { appendOf, numbered } from '../support/appends.js';
import { scratchFolders, scratchLedger } from '../support/scratch-ledger.js';
import { writerProcesses } from '../support/writer-process.js';

const startWriter = writerProcesses();
const NOBODY = 65534;

async function closedLedger(events = 1) {
  const folders = scratchFolders();
  const ledger = await scratchLedger(folders);
  await ledger.append(appendOf('a', numbered(events)));
  await ledger.close();
  return { ...folders, file: join(folders.data, 'ledger.db') };
}

describe('SQLite on a troubled disk', () => {
  it('syncs every commit, and overwrites what is deleted', async () => {
    const ledger = await scratchLedger();
    expect(await ledger.sql.all('SELECT * FROM pragma_journal_mode, pragma_synchronous')).toEqual([
      { journal_mode: 'wal', synchronous: 2 },
    ]);
    await ledger.append(appendOf('a', ['"case 2291-B"', '"case 7714-C"']));
    await ledger.sql.run('DELETE FROM log_bodies WHERE position = 1');
    await ledger.close();
    const bytes = readFileSync(join(ledger.folders.data, 'ledger.db'));
    expect([bytes.includes('2291-B'), bytes.includes('7714-C')]).toEqual([false, true]);
  });

  it('says that the disk is full, writes nothing, and goes on once there is room', async () => {
    const ledger = await scratchLedger();
    const large = appendOf('a', ['1', JSON.stringify('x'.repeat(400_000))]);
    // SQLite then fails exactly as it does when a write meets a full disk.
    await ledger.sql.all('PRAGMA max_page_count = 20');
    await expect(ledger.append(large)).rejects.toMatchObject({ kind: 'unavailable', code: 'disk-full' });
    await ledger.sql.all('PRAGMA max_page_count = 1000000');
    expect(await ledger.append(large)).toMatchObject({ position: 2, revision: 1 });
    expect((await auditLog(ledger)).findings).toEqual([]);
  });

  it.skipIf(process.platform !== 'linux')(
    'keeps every acknowledged event when the system refuses a write',
    async () => {
      const { data, keys } = await closedLedger();
      const writer = startWriter({ open: { data, keys }, name: 'w', padding: 20_000 }, [
        'prlimit',
        '--fsize=500000',
      ]);
      expect(await writer.exited).toBe(1);
      expect(writer.lines.at(-1)).toMatchObject({
        code: 'disk-error',
        message: expect.stringContaining(data),
      });
      expect(await auditLog(await scratchLedger({ data, keys }))).toMatchObject({
        size: writer.lines.at(-2).position + 1,
        findings: [],
      });
    },
  );

  it.skipIf(process.platform === 'win32').each([
    ['data', 'read-only'],
    ['keys', 'no-access'],
  ])('opens with a read-only %s folder, and names it when asked to append', async (which, code) => {
    const folders = await closedLedger();
    const user = process.getuid() === 0 ? NOBODY : undefined;
    if (user) execFileSync('chown', ['-R', String(user), folders.root]);
    execFileSync('chmod', ['-R', 'a-w', folders[which]]);
    onTestFinished(() => void execFileSync('chmod', ['-R', 'u+w', folders.root]));
    const writer = startWriter({
      open: { data: folders.data, keys: folders.keys },
      name: 'w',
      appends: 1,
      user,
    });
    await writer.exited;
    expect(writer.lines).toMatchObject([
      { size: 2 },
      { code, message: expect.stringContaining(folders[which]) },
    ]);
    expect(readdirSync(folders.data).includes('ledger.db-wal')).toBe(false);
  });

  it('waits for another program’s lock, and reads meanwhile', async () => {
    const folders = await closedLedger();
    const ledger = await scratchLedger(folders);
    const other = new Database(folders.file).exec('BEGIN IMMEDIATE');
    const waiting = ledger.append(appendOf('a'));
    await sleep(100);
    expect(await ledger.streamHead('a')).toMatchObject({ position: 1 });
    other.close();
    expect(await waiting).toMatchObject({ position: 2 });
  });

  it.each([
    ['its header', 0],
    ['a page of events', 100 * 4096],
  ])('reports a file with %s overwritten', async (_, offset) => {
    const { data, keys, file } = await closedLedger(2000);
    const descriptor = openSync(file, 'r+');
    writeSync(descriptor, Buffer.alloc(8 * 4096, 0xff), 0, 8 * 4096, offset);
    closeSync(descriptor);
    const { findings } = await auditLog(await scratchLedger({ data, keys, audit: true }));
    expect(findings.map(({ code }) => code)).toContain('store-damaged');
  });

  it('refuses a file in place of the data folder', async () => {
    const { data, keys } = scratchFolders();
    writeFileSync(data, '');
    await expect(openLedger({ data, keys, create: {} })).rejects.toMatchObject({ code: 'not-a-folder' });
  });
});
