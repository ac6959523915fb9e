import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { decodeText } from './decode.js';
import { complainAbout, readDocument } from './document.js';
import { jsonFault } from './json.js';
import { schemaCheck } from './schema.js';
import { readText } from './text.js';

describe('text', () => {
  const marked = (encoding) => Buffer.from('\ufeffZoë 😀', encoding);

  it('is UTF-8, or what its byte order mark declares', () => {
    for (const bytes of [
      Buffer.from('Zoë 😀'),
      marked('utf8'),
      marked('utf16le'),
      marked('utf16le').swap16(),
    ])
      expect(decodeText(bytes, 'a.txt')).toBe('Zoë 😀');
  });

  it.each([Buffer.from('Zoë', 'latin1'), Buffer.from('Zoe', 'utf16le')])('is never guessed (%#)', (bytes) =>
    expect(() => decodeText(bytes, 'a.txt')).toThrow('a.txt is not UTF-8 text'),
  );

  it('names a file that is absent, a folder or too large', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'palimpsest-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    writeFileSync(join(folder, 'large'), Buffer.alloc(2 ** 20 + 1, 'a'));
    await expect(readText(join(folder, 'absent'))).rejects.toThrow('absent does not exist');
    await expect(readText(folder)).rejects.toThrow('is a folder');
    await expect(readText(join(folder, 'large'), 2 ** 20)).rejects.toThrow('large is larger than 1 MiB');
  });
});

describe('a document', () => {
  const read = (text) => readDocument(text, 'a.yaml', 'sample');
  const numbered = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join('\n');

  it('keeps its lines inside a code fence, whatever ends them', () => {
    const { value, complain } = read('```yaml\ra: 1\r\nb: 1.10\n```\n');
    expect(value).toEqual({ a: 1, b: '1.10' });
    expect(complain(['b'], 'is odd.').message).toBe('a.yaml, line 3: b is odd.');
  });

  it('may share one value among hundreds of keys', () => {
    const { value } = read(`usual: &usual { a: 1 }\n${numbered(300, (n) => `key${n}: { <<: *usual }`)}`);
    expect(value.key299).toEqual({ a: 1 });
  });

  it.each([
    ['a: 1\nb: 2\n"a": 3', /line 3: .* the key a appears twice/],
    ['a: 1\n---\nb: 2', /line 2: .* more than one document/],
    ['a:\u00a01\nb: 2', /line 1: .* no-break space/],
    ['// Mine\n{"a": 1}', /line 1: .* A comment begins with #/],
    ['['.repeat(20_000), /nests deeper than 256/],
    [`a: ${'b: '.repeat(20_000)}`, /nests deeper than 256/],
    [`- &a 1\n${numbered(10_001, () => '- *a')}`, /over 10000 aliases/],
    [`- &a0 x\n${numbered(40, (n) => `- &a${n + 1} [*a${n}, *a${n}]`)}`, /aliases that cannot be expanded/],
  ])('is refused with the cause (%#)', (text, message) => expect(() => read(text)).toThrow(message));

  it('may spell a listed word in any letter case, but not a key', () => {
    const words = { enum: ['low', 'high'] };
    const check = schemaCheck({ propertyNames: words, additionalProperties: words });
    const complain = complainAbout('sample');
    expect(check({ low: 'HIGH' }, complain)).toEqual({ low: 'high' });
    expect(() => check({ low: 'higher' }, complain)).toThrow('low must be one of: low, high.');
    expect(() => check({ LOW: 'high' }, complain)).toThrow('LOW must be one of: low, high.');
  });
});

it('finds the line of a fault in JSON', async () =>
  expect(await jsonFault('{\n"a": 1,\n}')).toEqual({ line: 3, reason: 'property name expected' }));
