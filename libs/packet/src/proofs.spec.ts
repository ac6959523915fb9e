import { Frontier, leafHash } from '@palimpsest/tlog';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { readProofs } from './proofs.js';
import { ProofWriter } from './write/proof-writer.js';

const envelopeAt = (position) => Buffer.from(`event ${position}`);

function rootOver({ from, to }) {
  const tree = new Frontier();
  for (let position = from; position < to; position++) tree.append(leafHash(envelopeAt(position)));
  return tree.root();
}

const fileOf = (pieces) => ({
  path: 'proofs',
  async *read() {
    for await (const piece of pieces) yield Buffer.from(piece);
  },
});

it('leads from any choice of events to the root, and to the root at an earlier size', async () => {
  const property = fc.asyncProperty(
    fc.array(fc.boolean(), { minLength: 1, maxLength: 70, size: 'max' }),
    fc.nat(),
    async (held, n) => {
      const [size, sinceSize] = [held.length, n % (held.length + 1)];
      const positions = [...held.keys()].filter((position) => held[position]);
      const root = rootOver({ from: 0, to: size });
      const writer = new ProofWriter({ subtreeHashes: async (spans) => spans.map(rootOver) }, sinceSize);
      const lines = [];
      for (const position of positions)
        lines.push(await writer.lines([{ position, envelope: envelopeAt(position) }]));
      lines.push(await writer.end({ size, root }));
      const earlierRoot = rootOver({ from: 0, to: sinceSize });
      expect(await readProofs(fileOf(lines), sinceSize)).toMatchObject({
        size,
        root,
        positions,
        earlierRoot,
      });
    },
  );
  await fc.assert(property, { seed: 1 });
});

it.each([
  ['a gap', 2, 4],
  ['an overlap', 0, 2],
  ['a subtree that is not aligned', 1, 3],
  ['an empty span', 1, 1],
])('refuses %s', async (_, from, to) => {
  const hash = rootOver({ from: 0, to: 1 }).toString('base64');
  const lines = [
    { position: 0, leaf: hash },
    { from, to, hash },
  ].map((line) => `${JSON.stringify(line)}\n`);
  await expect(readProofs(fileOf(lines))).rejects.toMatchObject({ code: 'proof-invalid' });
});
