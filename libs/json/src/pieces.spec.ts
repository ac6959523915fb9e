import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { stringifyInPieces } from './pieces.js';
import { RawJson, stringify } from './raw-json.js';

const piecesOf = (value) => Readable.from(stringifyInPieces(value)).toArray();

test.each(['', 'x'])('pieces give the bytes of `stringify` (offset "%s")', async (offset) => {
  const items = [
    new RawJson('{"2":1.0,"1":12345678901234567890}'),
    offset + '😀'.repeat(400_000),
    undefined,
    [],
  ];
  const turns = RawJson.ofItems([1, 300, 90_000, 400_000].map((length) => RawJson.of('é'.repeat(length))));
  const twice = RawJson.ofMembers(new Map(Object.entries({ turns, again: turns, 2: items[0] })));
  const rest = { absent: undefined, at: new Date(0), none: null, empty: {}, big: 1n, items, twice };
  const lazy = async function* (all) {
    yield* all;
  };
  const pieces = await piecesOf({ ...rest, lazy: lazy(items), idle: lazy([]) });
  const bytes = Buffer.concat(pieces);
  expect(bytes.equals(Buffer.from(stringify({ ...rest, lazy: items, idle: [] })))).toBe(true);
  expect(Math.max(...pieces.map((piece) => String(piece).length))).toBeLessThan(300_000);
});

test('an item is asked for only when the pieces before it have been taken', async () => {
  let given = 0;
  async function* items() {
    while (++given < 100) yield 'x'.repeat(1_000_000);
  }
  const pieces = stringifyInPieces({ items: items() });
  await pieces.next();
  await pieces.next();
  expect(given).toBe(1);
});
