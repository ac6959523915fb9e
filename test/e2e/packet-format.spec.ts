// Steps 1 to 3 and 7 of docs/packets.md, with none of the product's own checks.
import { Workspace } from '@palimpsest/runtime';
import { createHash, createPublicKey, verify } from 'node:crypto';
import { expect, it } from 'vitest';
import { converse, said } from '../support/conversations.js';
import { packetBytes, Unpacked } from '../support/packets.js';
import { scratchLedger } from '../support/scratch-ledger.js';

const hash = (...parts) => parts.reduce((state, part) => state.update(part), createHash('sha256')).digest();

function signedLines(note, verifierKey) {
  const x = Buffer.from(verifierKey.split('+').slice(2).join('+'), 'base64')
    .subarray(1)
    .toString('base64url');
  const key = createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x } });
  const text = note.slice(0, note.lastIndexOf('\n\n') + 1);
  const signature = Buffer.from(note.split(' ').at(-1), 'base64').subarray(4);
  expect(verify(null, Buffer.from(text), key, signature)).toBe(true);
  return text.trimEnd().split('\n');
}

it('can be checked as its manual says', async () => {
  const ledger = await scratchLedger();
  await converse(ledger, 'before', { events: Array(20).fill(said('other')) });
  await converse(ledger, 'chosen', { subject: 'CASE-1', events: [said('山田 "quoted"\n')] });
  await converse(ledger, 'after', { events: Array(9).fill(said('other')) });
  const files = await Unpacked.from(await packetBytes(new Workspace(ledger), { conversations: ['chosen'] }));

  const others = [...files].filter(([path]) => path !== 'signature.txt');
  expect(signedLines(files.get('signature.txt'), ledger.verifierKey)).toEqual([
    'palimpsest/packet/v2',
    ...others.map(([path, text]) => `${hash(text).toString('hex')}  ${path}`),
  ]);

  const proof = files.records('data/proofs.jsonl');
  const stack = [];
  const join = (upper, lower) => ({
    width: lower.width + upper.width,
    hash: hash('\x01', lower.hash, upper.hash),
  });
  for (const line of proof) {
    stack.push({
      width: line.leaf ? 1 : line.to - line.from,
      hash: Buffer.from(line.leaf ?? line.hash, 'base64'),
    });
    while (stack.at(-1).width === stack.at(-2)?.width) stack.push(join(stack.pop(), stack.pop()));
  }
  const root = stack.reduceRight(join);
  expect(signedLines(files.get('data/checkpoint'), ledger.verifierKey)).toEqual([
    ledger.origin,
    `${root.width}`,
    root.hash.toString('base64'),
  ]);

  const leafOf = (line) => ({
    position: JSON.parse(line).position,
    leaf: hash('\x00', line).toString('base64'),
  });
  expect(files.lines('data/events.jsonl').map(leafOf)).toEqual(proof.filter(({ leaf }) => leaf));
  const digestOf = ({ salt, body }) => hash(Buffer.from(salt, 'hex'), body).toString('hex');
  expect(files.records('data/bodies.jsonl').map(digestOf)).toEqual(
    files.records('data/events.jsonl').map(({ body }) => body),
  );
});
