import fc from 'fast-check';
import { expect, test } from 'vitest';
import { packEnvelope, unpackEnvelope, unpackLines } from './packed-envelope.js';

const ENVELOPE =
  '{"actor":"account_b2b495f44911c32b73961fee","body":"ab4e1ae0d90807bf8f45cf43d6f78b275b2fe0b72712f4d36d48a4ebc52b0a0a",' +
  '"idempotency":"juWOTiQhf84iYlSyEJGHhfSr1XueNrF7wmsxDHxh+SA=","meta":{"role":"assistant"},"position":3000,' +
  '"previous":"dD3hKb9aaTO69F5BK8o1geXNPesJ7Yr2+jI2By83Y34=","recordedAt":"2027-01-04T14:07:49.310Z","revision":46,' +
  '"rules":2,"scope":"default","software":"palimpsest/0.1.0","stream":"conv_b752bc9910d6a1cb4d26c362","type":"message.appended","v":1}';
const bytes = Buffer.from(ENVELOPE);

test("a message's envelope is stored in under two fifths of its size", () => {
  expect(packEnvelope(bytes).length).toBeLessThan(0.4 * bytes.length);
});

test('an envelope of format 1 stands for itself, beside a packed one', () => {
  const lines = Buffer.concat([packEnvelope(bytes), Buffer.from('\n'), bytes]);
  expect(unpackLines(lines)).toEqual([ENVELOPE, ENVELOPE]);
});

test('an envelope comes back as it was, with any one byte changed or cut short anywhere', () => {
  const comesBack = (given) => unpackEnvelope(packEnvelope(given)).equals(given);
  const lost = [];
  for (let at = 0; at < bytes.length; at++) {
    if (!comesBack(bytes.subarray(0, at))) lost.push([at]);
    for (let byte = 0; byte < 256; byte++)
      if (!comesBack(Buffer.from(bytes).fill(byte, at, at + 1))) lost.push([at, byte]);
  }
  expect(lost).toEqual([]);
});

test('any bytes unpack, to something that packs and comes back', () => {
  const stored = fc.uint8Array({ max: 0x30, maxLength: 400, size: 'max' });
  const property = fc.property(stored, (given) => {
    const unpacked = unpackEnvelope(Buffer.from(given));
    return unpackEnvelope(packEnvelope(unpacked)).equals(unpacked);
  });
  fc.assert(property, { seed: 1 });
});

test('a page larger than the working buffer comes back whole', () => {
  const line = Buffer.concat([packEnvelope(bytes), Buffer.from('\n')]);
  expect(unpackLines(Buffer.concat(Array(3000).fill(line)))).toEqual([...Array(3000).fill(ENVELOPE), '']);
});
