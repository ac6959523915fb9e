import { verifyLedger } from '@palimpsest/operations';
import { MAPPING_VERSION } from '@palimpsest/provenance';
import { exportPacket } from '@palimpsest/reporting';
import { operator } from '@palimpsest/runtime';
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Writable } from 'node:stream';
import { brotliCompressSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { storyOf } from '../e2e/http/story.js';
import { hasOpenssl } from '../e2e/operations/authority.js';
import { packetOf } from '../e2e/retention/scene.js';
import { beginSetup } from '../support/first-start.js';
import { scratchServer } from '../support/server.js';
import { needsSqlite } from '../support/skips.js';
import * as cases from './cases.js';
import { EVENT_TYPES, typesIn } from './catalogue.js';
import * as custody from './custody.js';
import { marksLacking, recordControls, recordGaps, recordOwnSummaries, recordRepairs } from './meaning.js';
import { branchesOf, envelopesOf, graphsOf } from './observe.js';
import { recordOwnSignatures } from './passkeys.js';

// `npm run freeze` names a new folder here, to keep what this test makes.
const target = process.env.PALIMPSEST_FREEZE;

/** These hold a path of this machine, or nothing. */
const isPortable = (path) => !['home', 'lock'].includes(basename(path));

async function startScene() {
  const server = await scratchServer({ create: { sample: true }, verifyMinutes: 0 });
  const root = dirname(server.folders.data);
  const { admin, completion } = await beginSetup(server);
  await admin.ok('/v1/setup/complete', await completion());
  const app = await server.as('app');
  return {
    server,
    app,
    story: storyOf(server, app),
    owner: await server.person('validation-owner'),
    reviewer: await server.person('reviewer'),
    custodian: await server.person('application-owner'),
    path: (name) => join(root, name),
  };
}

test.skipIf(!hasOpenssl)(
  'the ledger to freeze has every type of event',
  { ...needsSqlite, timeout: 600_000 },
  async () => {
    if (target && existsSync(target)) throw new Error(`${target} exists already. Use npm run freeze.`);
    const scene = await startScene();
    const { server } = scene;
    const key = server.workspace.ledger.verifierKey;
    const person = await custody.recordAccounts(scene);
    await cases.recordContracts(scene);
    await cases.recordSignedCase(scene);
    const passkeys = await recordOwnSignatures(scene);
    await cases.recordSampledCase(scene);
    await cases.recordEscalation(scene);
    await recordRepairs(scene);
    await recordControls(scene);
    await recordOwnSummaries(scene);
    await recordGaps(scene);
    const receipt = await cases.recordFromElsewhere(scene);
    await cases.recordRun(scene);
    await custody.recordErasures(scene);
    await custody.recordHandovers(scene);
    await cases.recordTrailReview(scene);
    const tsaCa = await custody.recordTimestamp(scene);

    const { workspace } = server;
    const { ledger } = workspace;
    const run = (await envelopesOf(ledger)).find(({ type }) => type === 'run.planned').stream;
    const requests = {
      'packet.zip': { from: '2000-01-01', purpose: cases.reason },
      'redacted.zip': { conversations: [run], redact: true },
    };
    const packets = {};
    for (const [name, request] of Object.entries(requests)) {
      const { bytes, events, withheld, erased } = await packetOf(workspace, request);
      writeFileSync(scene.path(name), bytes);
      packets[name] = { events, withheld, erased };
    }
    const cutShort = new Writable({ write: (_chunk, _encoding, done) => done(new Error('Gone')) });
    await expect(exportPacket(workspace, operator, requests['redacted.zip'], cutShort)).rejects.toThrow(
      'Gone',
    );
    await workspace.projections.catchUp();
    const expected = {
      frozenAt: new Date().toISOString(),
      key,
      tsaCa,
      passkeys,
      checkpoint: (await ledger.checkpoint()).note,
      testOnly: { ...person, token: scene.app.token },
      receipt,
      packets,
      mapping: MAPPING_VERSION,
      graphs: await graphsOf(ledger, MAPPING_VERSION),
      branches: await branchesOf(workspace),
    };
    expect(typesIn(await envelopesOf(ledger))).toEqual(EVENT_TYPES);
    expect(marksLacking(await envelopesOf(ledger))).toEqual([]);
    await server.stop();
    const { findings, counts } = await verifyLedger(server.folders, { key, tsaCa, passkeys });
    expect(findings).toEqual([]);
    if (!target) return;

    mkdirSync(target);
    writeFileSync(
      join(target, 'ledger.db.br'),
      brotliCompressSync(readFileSync(join(server.folders.data, 'ledger.db'))),
    );
    cpSync(server.folders.keys, join(target, 'test-only-keys'), { recursive: true, filter: isPortable });
    for (const name of Object.keys(packets)) cpSync(scene.path(name), join(target, name));
    writeFileSync(join(target, 'expected.json'), `${JSON.stringify({ ...expected, counts }, null, 2)}\n`);
  },
);
