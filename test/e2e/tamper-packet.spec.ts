// verify.html must agree on each packet here: see test/support/verify-in-both.ts.
import { createAccount } from '@palimpsest/identity';
import { openWorkspace } from '@palimpsest/operations';
import { verifyPacket } from '@palimpsest/packet';
import { newStream, operator } from '@palimpsest/runtime';
import { leafHash } from '@palimpsest/tlog';
import fc from 'fast-check';
import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { appendTo, converse, said } from '../support/conversations.js';
import { packetBytes, sha256, Unpacked, zipOf } from '../support/packets.js';
import { scratchFolders, scratchLedger } from '../support/scratch-ledger.js';
import { slow } from '../support/tiers.js';

const [EVENTS, BODIES, PROOFS, CONTENTS] = [
  'events.jsonl',
  'bodies.jsonl',
  'proofs.jsonl',
  'contents.json',
].map((name) => `data/${name}`);

const root = mkdtempSync(join(tmpdir(), 'palimpsest-'));
let workspace, ledger, key, bytes, original, conversation, account;
/** The position of a message in the middle of the conversation, and of the conversation's last. */
let middle, last;

beforeAll(async () => {
  workspace = await openWorkspace({ data: join(root, 'data'), keys: join(root, 'keys'), create: {} });
  ({ ledger } = workspace);
  key = ledger.verifierKey;
  account = (
    await createAccount(workspace, operator, {
      username: 'intake',
      kind: 'service',
      grants: [{ role: 'app' }],
    })
  ).stream;
  conversation = await converse(ledger, 'chosen', { actor: account, subject: 'CASE-1' });
  await converse(ledger, 'unrelated');
  middle = (await appendTo(ledger, conversation, [said('The dose is 40 mg')])).position;
  last = (await appendTo(ledger, conversation, [said('Noted'), said('Withdrawn')])).position;
  bytes = await packetBytes(workspace, { conversations: ['chosen'] });
  original = await Unpacked.from(bytes);
});
afterAll(async () => {
  await workspace.close();
  rmSync(root, { recursive: true });
});

const copy = () => new Unpacked(original);
const at = (position) => (line) => JSON.parse(line).position === position;
const without = (isDropped) => (lines) => lines.filter((line) => !isDropped(line));
const change = (position, edit) => (lines) =>
  lines.flatMap((line) => (at(position)(line) ? edit(line) : line));
const swap = (position) => (lines) => {
  const index = lines.findIndex(at(position));
  return lines.toSpliced(index, 2, lines[index + 1], lines[index]);
};

async function findingsOf(packet) {
  const result = await verifyPacket(packet instanceof Unpacked ? await packet.zip() : packet, { key });
  expect(result).toMatchObject({ ok: false, trusted: false });
  return result.findings;
}
const expectFinding = async (packet, finding) =>
  expect(await findingsOf(packet)).toContainEqual(expect.objectContaining(finding));

/** Leaves events out so that the proof still leads to the checkpoint. */
function leaveOut(files, isLeftOut) {
  const positions = files
    .records(EVENTS)
    .filter(isLeftOut)
    .map(({ position }) => position);
  const isDropped = (line) => positions.includes(JSON.parse(line).position);
  const asSubtree = ({ position, leaf }) => JSON.stringify({ from: position, to: position + 1, hash: leaf });
  return files
    .editLines(EVENTS, without(isDropped))
    .editLines(BODIES, without(isDropped))
    .editLines(PROOFS, (lines) =>
      lines.map((line) => (isDropped(line) ? asSubtree(JSON.parse(line)) : line)),
    );
}

describe('a packet that was not changed', () => {
  it('verifies however it is zipped, and as a folder', async () => {
    const stored = original.entriesUnder('').map((entry) => [...entry, { compress: false }]);
    const folder = original.writeTo(join(scratchFolders().root, 'unpacked', 'bag'));
    const forms = [
      bytes,
      await zipOf([['other/'], ['other/data/'], ...original.entriesUnder('other/').reverse()]),
      await zipOf(stored, { forceZip64Format: true }),
      await copy().rebag().zip(),
      await (await copy().resign(ledger)).zip(),
      folder,
      join(folder, '..'),
    ];
    for (const form of forms)
      expect(await verifyPacket(form, { key })).toMatchObject({ findings: [], ok: true, trusted: true });
  });

  it('verifies as the Finder zips it, and says what it did not read', async () => {
    const added = [
      'bag/data/.DS_Store',
      '__MACOSX/._bag',
      '__MACOSX/bag/data/._report.pdf',
      'bag/._bagit.txt',
    ];
    const zip = await zipOf([['__MACOSX/'], ...added.map((path) => [path, 'x']), ...original.entriesUnder()]);
    const result = await verifyPacket(zip, { key });
    expect(result).toMatchObject({ findings: [], trusted: true });
    expect(result.notEstablished.join()).toContain('bag/data/.DS_Store');
  });

  it('is consistent but not trusted without a key', async () => {
    const result = await verifyPacket(bytes);
    expect(result).toMatchObject({ ok: true, trusted: false });
    expect(result.notEstablished[0]).toMatch(/Who signed/);
  });

  it('is untrusted under another key, and when another key signed it', async () => {
    const other = await scratchLedger();
    const { findings, trusted } = await verifyPacket(bytes, { key: other.verifierKey });
    expect([trusted, ...new Set(findings.map(({ code }) => code))]).toEqual([false, 'untrusted-key']);
    const resigned = await (await copy().resign(other)).zip();
    await expectFinding(resigned, { code: 'untrusted-key', file: 'signature.txt' });
    expect((await verifyPacket(resigned)).ok).toBe(false);
  });
});

