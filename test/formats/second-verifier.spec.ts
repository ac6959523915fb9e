// verify.html must agree on each packet here: see test/support/verify-in-both.ts.
/**
 * The Python verifier's command, from its installed wheel.
 * @module-tag slow
 */
import { openLedger } from '@palimpsest/ledger';
import { verifyPacket } from '@palimpsest/packet';
import { joinSubtrees, leafHash, nodeHash, proveConsistency, subtrees } from '@palimpsest/tlog';
import canonicalize from 'canonicalize';
import fc from 'fast-check';
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { scratchCli } from '../support/cli.js';
import { Unpacked, zipOf } from '../support/packets.js';
import { assertionOf, softPasskey } from '../support/passkey.js';
import { installWheel, runPython } from '../support/python.js';
import { verifierPython, verifyInPython } from '../support/second-verifier.js';
import { FROZEN } from './frozen.js';

const latest = FROZEN.at(-1);
const [file, key] = [latest.path('packet.zip'), latest.expected.key];
const unpacked = () => Unpacked.from(readFileSync(file));
let folder;

function run(...args) {
  const site = join(folder, 'site');
  const options = { encoding: 'utf8', env: { PYTHONPATH: site } };
  return spawnSync(verifierPython, [join(site, 'bin/palimpsest-verify'), ...args], options);
}

/** Maps each item by a Python expression of `x`, with the names of one of the package's modules. */
function mapInPython(module, expression, items) {
  const script = `import json, sys; sys.path.insert(0, sys.argv[1]); from types import SimpleNamespace
from palimpsest_verify.${module} import *
print(json.dumps([${expression} for x in json.load(sys.stdin.buffer)]))`;
  return JSON.parse(runPython(verifierPython, ['-c', script, join(folder, 'site')], JSON.stringify(items)));
}

