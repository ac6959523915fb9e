import { expect, test, vi } from 'vitest';
import { PackedMap } from './packed-map.js';

test('keeps every change through packing, and unpacks a long value only once', () => {
  const unpack = vi.fn((text) => JSON.parse(text));
  const map = new PackedMap(undefined, unpack);
  const keys = Array.from({ length: 7000 }, (_, key) => `${key}`);
  const textFor = (key) => (key === '0' ? 'é\ud83d'.repeat(999) : key);
  for (let round = 0; round < 3; round++) {
    for (const key of keys) {
      const value = map.get(key) ?? { text: textFor(key), rounds: 0 };
      value.rounds++;
      map.set(key, value);
    }
  }
  expect(keys.map((key) => map.get(key))).toEqual(keys.map((key) => ({ text: textFor(key), rounds: 3 })));
  const unpacked = (key) => unpack.mock.calls.filter(([, each]) => each === key).length;
  expect([unpacked('0'), unpacked('1')]).toEqual([1, 3]);
});
