import { verifyLedger } from '@palimpsest/operations';
import { verifyPacket } from '@palimpsest/packet';
import { expect, test, vi } from 'vitest';
import { gateFixture, user } from '../support/gate.js';
import { packetBytes, Unpacked } from '../support/packets.js';

const release = vi.hoisted(() => ({ mapping: 2 }));
vi.mock('../../libs/provenance/src/export.js', async (original) => ({
  ...(await original()),
  get MAPPING_VERSION() {
    return release.mapping;
  },
}));

const tooNew = (code) => [
  expect.objectContaining({ code, message: expect.stringContaining('later release') }),
];

async function exported() {
  const gate = await gateFixture();
  return packetBytes(gate.workspace, { conversations: [await gate.start()] });
}

test('a packet of a later format gets one finding, whatever its layout', async () => {
  const files = new Unpacked([
    ['bagit.txt', ''],
    ['signature.txt', 'palimpsest/packet/v3\nanything\n'],
  ]);
  expect((await verifyPacket(await files.zip())).findings).toEqual(tooNew('version-unsupported'));
});

test('a release makes the graph of an earlier mapping, and refuses a later one', async () => {
  const earlier = await exported();
  release.mapping = 3;
  const later = await exported();
  expect((await verifyPacket(earlier)).findings).toEqual([]);
  release.mapping = 2;
  expect((await verifyPacket(later)).findings).toEqual(tooNew('version-unsupported'));
});

test('nothing is decided on, or verified past, an event of later rules', async () => {
  const gate = await gateFixture();
  const stream = await gate.start();
  const events = [{ type: 'conversation.sealed', body: '{}' }];
  const writes = [{ stream, scope: 'default', expected: 'any', events }];
  await gate.ledger.append({ actor: 'operator', rules: 99, writes });
  await expect(gate.append(stream, user('More.'))).rejects.toMatchObject({ code: 'unknown-rules' });
  expect((await verifyLedger(gate.ledger.folders)).findings).toEqual(tooNew('unknown-rules'));
});