describe('with the manifests made again', () => {
  const files = () => [...original.keys()].filter((path) => !path.includes('manifest'));

  it('names any file that was changed or removed', async () => {
    for (const file of files()) {
      await expectFinding(
        copy()
          .edit(file, (text) => `${text}\n`)
          .rebag(),
        { file },
      );
      const lacking = copy();
      lacking.delete(file);
      await expectFinding(lacking.rebag(), { code: 'file-missing', file });
    }
  });

  it('names a file in which any line was removed, repeated or moved', slow, async () => {
    const edits = [
      (lines, n) => lines.toSpliced(n, 1),
      (lines, n) => lines.toSpliced(n, 0, lines[n]),
      (lines, n) => [lines[n], ...lines.toSpliced(n, 1)],
    ];
    const property = fc.asyncProperty(
      fc.constantFrom(...files().filter((file) => !file.endsWith('.pdf'))),
      fc.constantFrom(...edits),
      fc.nat(),
      async (file, edit, n) => {
        const edited = copy()
          .editLines(file, (lines) => edit(lines, n % lines.length))
          .rebag();
        fc.pre(edited.get(file) !== original.get(file));
        await expectFinding(edited, { file });
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 80 });
  });

  it.each([
    'data/extra.txt',
    'extra.txt',
    'fetch.txt',
    'manifest-md5.txt',
    'data/._extra',
    '__MACOSX/bagit.txt',
  ])('names the added file %s', (file) =>
    expectFinding(copy().set(file, 'added\n').rebag(), { code: 'file-unexpected', file }),
  );

  it('names a manifest that was reordered', () => {
    const file = 'tagmanifest-sha256.txt';
    return expectFinding(
      copy().editLines(file, (lines) => lines.reverse()),
      { code: 'file-changed', file },
    );
  });

  it.each([
    ['event-altered', EVENTS, () => change(middle, (line) => line.replace('"user"', '"assistant"'))],
    ['event-altered', EVENTS, () => change(middle, (line) => `${line}\r`)],
    ['event-altered', EVENTS, () => change(middle, (line) => line.slice(0, 50))],
    ['event-missing', EVENTS, () => without(at(middle))],
    ['event-misplaced', EVENTS, () => swap(middle)],
    ['event-unexpected', EVENTS, () => change(middle, (line) => [line, line])],
    ['body-altered', BODIES, () => change(middle, (line) => line.replace('40 mg', '10 mg'))],
    ['body-missing', BODIES, () => without(at(middle))],
    ['body-missing', BODIES, () => swap(middle)],
    ['body-unexpected', BODIES, () => change(middle, (line) => [line, line])],
  ])('finds %s first, and names the event (%#)', async (code, file, edit) => {
    const [first] = await findingsOf(copy().editLines(file, edit()).rebag());
    expect(first).toMatchObject({ code, file, position: middle });
  });

  it('names an event whose leaf was changed in the proof too', async () => {
    const files = copy().editLines(
      EVENTS,
      change(last, (line) => line.replace('"user"', '"system"')),
    );
    const leaf = leafHash(Buffer.from(files.lines(EVENTS).find(at(last)))).toString('base64');
    files.editLines(
      PROOFS,
      change(last, () => JSON.stringify({ position: last, leaf })),
    );
    expect((await findingsOf(files.rebag())).slice(0, 2)).toMatchObject([
      { code: 'head-mismatch', position: last },
      { code: 'proof-invalid' },
    ]);
  });

  it('names a changed graph even if the signed list was edited to match', async () => {
    const file = 'data/provenance.ttl';
    const files = copy().edit(file, (text) => text.replace('CASE-1', 'CASE-2'));
    files.edit('signature.txt', (text) => text.replace(sha256(original.get(file)), sha256(files.get(file))));
    files.edit('manifest-sha256.txt', (text) =>
      text.replace(sha256(original.get(file)), sha256(files.get(file))),
    );
    await expectFinding(files, { code: 'signature-invalid' });
    await expectFinding(files, { code: 'graph-differs', file });
  });
});

