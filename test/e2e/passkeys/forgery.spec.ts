// verify.html must agree on each packet here: see test/support/verify-in-both.ts.
/** @module-tag slow */
import { eventAt, storedEvents } from '@palimpsest/runtime';
import { writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { scratchCli } from '../../support/cli.js';
import { packetBytes } from '../../support/packets.js';
import { FLAGS, originOf, softPasskey } from '../../support/passkey.js';
import { PASSWORD as password } from '../../support/server.js';
import { contractNamed, eventsOf } from '../http/story.js';
import { codes } from '../operations/scene.js';
import { forgerOf } from './forger.js';
import { NAME, passkeyWorld } from './world.js';

const approve = (signer, { request: [path, body] }) => signer.ok(path, { ...body, password });

async function lastEvent(server, type) {
  const { stream, revision } = (await eventsOf(server, type)).at(-1);
  const { envelope, body } = await eventAt(storedEvents(server.workspace.ledger, stream), revision);
  const { outcome, meta } = envelope;
  return { stream, revision, draft: { type, outcome, meta, body: JSON.parse(body) } };
}

it("an honest signature verifies as the signer's own: in a packet, a redacted one, the ledger and an upload", async () => {
  const w = await passkeyWorld();
  const [signer, compaction] = [await w.enrol(), await w.waiting()];
  await approve(signer, compaction);
  const { fingerprint } = signer.passkey;
  const passkeys = [fingerprint.toUpperCase().replaceAll('-', ' ')];
  const bytes = await packetBytes(w.server.workspace, { conversations: [compaction.conversation] });
  const upload = (query) =>
    signer.post(`/v1/packets/verify?${query}`, bytes, { 'content-type': 'application/zip' });
  for (const result of [
    await w.inspect([compaction], { passkeys }),
    await w.inspect([compaction], { passkeys }, { redact: true }),
    await w.verify({ passkeys }),
    (await upload(`passkeys=${fingerprint}`)).body,
  ]) {
    expect(result).toMatchObject({ findings: [], trusted: true });
    expect(result.signatures).toMatchObject([
      { type: 'contract.approved', method: 'password', trusted: false },
      { type: 'compaction.decided', signer: signer.account, passkey: { fingerprint }, trusted: true },
    ]);
    expect(result.notEstablished).toContainEqual(expect.stringMatching(/1 signature without a passkey/));
  }
  const unchecked = await w.inspect([compaction]);
  expect(unchecked.signatures[1].trusted).toBe(false);
  expect(unchecked.notEstablished).toContainEqual(expect.stringMatching(/^Whose passkeys made 1 signature/));
  expect(codes((await upload(`passkeys=${fingerprint}&onlyPasskeys=true`)).body.findings)).toEqual([
    'passkey-untrusted',
  ]);
  expect((await upload('passkeys=abc')).body).toMatchObject({ status: 400, field: 'passkeys' });

  const cli = scratchCli();
  writeFileSync(cli.path('case.zip'), bytes);
  const printed = cli.ok('verify', 'case.zip', '--key', w.key, '--passkey', fingerprint);
  expect(printed).toContain(`The signer's own signature, by the passkey ${fingerprint}, which you gave.`);
  expect(printed).toContain("The ledger's word that the signer gave their password.");
  expect(cli.run('verify', 'case.zip', '--passkey', fingerprint, '--only-passkeys').status).toBe(1);
  expect(cli.run('verify', 'case.zip', '--passkey', fingerprint.slice(1)).status).toBe(2);
  expect(cli.run('verify', 'case.zip', '--only-passkeys').status).toBe(2);
});

// Each row forges an approval, and gives what is found without the signer's fingerprint, and with it.
// `rewind` puts back the data and the keys from before the enrolment, so that nothing in the ledger tells of it.
const FORGERIES = {
  'signs with another key, under the real fingerprint': {
    forge: ({ approveAs, server, signer }) =>
      approveAs({ passkey: { ...softPasskey(originOf(server)), fingerprint: signer.passkey.fingerprint } }),
    found: ['assertion-invalid', 'assertion-invalid'],
  },
  'signs with a key that was never enrolled': {
    forge: ({ approveAs, server }) => approveAs({ passkey: softPasskey(originOf(server)) }),
    found: ['no-passkey', 'no-passkey'],
  },
  'claims a passkey, and gives no assertion': {
    forge: ({ approveAs }) => approveAs({ edit: ({ meta }) => (meta.signature.method = 'passkey') }),
    found: ['no-passkey', 'no-passkey'],
  },
  'moves a real assertion from another compaction': {
    async forge({ approveAs, server, signer, waiting }) {
      await approve(signer, await waiting());
      const { meta, body } = (await lastEvent(server, 'compaction.decided')).draft;
      const { method, passkey } = meta.signature;
      await approveAs({
        edit: (draft) => Object.assign(Object.assign(draft, { body }).meta.signature, { method, passkey }),
      });
    },
    found: ['assertion-invalid', 'assertion-invalid'],
  },
  'turns a real rejection into an approval': {
    async forge({ server, signer, compaction, snapshot, forger }) {
      const undo = await snapshot();
      const [path, body] = compaction.request;
      await signer.ok(path, { ...body, decision: 'reject', password });
      const { stream, draft } = await lastEvent(server, 'compaction.decided');
      await undo();
      draft.meta.signature.meaning = 'approval';
      await forger.record(stream, signer.account, { ...draft, outcome: 'approved' });
    },
    found: ['assertion-invalid', 'assertion-invalid'],
  },
  'records a real approval again, after it was withdrawn': {
    async forge({ server, signer, compaction, forger }) {
      await approve(signer, compaction);
      const { stream, revision, draft } = await lastEvent(server, 'compaction.decided');
      await signer.ok('/v1/withdrawals', { stream, revision, reason: 'Signed in haste.', password });
      await forger.record(stream, signer.account, draft);
    },
    found: ['assertion-invalid', 'assertion-invalid'],
  },
  'changes the reason of a real approval': {
    forge: ({ approveAs, signer }) =>
      approveAs({ passkey: signer.passkey, edit: ({ body }) => (body.reason = 'I read every line.') }),
    found: ['assertion-invalid', 'assertion-invalid'],
  },
  'has the real key sign without verifying its user': {
    forge: ({ approveAs, signer }) =>
      approveAs({ passkey: signer.passkey, changes: { flags: FLAGS.present } }),
    found: ['assertion-invalid', 'assertion-invalid'],
  },
  'has the real key sign at another site': {
    forge: ({ approveAs, signer }) =>
      approveAs({ passkey: signer.passkey, changes: { origin: 'https://elsewhere.example' } }),
    found: ['assertion-invalid', 'assertion-invalid'],
  },
  'falls back to a password': {
    forge: ({ approveAs }) => approveAs({}),
    found: ['passkey-required', 'passkey-required'],
  },
  'removes the key, and falls back to a password': {
    async forge({ approveAs, signer, forger }) {
      const removal = { type: 'account.passkey-removed', meta: { passkey: signer.passkey.id }, body: {} };
      await forger.record(signer.account, signer.account, removal);
      await approveAs({});
    },
    found: ['passkey-required', 'passkey-required'],
  },
  'adds a key of their own to the account': {
    forge: async ({ approveAs, signer, forger }) =>
      approveAs({ passkey: await forger.plantKey(signer.account) }),
    found: [undefined, 'passkey-untrusted'],
  },
  'rewrites the log with their own key in place of the real one': {
    async forge({ approveAs, signer, forger, rewind }) {
      await rewind();
      await approveAs({ passkey: await forger.plantKey(signer.account) });
    },
    found: [undefined, 'passkey-unknown'],
  },
  'rewrites the log without the key, and falls back to a password': {
    forge: ({ approveAs, rewind }) => rewind().then(() => approveAs({})),
    found: [undefined, 'passkey-unknown'],
  },
  'rewrites the log with a password signature before the real enrolment': {
    async forge({ approveAs, signer, forger, rewind }) {
      await rewind();
      await approveAs({});
      await forger.plantKey(signer.account, signer.passkey);
    },
    found: [undefined, 'passkey-untrusted'],
  },
  "signs from a second account under the signer's name, beside a real signature": {
    async forge({ approveAs, signer, forger, waiting, exported }) {
      exported.push(await waiting());
      await approve(signer, exported.at(-1));
      const name = `${NAME.toUpperCase()}\u200b`;
      await approveAs({ signer: await forger.inventReviewer(NAME), name });
    },
    found: [undefined, 'passkey-untrusted'],
  },
};

describe('an operator who holds every key of the ledger', () => {
  it.each(Object.entries(FORGERIES))('%s', async (_name, { forge, found }) => {
    const w = await passkeyWorld();
    const compaction = await w.waiting();
    const rewind = await w.snapshot();
    const [signer, forger, exported] = [await w.enrol(), forgerOf(w.server), [compaction]];
    const approveAs = (how) => forger.approve(compaction.id, { signer: signer.account, name: NAME, ...how });
    await forge({ ...w, signer, forger, compaction, exported, rewind, approveAs });

    const trust = { passkeys: [signer.passkey.fingerprint] };
    const [alone, given] = [await w.inspect(exported), await w.inspect(exported, trust)];
    expect([codes(alone.findings), codes(given.findings)]).toEqual(found.map((code) => (code ? [code] : [])));
    expect(codes((await w.verify(trust)).findings)).toEqual([found[1]]);
  });

  it("is believed when the signer's real key signs, so the forgeries above fail for what they change", async () => {
    const w = await passkeyWorld();
    const [compaction, { account, passkey }] = [await w.waiting(), await w.enrol()];
    await forgerOf(w.server).approve(compaction.id, { signer: account, name: NAME, passkey });
    expect((await w.inspect([compaction], { passkeys: [passkey.fingerprint] })).findings).toEqual([]);
  });

  it('cannot sign by password under a contract that requires passkeys', async () => {
    const w = await passkeyWorld();
    const owner = await w.enrol(w.owner, await w.server.person('admin'));
    await w.story.approve(owner, contractNamed('keyed', { signatures: ['reviewer'], requirePasskeys: true }));
    const compaction = await w.waiting('keyed');
    await forgerOf(w.server).approve(compaction.id, { signer: w.reviewer.account, name: NAME });
    expect(codes((await w.inspect([compaction], {}, { redact: true })).findings)).toEqual([
      'passkey-required',
    ]);
  });
});
