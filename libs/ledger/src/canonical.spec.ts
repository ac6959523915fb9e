import canonicalize from 'canonicalize';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isCanonical } from './canonical.js';

const accepts = (text) => isCanonical(text, JSON.parse(text));

test.each(['{}', '{"a":[],"b":[{},0,-7,100,1.5,null,true]}', '{"":1,"1":2,"10":3,"9":4}', '{"a":"é\\n😀"}'])(
  'accepts %s',
  (text) => expect(accepts(text)).toBe(true),
);

test.each([
  '{"b":1,"a":2}',
  '{"a":1,"1":2}',
  '{"9":1,"10":2}',
  '{"a":1,"a":1}',
  '{"a":1e2}',
  '{"a":1e3, "b":1}',
  '{"a":-0}',
  '{"a":1.0}',
  '{"a":5e-1}',
  '{"a":9007199254740993}',
  '{"a":"\\u0061"}',
  '{"a":"\\ud83d"}',
  '{"a":"\ud83d"}',
  '[ ]',
  '{"a":{"c":1,"b":2}}',
])('refuses %s', (text) => expect(accepts(text)).toBe(false));

test('agrees with a full serialiser, however a value is written', () => {
  const word = fc.constantFrom('""', '"a"', '"b"', '"1"', '"A"', '"é"', '"\\n"', '"__proto__"');
  const number = fc.constantFrom('0', '-0', '7', '10', '1e1', '100', '1e2', '1e3', '101', '1.5', '15e-1');
  const gap = fc.constantFrom('', '', '', '', '', ' ');
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(word, number, fc.constantFrom('null', 'true')),
      fc.tuple(fc.array(tie('json'), { maxLength: 2 }), gap).map(([items, end]) => `[${items}${end}]`),
      fc
        .array(fc.tuple(word, tie('json')), { maxLength: 3 })
        .map((all) => `{${all.map((pair) => pair.join(':'))}}`),
    ),
  }));
  const agrees = fc.property(json, (text) => accepts(text) === (canonicalize(JSON.parse(text)) === text));
  fc.assert(agrees, { seed: 1, numRuns: 5000 });
});
