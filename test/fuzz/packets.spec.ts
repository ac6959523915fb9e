// verify.html must agree on each packet here: see test/support/verify-in-both.ts.
import { openWorkspace } from '@palimpsest/operations';
import { verifyPacket } from '@palimpsest/packet';
import fc from 'fast-check';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { converse } from '../support/conversations.js';
import { packetBytes, Unpacked, zipOf } from '../support/packets.js';
import { settings, TIMEOUT } from './fuzz.js';
import { editJson, editText, jsonEdits, textEdits } from './inputs.js';

const root = mkdtempSync(join(tmpdir(), 'palimpsest-'));
let workspace, key, original, zip;

const zipped = (files) => zipOf(files.entriesUnder().map((entry) => [...entry, { compress: false }]));

beforeAll(async () => {
  workspace = await openWorkspace({ data: join(root, 'data'), keys: join(root, 'keys'), create: {} });
  key = workspace.ledger.verifierKey;
  await converse(workspace.ledger, 'unrelated');
  await converse(workspace.ledger, 'chosen', { subject: 'CASE-1' });
  zip = await packetBytes(workspace, { conversations: ['chosen'] });
  original = await Unpacked.from(zip);
  expect(await verifyPacket(await zipped(original), { key })).toMatchObject({ trusted: true });
});
afterAll(async () => {
  await workspace.close();
  rmSync(root, { recursive: true });
});

/** A copy with one file mutated: as text or, if it is JSON, in its values. */
const mutatedPacket = () =>
  fc
    .tuple(
      fc.constantFrom(...[...original.keys()].filter((path) => !path.endsWith('.pdf'))),
      textEdits,
      jsonEdits,
      fc.nat(),
    )
    .map(([path, text, json, n]) => ({ path, text, json, n }));

function mutate({ path, text, json, n }) {
  const files = new Unpacked(original);
  const edited = (line) => editJson(JSON.parse(line), json);
  if (n % 2 || !path.includes('.json')) files.edit(path, (content) => editText(content, text));
  else if (!path.endsWith('.jsonl')) files.edit(path, edited);
  else
    files.editLines(path, (lines) =>
      lines.map((line, at) => (at === (n >> 1) % lines.length ? edited(line) : line)),
    );
  fc.pre(files.get(path) !== original.get(path));
  return files;
}

describe('a packet', { timeout: TIMEOUT }, () => {
  it('never verifies once a file is mutated, with or without a key', async () => {
    const property = fc.asyncProperty(
      mutatedPacket(),
      fc.boolean(),
      fc.boolean(),
      async (change, rebags, hasKey) => {
        const files = mutate(change);
        if (rebags && change.path.startsWith('data/')) files.rebag();
        const result = await verifyPacket(await zipped(files), hasKey ? { key } : {});
        expect(result).toMatchObject({ ok: false, trusted: false });
      },
    );
    await fc.assert(property, settings(0.2));
  });

  it('gives a result even if the holder of the key signs the mutation, and keeps its events and bodies', async () => {
    const property = fc.asyncProperty(mutatedPacket(), async (change) => {
      const files = await mutate(change).resign(workspace.ledger);
      const { ok } = await verifyPacket(await zipped(files), { key });
      if (/events\.jsonl|contents\.json|checkpoint/.test(change.path)) expect(ok).toBe(false);
      if (ok) expect(files.records('data/bodies.jsonl')).toEqual(original.records('data/bodies.jsonl'));
    });
    await fc.assert(property, settings(0.2));
  });

  it("holds the same files if it verifies after bytes of its zip's directory are overwritten", async () => {
    const fromEnd = fc.noBias(fc.integer({ min: 4, max: zip.length - zip.readUInt32LE(zip.length - 6) }));
    const property = fc.asyncProperty(
      fromEnd,
      fc.uint8Array({ minLength: 1, maxLength: 4 }),
      async (back, bytes) => {
        const damaged = Buffer.from(zip);
        damaged.set(bytes, zip.length - back);
        const { ok } = await verifyPacket(damaged, { key });
        if (ok) expect(await Unpacked.from(damaged)).toEqual(original);
      },
    );
    await fc.assert(property, settings(0.2));
  });
});
