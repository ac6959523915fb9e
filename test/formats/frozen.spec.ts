// verify.html must agree on each packet here: see test/support/verify-in-both.ts.
import { readBranch } from '@palimpsest/gate';
import { importPaths } from '@palimpsest/ingest';
import { stringify } from '@palimpsest/json';
import { migrateLedger, openLedger } from '@palimpsest/ledger';
import { DERIVED_TABLES, openWorkspace, verifyLedger } from '@palimpsest/operations';
import { verifyPacket } from '@palimpsest/packet';
import { operator } from '@palimpsest/runtime';
import { existsSync } from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { startServer } from '../../apps/server/src/server.js';
import { TURNS } from '../e2e/http/story.js';
import { codeOf } from '../e2e/signin/browser.js';
import { spawningCli } from '../support/cli.js';
import { packetBytes } from '../support/packets.js';
import { scratchPostgres } from '../support/postgres-schemas.js';
import { hasPostgres } from '../support/postgres.js';
import { clientOf } from '../support/server.js';
import { slow } from '../support/tiers.js';
import { KEYED, OPAQUE, writeTranscript } from './cases.js';
import { EVENT_TYPES, typesIn } from './catalogue.js';
import { FROZEN } from './frozen.js';
import { branchesOf, envelopesOf, graphsOf } from './observe.js';

const VERIFIED = { findings: [], ok: true, trusted: true };

async function opened(options) {
  const workspace = await openWorkspace(options);
  onTestFinished(() => workspace.close());
  return workspace;
}

test('every type of event is in a frozen ledger, and none has left the catalogue', async () => {
  const envelopes = [];
  for (const { copyLedger } of FROZEN) {
    const ledger = await openLedger(copyLedger());
    envelopes.push(...(await envelopesOf(ledger).finally(() => ledger.close())));
  }
  expect(typesIn(envelopes)).toEqual(EVENT_TYPES);
});

describe.each(FROZEN)('format $version', ({ path, expected, copyLedger }) => {
  const { key, tsaCa, checkpoint: since, counts, testOnly } = expected;

  test.each(['2001', '2077'])('the ledger and its packets verify in %s', async (year) => {
    vi.useFakeTimers({ toFake: ['Date'], now: new Date(year) });
    onTestFinished(() => void vi.useRealTimers());
    const stamped = { ...VERIFIED, timestamps: [expect.anything()] };
    expect(await verifyLedger(copyLedger(), { key, tsaCa, since })).toMatchObject({ ...stamped, counts });
    for (const [name, held] of Object.entries(expected.packets))
      expect(await verifyPacket(path(name), { key, tsaCa })).toMatchObject({ ...stamped, counts: held });
  });

  test("its signatures are made with the signers' passkeys that it was frozen with", async () => {
    const { passkeys = [] } = expected;
    const results = [
      verifyLedger(copyLedger(), { key, passkeys }),
      verifyPacket(path('packet.zip'), { passkeys }),
    ];
    for (const { findings, signatures } of await Promise.all(results)) {
      expect(findings).toEqual([]);
      expect(signatures.filter(({ trusted }) => trusted).map(({ passkey }) => passkey.fingerprint)).toEqual(
        passkeys,
      );
    }
  });

  test('they verify in another locale and time zone, without the keys', () => {
    const cli = spawningCli();
    Object.assign(cli.env, { LC_ALL: 'tr_TR.UTF-8', TZ: 'Pacific/Chatham' });
    for (const what of [[path('packet.zip')], ['--data', copyLedger().data]])
      expect(cli.json('verify', ...what, '--key', key)).toMatchObject(VERIFIED);
    expect(existsSync(cli.keys)).toBe(false);
  });

  test('a rebuild gives the same branches and graphs', async () => {
    const workspace = await opened(copyLedger());
    await workspace.rebuild();
    expect(await branchesOf(workspace)).toEqual(expected.branches);
    expect(stringify((await readBranch(workspace, operator, 'opaque')).messages)).toBe(`[${OPAQUE}]`);
    expect(await graphsOf(workspace.ledger, expected.mapping)).toEqual(expected.graphs);
  });

  /** An hour on, its credentials, idempotency keys and imports are still known, and work goes on. */
  async function expectInUse(location) {
    const clock = () => new Date(Date.parse(expected.frozenAt) + 3_600_000);
    const workspace = await opened({ ...location, clock });
    const server = await startServer(workspace, { port: 0, verifyMinutes: 0, log: () => undefined });
    onTestFinished(() => server.close());
    const { token, username, password, authenticator } = testOnly;
    await clientOf(server.url).ok('/v1/sessions', {
      username,
      password,
      code: codeOf(authenticator, clock()),
    });
    const app = clientOf(server.url, token);
    expect(await app.ok(KEYED.path, KEYED.body, KEYED.headers)).toEqual(expected.receipt);
    const again = await importPaths(workspace, operator, [
      writeTranscript(spawningCli().path('frozen.jsonl')),
    ]);
    expect(again.conversations).toMatchObject([{ added: 0 }]);

    const { revision } = await app.ok(KEYED.path, { messages: [TURNS[1]] });
    expect(revision).toBe(expected.receipt.revision + 1);
    const packet = await packetBytes(workspace, { subject: 'PV-1042', since });
    expect(await verifyPacket(packet, { key, since })).toMatchObject(VERIFIED);
    expect(await verifyLedger(location, { key, since })).toMatchObject(VERIFIED);
  }

  test('it takes new events, and exports them', () => expectInUse(copyLedger()));

  test.skipIf(!hasPostgres)('it moves to PostgreSQL, and goes on there', slow, async () => {
    const source = copyLedger();
    const target = { ...source, store: await scratchPostgres() };
    await migrateLedger(source, target, { derived: DERIVED_TABLES });
    expect(await branchesOf(await opened(target))).toEqual(expected.branches);
    await expectInUse(target);
  });
});