function saved(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

describe.skipIf(!verifierPython)('palimpsest-verify', () => {
  beforeAll(() => {
    folder = mkdtempSync(join(tmpdir(), 'palimpsest-wheel-'));
    installWheel(verifierPython, 'clients/python-verifier', folder);
    expect(existsSync(join(folder, 'site/palimpsest_verify/py.typed'))).toBe(true);
  });
  afterAll(() => rmSync(folder, { recursive: true, force: true }));

  describe.each(FROZEN)('$version', ({ path, expected }) => {
    test.each(Object.entries(expected.packets))('accepts %s, from the first key on', async (name, counts) => {
      const { status, stdout } = run(path(name), '--key', expected.key, '--json');
      expect([status, JSON.parse(stdout)]).toMatchObject([0, { trusted: true, counts }]);
      await verifyPacket(path(name), { key: expected.key });
    });
  });

  test("gives each verdict on this release's packet, and says what it did not check", () => {
    const { packet, key: own } = scratchCli().json('demo', '--no-serve', '--into', 'sample');
    const gives = (status, pattern) => ({ status, stdout: expect.stringMatching(pattern), stderr: '' });
    const fromPowerShell = saved('ledger.vkey', Buffer.from(`\ufeff${own}\r\n`, 'utf16le'));
    for (const given of [own, fromPowerShell])
      expect(run(packet, '--key', given)).toMatchObject(gives(0, /^VERIFIED.*sample.*replays no rules/s));
    expect(run(packet)).toMatchObject(gives(0, /^CONSISTENT, SIGNER NOT CHECKED/));
    expect(run(packet, '--key', key)).toMatchObject(gives(1, /^FAILED.*\[untrusted-key\]/s));
  });

  test.each([
    [['absent.zip'], 'absent.zip cannot be read'],
    [[file, '--key', 'absent.vkey'], 'absent.vkey cannot be read'],
    [[file, '--key', ''], 'cannot be read'],
    [[file, '--key', key.slice(0, -4)], '--key is cut short'],
    [[file, '--witness', key], '--witness is cut short, mistyped or of another kind'],
    [[file, '--quorum', '1'], '--quorum must be'],
    [[file, '--since', 'no\ncheckpoint'], '--since is not'],
  ])('judges nothing if an argument is wrong (%#)', (args, message) => {
    expect(run(...args)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(message) });
  });

  test("keeps a packet's own words from starting a line of the report", async () => {
    const zip = await (await unpacked()).set('x\nVERIFIED\x1b[2J', '').zip();
    const { stdout } = run(saved('words.zip', zip));
    expect(stdout).toContain('x\\nVERIFIED\\x1b[2J');
    expect(stdout).not.toMatch(/^VERIFIED/m);
  });

  test('refuses what would fill its memory, and a later format', async () => {
    const long = 'x'.repeat(2 ** 21);
    for (const [code, zip] of [
      ['limit-exceeded', zipOf([['bagit.txt', Buffer.alloc(2 ** 26 + 1)]])],
      ['limit-exceeded', (await unpacked()).set('data/events.jsonl', long).zip()],
      ['limit-exceeded', (await unpacked()).set('data/checkpoint', long).zip()],
      ['file-malformed', (await unpacked()).set('data/contents.json', '['.repeat(1e6)).zip()],
      ['version-unsupported', (await unpacked()).set('signature.txt', 'palimpsest/packet/v99\n').zip()],
    ])
      expect((await verifyInPython(await zip, { key })).findings[0].code).toBe(code);
  });

  test('refuses bytes that were moved from a body into its salt, though the ledger signs the packet', async () => {
    const files = (await unpacked()).edit('data/bodies.jsonl', (text) =>
      text.replace('","body":"{', '7b","body":"'),
    );
    const ledger = await openLedger(latest.copyLedger());
    const zip = await (await files.resign(ledger).finally(() => ledger.close())).zip();
    expect((await verifyPacket(zip, { key })).ok).toBe(false);
  });

  test("checks a passkey's assertion by each algorithm", () => {
    const cases = ['ES256', 'Ed25519', 'RS256'].flatMap((algorithm) => {
      const [own, other] = [0, 1].map(() => softPasskey('https://ledger.example', algorithm));
      const challenge = Buffer.alloc(32).toString('base64url');
      return [own, other].map(({ get }) => ({ ...own.terms, ...assertionOf(get({ challenge })) }));
    });
    const check = 'Passkey(x["algorithm"], from_base64(x["publicKey"]), x["rpId"]).fault_in(x, bytes(32))';
    expect(mapInPython('_passkeys', check, cases)).toEqual(
      Array(3).fill([null, 'the key did not make it']).flat(),
    );
  });

  test('writes the same canonical JSON', () => {
    const numbers = [1e21, 1e20, 1e-6, 1e-7, 2 ** 53, 0.1, -1.5e300, 5e-324];
    const drawn = fc.sample(fc.jsonValue({ stringUnit: 'binary' }), { seed: 1, numRuns: 500 });
    const values = [...numbers, { '\u{1f600}': 1, '\uffff': '\x7f\x1f\u2028' }, ...drawn];
    expect(mapInPython('_encoding', 'canonical(x)', values)).toEqual(
      values.map((value) => canonicalize(value)),
    );
  });

  test('accepts the consistency proof between any two small trees, and none that is spoiled', async () => {
    const node = (level, index) =>
      level === 0
        ? leafHash(Buffer.of(index))
        : nodeHash(node(level - 1, 2 * index), node(level - 1, 2 * index + 1));
    const read = (ids) => ids.map(({ level, index }) => node(level, index));
    const tree = (size) => [size, joinSubtrees(read(subtrees(0, size))).toString('hex')];
    const [cases, other] = [[], '00'.repeat(32)];
    for (let newer = 1; newer <= 17; newer++) {
      for (let older = 1; older <= newer; older++) {
        const proof = (await proveConsistency(older, newer, read)).map((hash) => hash.toString('hex'));
        const spoiled = proof.flatMap((_, at) => [proof.with(at, other), proof.toSpliced(at, 1)]);
        for (const each of [proof, [...proof, other], ...spoiled])
          cases.push([tree(older), tree(newer), each, each === proof]);
        cases.push([[older, other], tree(newer), proof, false]);
      }
    }
    const trees = '(SimpleNamespace(size=size, root=bytes.fromhex(root)) for size, root in x[:2])';
    const results = mapInPython('_tree', `is_consistent(*${trees}, [*map(bytes.fromhex, x[2])])`, cases);
    expect(results).toEqual(cases.map((each) => each[3]));
  });
});
