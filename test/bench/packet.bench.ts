import { openWorkspace } from '@palimpsest/operations';
import { verifyPacket } from '@palimpsest/packet';
import { exportPacket, writeFileAtomically } from '@palimpsest/reporting';
import { operator } from '@palimpsest/runtime';
import { fork } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createReadStream, createWriteStream, mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import yauzl from 'yauzl';
import { ZipFile } from 'yazl';
import { fillLedger, foldersIn } from './large-case.js';
import { atMost, type Result } from './measure.js';

const MAX_MEGABYTES = 400;
const CHILD = '--packet-work';

async function eachFile(zipPath, use) {
  const zip = await yauzl.openPromise(zipPath);
  for await (const entry of zip.eachEntry())
    await use(await zip.openReadStreamPromise(entry), basename(entry.fileName));
}

/** The floors only hash and zip, or unzip and hash, the packet's finished files: what any bag must do. */
const WORK = {
  async export(root) {
    const workspace = await openWorkspace(foldersIn(root));
    await writeFileAtomically(join(root, 'packet.zip'), {}, (output) =>
      exportPacket(workspace, operator, { subject: 'CASE-1' }, output),
    );
    await workspace.close();
  },
  async verify(root) {
    const { ok, findings } = await verifyPacket(join(root, 'packet.zip'));
    if (!ok) throw new Error(findings[0].message);
  },
  async zip(root) {
    const zip = new ZipFile();
    for (const name of readdirSync(root).filter((name) => name.startsWith('file-'))) {
      await pipeline(createReadStream(join(root, name)), createHash('sha256').resume());
      zip.addFile(join(root, name), name, { compressionLevel: 1 });
    }
    zip.end();
    await pipeline(zip.outputStream, createWriteStream(join(root, 'plain.zip')));
  },
  unzip: (root) =>
    eachFile(join(root, 'packet.zip'), (file) => pipeline(file, createHash('sha256').resume())),
};

if (process.argv[2] === CHILD) {
  let peak = 0;
  const sampler = setInterval(() => (peak = Math.max(peak, process.memoryUsage.rss())), 5);
  const [before, began] = [process.cpuUsage(), performance.now()];
  await WORK[process.argv[3]](process.argv[4]);
  const { user, system } = process.cpuUsage(before);
  clearInterval(sampler);
  const measured = {
    cpu: (user + system) / 1e6,
    wall: (performance.now() - began) / 1e3,
    megabytes: peak / 1e6,
  };
  process.send(measured, () => process.exit(0));
}

/** Each has a process of its own, so that its peak memory is its own. */
async function measure(work, root) {
  const child = fork(fileURLToPath(import.meta.url), [CHILD, work, root]);
  let measured;
  child.on('message', (message) => (measured = message));
  await once(child, 'close');
  if (!measured) throw new Error(`${work} did not finish.`);
  return measured;
}

async function measureAt(events) {
  const root = mkdtempSync(join(tmpdir(), 'palimpsest-bench-'));
  try {
    await fillLedger(root, events);
    const exported = await measure('export', root);
    const packet = join(root, 'packet.zip');
    await eachFile(packet, (file, name) => pipeline(file, createWriteStream(join(root, `file-${name}`))));
    return {
      export: { ...exported, floor: await measure('zip', root) },
      verify: { ...(await measure('verify', root)), floor: await measure('unzip', root) },
      megabytes: statSync(packet).size / 1e6,
    };
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

export async function run({ quick }): Promise<Result[]> {
  const events = quick ? 40_000 : 100_000;
  const [small, large] = [await measureAt(events / 10), await measureAt(events)];
  const label = `${events.toLocaleString('en')} events`;
  return [
    ['export', 'hashing and zipping its files', 3],
    ['verify', 'unzipping and hashing its files', 5],
  ].flatMap(([work, floorName, target]) => {
    const { cpu, wall, megabytes, floor } = large[work];
    const detail = `${label}, ${large.megabytes.toFixed(0)} MB zipped: ${wall.toFixed(1)} s, ${cpu.toFixed(1)} s of CPU against ${floor.cpu.toFixed(1)} s`;
    return [
      atMost(`packet ${work}: CPU over ${floorName}`, cpu / floor.cpu, target, detail),
      atMost(`packet ${work}: CPU for ten times the events`, cpu / small[work].cpu, 11),
      atMost(
        `packet ${work}: peak memory over ${MAX_MEGABYTES} MB`,
        megabytes / MAX_MEGABYTES,
        1,
        `${label}: ${megabytes.toFixed(0)} MB`,
      ),
    ];
  });
}