describe('signed again with the real key', () => {
  const expectFirst = async (files, finding) =>
    expect((await findingsOf(await files.resign(ledger)))[0]).toMatchObject(finding);

  it('may not leave out an event', async () => {
    const lacking = (position) => leaveOut(copy(), (event) => event.position === position);
    await expectFirst(lacking(middle), { code: 'revision-gap', position: middle + 1 });
    await expectFirst(lacking(last), { code: 'event-missing', stream: conversation });
    await expectFirst(lacking(0), { code: 'event-missing', position: 0 });
    await expectFirst(lacking(last + 1), { code: 'event-missing', file: EVENTS });
  });

  it('may not leave out a stream, nor strike it from the contents', async () => {
    const files = leaveOut(copy(), ({ stream }) => stream === conversation);
    await expectFirst(files, { code: 'stream-missing', stream: conversation });
    files.editLines(
      CONTENTS,
      without((line) => line.includes(conversation)),
    );
    await expectFirst(files, { code: 'export-mismatch', file: CONTENTS });
  });

  it('may not leave out a body, nor call it withheld afterwards', async () => {
    const files = copy().editLines(BODIES, without(at(middle)));
    await expectFirst(files, { code: 'body-missing', position: middle });
    expect((await verifyPacket(await files.zip())).counts).toMatchObject({ missing: 1, withheld: 1 });
    files.edit(CONTENTS, (text) => text.replace('"chosen","withheld":[]', '"chosen","withheld":[[3,3]]'));
    await expectFirst(files, { code: 'export-mismatch' });
  });

  it('may not gain or lose a file', async () => {
    await expectFirst(copy().set('data/note.txt', 'Approved\n'), {
      code: 'file-unexpected',
      file: 'data/note.txt',
    });
    const files = copy();
    files.delete('data/events.csv');
    await expectFirst(files, { code: 'file-missing', file: 'data/events.csv' });
  });

  it('may not carry other results than its events give', async () => {
    const file = 'data/results.jsonl';
    const edits = [
      (lines) => lines.map((line) => line.replace('"messages":', '"messages":1')),
      (lines) => lines.slice(0, -1),
      (lines) => [...lines, lines.at(-1)],
      () => [],
    ];
    for (const edit of edits)
      await expectFirst(copy().editLines(file, edit), { code: 'results-differ', file });
    const later = copy().edit(file, (text) => text.replace('"version":1', '"version":2'));
    await expectFirst(later, { code: 'version-unsupported', file });
  });

  it('may not pass for a packet of format 1, which has no results', async () => {
    const files = copy().edit('signature.txt', (text) => text.replace('packet/v2', 'packet/v1'));
    await expectFirst(files, { code: 'file-malformed', file: 'signature.txt' });
    files.edit(CONTENTS, (text) => text.replace('"format":2', '"format":1'));
    await expectFirst(files, { code: 'export-mismatch', file: CONTENTS });
  });

  it.each(['ttl', 'jsonld', 'json'])(
    'may not carry another graph as %s, but may lay it out otherwise',
    async (extension) => {
      const file = `data/provenance.${extension}`;
      await expectFirst(
        copy().edit(file, (text) => text.replace('CASE-1', 'CASE-2')),
        { code: 'graph-differs', file },
      );
      const spaced = await copy()
        .edit(file, (text) => `\n${text}`)
        .resign(ledger);
      expect((await verifyPacket(await spaced.zip(), { key })).findings).toEqual([]);
    },
  );

  it('may not omit a stream that is relied on, even by recording an export that omits it', async () => {
    const files = leaveOut(copy(), ({ stream, type }) => stream === account || type === 'packet.exported');
    files.editLines(
      CONTENTS,
      without((line) => line.includes(account)),
    );
    files.edit(CONTENTS, (text) => text.replace(',\n]', '\n]'));
    const meta = {
      mapping: 1,
      streams: JSON.parse(files.get(CONTENTS)).streams.length,
      contents: sha256(files.get(CONTENTS)),
      size: last + 1,
    };
    const { position, leaf } = await appendTo(ledger, newStream('export'), [
      { type: 'packet.exported', meta },
    ]);
    for await (const [{ envelope, salt }] of ledger.readBytes({ from: position })) {
      files.edit(EVENTS, (text) => `${text}${envelope}\n`);
      files.edit(
        BODIES,
        (text) => `${text}${JSON.stringify({ position, salt: salt.toString('hex'), body: '{}' })}\n`,
      );
    }
    files.edit(PROOFS, (text) => `${text}${JSON.stringify({ position, leaf })}\n`);
    files.set('data/checkpoint', (await ledger.checkpoint()).note);
    await expectFinding(await files.resign(ledger), { code: 'stream-missing', stream: account });
  });

  it('fails an event that the rules would have refused', async () => {
    const { stream: actor } = await createAccount(workspace, operator, { username: 'no-role' });
    const stream = await converse(ledger, 'unauthorised', { actor });
    const [first] = await findingsOf(await packetBytes(workspace, { conversations: [stream] }));
    expect(first).toMatchObject({ code: 'no-authority', stream });
  });
});

