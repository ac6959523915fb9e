import { spawnSync } from 'node:child_process';
import { hash, randomBytes } from 'node:crypto';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readWhole } from './archive.js';
import { openArchive } from './open-archive.js';
import { Shelf } from './shelf.js';
import { writeZip } from './write-zip.js';
import { ZipFiles } from './zip-files.js';

const hasPython = !spawnSync('python3', ['-V']).error;
const NOISE = randomBytes(700_000).toString('hex');
const CONTENT = { empty: '', 'bag/山田.txt': 'é'.repeat(400_000), joined: `${NOISE}${NOISE}end` };

function scratchTemp() {
  const folder = mkdtempSync(join(tmpdir(), 'palimpsest-'));
  vi.stubEnv('TMPDIR', folder);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true, force: true });
  });
  return folder;
}

/** Its shelf has room for one piece, so the rest go through the temporary file. */
async function zipped(zip64, whileShelved = () => undefined) {
  const files = new ZipFiles(new Shelf(600_000));
  const [empty, accents, joined, part] = [files.open(), files.open(true), files.open(), files.open()];
  for (let at = 0; at < NOISE.length; at += 1000)
    for (const file of [joined, part]) file.write(NOISE.slice(at, at + 1000));
  for (let n = 0; n < 4; n++) accents.write('é'.repeat(100_000));
  await joined.append(part);
  joined.write(Buffer.from('end'));
  const ended = await Promise.all([empty, accents, joined].map((file) => file.end()));
  expect(ended.map(({ digest }) => digest)).toEqual(
    Object.values(CONTENT).map((text) => hash('sha256', text)),
  );
  whileShelved();
  const output = new PassThrough();
  const entries = Object.keys(CONTENT).map((path, at) => ({ ...ended[at], path }));
  const [bytes] = await Promise.all([buffer(output), writeZip(entries, new Date(), output, zip64)]);
  await files.close();
  return bytes;
}

test.for([undefined, true])(
  'files that were written at once are read back, with ZIP64 forced: %s',
  async (zip64) => {
    const folder = scratchTemp();
    const archive = await openArchive(await zipped(zip64, () => expect(readdirSync(folder)).toEqual([])));
    const read = archive.files.map(async (file) => [
      file.path,
      hash('sha256', await readWhole(file, Infinity)),
    ]);
    expect(await Promise.all(read)).toEqual(
      Object.entries(CONTENT).map(([path, text]) => [path, hash('sha256', text)]),
    );
  },
);

test.skipIf(!hasPython).for([undefined, true])(
  "Python's reader finds every checksum right, with ZIP64 forced: %s",
  async (zip64) => {
    const path = join(scratchTemp(), 'files.zip');
    writeFileSync(path, await zipped(zip64));
    const script =
      'import sys, zipfile; z = zipfile.ZipFile(sys.argv[1]); print(len(z.namelist()), z.testzip())';
    expect(spawnSync('python3', ['-c', script, path], { encoding: 'utf8' }).stdout.trim()).toBe('3 None');
  },
);

test('a temporary folder that cannot be used is named', async () => {
  const file = join(scratchTemp(), 'file');
  writeFileSync(file, '');
  vi.stubEnv('TMPDIR', file);
  await expect(zipped()).rejects.toMatchObject({ name: 'Problem', message: expect.stringContaining(file) });
});
