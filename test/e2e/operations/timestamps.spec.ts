// verify.html must agree on each packet here: see test/support/verify-in-both.ts.
import { TimestampChecker } from '@palimpsest/packet';
import { openAuthority, operator, takeTimestamp, takeTimestampIfDue } from '@palimpsest/runtime';
import { parseCheckpoint } from '@palimpsest/tlog';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { curve, hasOpenssl, startAuthority } from './authority.js';
import { codes, scene } from './scene.js';

const stamp = async (s, { url }, certificates) =>
  takeTimestamp(s.server.workspace, operator, await openAuthority(url, { certificates }));

describe.skipIf(!hasOpenssl)('timestamps, from openssl ts', () => {
  it.each([
    ['P-256', {}],
    ['RSA', { leaf: 'rsa:2048' }],
    [
      'brainpool',
      { leaf: curve('brainpoolP256r1'), middle: curve('brainpoolP384r1'), root: curve('brainpoolP512r1') },
    ],
  ])('hold in the ledger, in a packet and for OpenSSL, with %s keys', async (_, keys) => {
    const [s, tsa] = [await scene(), await startAuthority({ keys })];
    const taken = await stamp(s, tsa, tsa.root);
    expect(await tsa.check(taken)).toContain('Verification: OK');
    const timestamps = [{ size: taken.size, time: taken.time, authority: 'CN=Sample-leaf' }];
    for (const check of [await s.packet(), s.verify]) {
      const checked = await check({ key: s.key, tsaCa: tsa.root });
      expect(checked).toMatchObject({ findings: [], timestamps });
      expect(checked.notEstablished.join()).toContain('never revoked');
      const unchecked = await check({ key: s.key });
      expect(unchecked).toMatchObject({ ok: true, timestamps: undefined });
      expect(unchecked.notEstablished.join()).toContain('--tsa-ca');
    }
  });

  it('are called unsupported, and not false, if they or their chain use an unknown algorithm', async () => {
    const s = await scene();
    const [sha224, edwards] = [
      await startAuthority({ digest: 'sha224' }),
      await startAuthority({ keys: { root: 'ed25519' } }),
    ];
    await expect(stamp(s, sha224)).rejects.toMatchObject({
      code: 'timestamp-unsupported',
      message: expect.stringContaining('2.16.840.1.101.3.4.2.4'),
    });
    expect(await edwards.check(await stamp(s, edwards))).toContain('Verification: OK');
    expect(await s.verify({ tsaCa: edwards.root })).toMatchObject({
      ok: false,
      findings: [{ code: 'timestamp-unsupported', message: expect.stringContaining('cannot be checked') }],
    });
  });

  it("give a packet the earliest that cover its case's first and last events", async () => {
    const [s, tsa] = [await scene(), await startAuthority()];
    const sizes = [];
    for (const says of [false, true, true, false, false]) {
      if (says) await s.say();
      sizes.push((await stamp(s, tsa)).size);
    }
    const { timestamps } = await (await s.packet())({ tsaCa: tsa.root });
    expect(timestamps.map(({ size }) => size)).toEqual([sizes[0], sizes[2]]);
  });

  it('outlive their certificate, but count for nothing if issued outside its term', async () => {
    const [s, tsa] = [await scene(), await startAuthority()];
    const expired = await startAuthority({ from: Date.now() - 7_200_000, to: Date.now() - 3_600_000 });
    await expect(stamp(s, expired, expired.root)).rejects.toMatchObject({ code: 'timestamp-untrusted' });
    await stamp(s, tsa);
    const packet = await s.packet();
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 2e11 });
    onTestFinished(() => void vi.useRealTimers());
    expect(await packet({ tsaCa: tsa.root })).toMatchObject({ findings: [], timestamps: { length: 1 } });
  });

  it('never pass when absent, from another authority, altered, or of another history', async () => {
    const [s, tsa, other] = [await scene(), await startAuthority(), await startAuthority()];
    expect(codes((await s.verify({ tsaCa: tsa.root })).findings)).toEqual(['timestamp-missing']);
    const { checkpoint, token, time } = await stamp(s, tsa);
    for (const check of [await s.packet(), s.verify])
      expect(codes((await check({ tsaCa: other.root })).findings)).toEqual(['timestamp-untrusted']);
    await expect(s.verify({ tsaCa: 'no PEM' })).rejects.toMatchObject({ code: 'invalid-authority' });

    const judge = async (change, tree = parseCheckpoint(change.checkpoint ?? checkpoint)) => {
      const checker = await TimestampChecker.trusting(tsa.root);
      await checker.add({ checkpoint, token, proof: [], ...change }, tree, { position: 1 });
      return codes(checker.finish());
    };
    const day = time.slice(0, 19).replace(/\D/g, '');
    const backdated = Buffer.from(token, 'base64');
    backdated.write('2001', backdated.indexOf(day));
    expect(await judge({})).toEqual([]);
    for (const change of [
      { token: backdated.toString('base64') },
      { token: 'AAAA' },
      { checkpoint: await s.checkpoint() },
    ])
      expect(await judge(change)).toEqual(['timestamp-invalid']);
    expect(await judge({}, { ...parseCheckpoint(checkpoint), root: Buffer.alloc(32) })).toEqual([
      'history-rewritten',
    ]);
  });

  it('are not recorded from a repeated reply, a web page or an authority that is away', async () => {
    const [s, tsa] = [await scene(), await startAuthority()];
    await stamp(s, tsa);
    const size = await s.server.workspace.ledger.size();
    for (const answer of [([first]) => first, () => '<html>']) {
      tsa.answer = answer;
      await expect(stamp(s, tsa)).rejects.toMatchObject({ code: 'timestamp-invalid' });
    }
    tsa.close();
    await expect(stamp(s, tsa)).rejects.toMatchObject({ code: 'authority-unreachable' });
    expect(await s.server.workspace.ledger.size()).toBe(size);
  });

  it('are taken by the server, and then only when due and there is something new', async () => {
    const tsa = await startAuthority();
    const s = await scene({ tsa: tsa.url, tsaCa: tsa.rootFile });
    const { workspace } = s.server;
    await expect.poll(() => workspace.ledger.streamHead('timestamps'), { timeout: 20_000 }).toBeDefined();
    const ifDue = async (everyMs) =>
      takeTimestampIfDue(workspace, operator, await openAuthority(tsa.url), everyMs);
    await s.say();
    expect(await ifDue(60_000)).toBeUndefined();
    expect(await ifDue(0)).toBeDefined();
    expect(await ifDue(0)).toBeUndefined();
    expect((await s.verify({ tsaCa: tsa.root })).timestamps).toHaveLength(2);
  });
});