describe('the zip itself', () => {
  const withEntry = (...entry) => zipOf([...original.entriesUnder(), entry]);
  const renamed = (zip, from, to) => Buffer.from(zip.toString('latin1').replaceAll(from, to), 'latin1');

  it('holds nothing beside the bag, and nothing twice', async () => {
    await expectFinding(await withEntry('beside.txt', 'x'), { code: 'file-unexpected', file: 'beside.txt' });
    await expectFinding(await withEntry('bag/empty/'), { code: 'file-unexpected', file: 'bag/empty' });
    await expectFinding(await withEntry(`bag/${EVENTS}`, original.get(EVENTS)), { code: 'entry-duplicate' });
    await expectFinding(await zipOf(original.entriesUnder(), { comment: 'Approved' }), {
      code: 'zip-damaged',
    });
  });

  it('holds no path that escapes, and no link', async () => {
    for (const path of ['../a', '..\\a', '/a/b', 'C:/a']) {
      await expectFinding(renamed(await withEntry('Z~Z~', 'x'), 'Z~Z~', path), { code: 'entry-unsafe' });
    }
    await expectFinding(await withEntry('bag/link', 'bagit.txt', { mode: 0o120777 }), {
      code: 'entry-unsafe',
    });
    const folder = original.writeTo(scratchFolders().root);
    symlinkSync('bagit.txt', join(folder, 'link'));
    await expectFinding(folder, { code: 'entry-unsafe', file: 'link' });
  });

  it('holds no entry that its directory omits or names otherwise', async () => {
    const hiding = await withEntry('bag/hidden', 'x');
    hiding.writeUInt16LE(original.size, hiding.length - 12);
    await expectFinding(hiding, { code: 'zip-damaged' });
    const otherDirectory = Buffer.from(bytes);
    otherDirectory.writeUInt32LE(46, bytes.length - 10);
    await expectFinding(otherDirectory, { code: 'zip-damaged' });
    const twoNames = await original.zip();
    twoNames.write('bag/README.exe', twoNames.indexOf('bag/README.txt'));
    await expectFinding(twoNames, { code: 'zip-damaged', file: 'bag/README.txt' });
  });

  it('is refused unread if it is over a limit', async () => {
    const many = Array.from({ length: 1001 }, (_, n) => [`bag/${n}`, '', { compress: false }]);
    const claiming = await withEntry('bag/data/large', 'x');
    claiming.writeUInt32LE(2 ** 31, claiming.lastIndexOf('PK\x01\x02') + 24);
    for (const zip of [await zipOf(many), claiming])
      expect(await findingsOf(zip)).toMatchObject([{ code: 'limit-exceeded' }]);
  });

  it('stops reading a file that is larger than it says', async () => {
    const lying = await zipOf([
      ...original.entriesUnder().filter(([path]) => !path.endsWith('.csv')),
      ['bag/data/events.csv', Buffer.alloc(2 ** 20)],
    ]);
    lying.writeUInt32LE(10, lying.lastIndexOf('PK\x01\x02') + 24);
    await expectFinding(lying, {
      code: 'zip-damaged',
      message: expect.stringContaining('larger than the zip says'),
    });
  });

  it('is a finding, never a crash, if it is cut short, extended or no zip', async () => {
    for (const broken of [
      bytes.subarray(0, -1),
      bytes.subarray(0, 999),
      Buffer.concat([bytes, bytes]),
      Buffer.alloc(0),
    ]) {
      await expectFinding(broken, { code: 'zip-damaged' });
    }
    await expectFinding(await zipOf([['notes.txt', 'x']]), { code: 'file-missing', file: 'bagit.txt' });
  });

  it('passes with a flipped bit only if it still unpacks to the same files', slow, async () => {
    const property = fc.asyncProperty(fc.nat(bytes.length - 1), fc.nat(7), async (offset, bit) => {
      const flipped = Buffer.from(bytes);
      flipped[offset] ^= 1 << bit;
      if ((await verifyPacket(flipped, { key })).ok) expect(await Unpacked.from(flipped)).toEqual(original);
    });
    await fc.assert(property, { seed: 1, numRuns: 150 });
  });
});
