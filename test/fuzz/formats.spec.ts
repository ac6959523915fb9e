import { tryParse } from '@palimpsest/claude';
import { nestsDeeperThan, RawJson, stringify } from '@palimpsest/json';
import { parseEnvelope } from '@palimpsest/ledger';
import { parsePeriod } from '@palimpsest/runtime';
import {
  cosign,
  cosignedAt,
  cosigner,
  ed25519Signer,
  formatAddCheckpoint,
  formatTlogProof,
  isCheckpointSignedBy,
  openHandover,
  parseAddCheckpoint,
  parseCheckpoint,
  parseNote,
  parseTlogProof,
  parseVerifierKeys,
  parseWitnessKey,
  signCheckpoint,
  signHandover,
} from '@palimpsest/tlog';
import fc from 'fast-check';
import { generateKeyPairSync } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { expiryOf } from '../../libs/identity/src/accounts/expiry.js';
import { parseQuery } from '../../libs/inspection/src/sparql/parse-query.js';
import { canonicalJson } from '../../libs/ledger/src/canonical.js';
import { parseStoreUrl } from '../../libs/store/src/store-url.js';
import { formatManifest, parseManifest } from '../../libs/packet/src/bag/manifest.js';
import { fuzzParsers, settings, TIMEOUT } from './fuzz.js';

const newSigner = () => ed25519Signer('ledger.example/a', generateKeyPairSync('ed25519').privateKey);
const [signer, next] = [newSigner(), newSigner()];
const root = Buffer.alloc(32, 7);
const checkpoint = await signCheckpoint({ origin: signer.key.name, size: 12, root }, signer);
const witness = cosigner('witness.example', generateKeyPairSync('ed25519').privateKey);
const cosigned = checkpoint.note + (await cosign(parseNote(checkpoint.note).text, witness, new Date(1000)));
const envelope = {
  ...{ v: 1, position: 3, stream: 'conv_1', revision: 1, previous: root.toString('base64') },
  ...{
    scope: 'default',
    type: 'message.appended',
    actor: 'operator',
    recordedAt: '2026-03-09T09:00:00.000Z',
  },
  ...{ body: root.toString('hex'), rules: 1, software: '1', meta: { role: 'user', 10: 1, 9: 'é' } },
  ...{ relies: [{ stream: 'contract_1', revision: 0 }], subjects: ['subject_1'] },
};

/** The value, put together from the scanner's slices alone. */
function sliced(raw) {
  if (raw.text.startsWith('[')) return raw.items().map(sliced);
  if (!raw.text.startsWith('{')) return JSON.parse(raw.text);
  return Object.fromEntries([...raw.members()].map(([key, member]) => [key, sliced(member)]));
}

const depthOf = (value) =>
  typeof value === 'object' && value
    ? 1 +
      Object.values(value)
        .map(depthOf)
        .reduce((a, b) => Math.max(a, b), 0)
    : 0;

function readJson(text) {
  const raw = tryParse(text, 'body');
  if (!raw) return expect(() => JSON.parse(text)).toThrow(SyntaxError);
  const expected = JSON.stringify(JSON.parse(text));
  expect(JSON.stringify(sliced(new RawJson(raw.text)))).toBe(expected);
  expect(stringify([raw])).toBe(`[${text.trim()}]`);
  if (text.trim().startsWith('{')) expect(JSON.stringify(raw.with({}).value)).toBe(expected);
}

const UTC = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/;
const NOW = new Date('2026-01-01T00:00:00Z');

fuzzParsers({
  'raw JSON': {
    texts: [
      ' { "a\\"" : [ 1 , -2.50e+3 , "\\\\" , [ ] , { } ] ,\r\n\t"2":null,"1":"]}\\ud83d" } ',
      '[1,[2]]',
    ],
    values: [envelope],
    read: readJson,
  },
  envelopes: {
    texts: [canonicalJson(envelope)],
    values: [envelope],
    read(text) {
      const { envelope: read, fault } = parseEnvelope(Buffer.from(text));
      if (read) expect(canonicalJson(read)).toBe(text.toWellFormed());
      else expect(fault).toMatch(/^(is|has) /);
    },
  },
  checkpoints: {
    texts: [checkpoint.note],
    read(text) {
      const read = parseCheckpoint(text);
      if (isCheckpointSignedBy(read, signer.key)) expect(read).toEqual({ ...checkpoint, note: text });
    },
  },
  'requests to a witness': {
    texts: [formatAddCheckpoint({ oldSize: 3, proof: [root, root], checkpoint })],
    read: (text) => expect(formatAddCheckpoint(parseAddCheckpoint(text))).toBe(text),
  },
  cosignatures: {
    texts: [cosigned],
    read(text) {
      const time = cosignedAt(parseNote(text), witness.key);
      if (time) expect([time.getTime(), parseCheckpoint(text).root]).toEqual([1000, root]);
    },
  },
  "witnesses' keys": {
    texts: [witness.key.text],
    read: (text) => expect(parseWitnessKey(text).text).toBe(witness.key.text),
  },
  'verifier keys': {
    texts: [signer.key.text, `${signer.key.text}\n${next.key.text}\n`],
    read(text) {
      for (const key of parseVerifierKeys(text)) expect([signer.key.text, next.key.text]).toContain(key.text);
    },
  },
  'inclusion proofs': {
    texts: [formatTlogProof({ index: 3, proof: [root, root], checkpoint, extra: Buffer.from('more') })],
    read: (text) => expect(formatTlogProof(parseTlogProof(text))).toBe(text),
  },
  handovers: {
    texts: [await signHandover(signer.key, 'terms', { old: signer, next })],
    read(text) {
      const read = openHandover(text);
      if (read)
        expect([read.from.text, read.to.text, read.terms]).toEqual([signer.key.text, next.key.text, 'terms']);
    },
  },
  'store URLs': {
    texts: [
      'postgres://app:s3cret@db.example:5432/ledger?schema=audit&sslmode=require',
      'kurrentdb+discover://app:s3cret@a.example:2113,[::1]:2113?tls=false&stream=log&sql=postgres://app:s3cret@db.example/x',
    ],
    read(text) {
      const { kind, name } = parseStoreUrl(text);
      expect(name.startsWith(`${kind}://`)).toBe(true);
      if (text.split('://app:s3cret@').length === text.split('s3cret').length)
        expect(name).not.toContain('s3cret');
    },
  },
  periods: {
    texts: ['2026-03-31', '2026-03-31 17:00:05.25+02:00', '9999-12-31T23:00-05:00', '0000-01-01T01:00+05:00'],
    read: (text) => expect(parsePeriod({ to: text }).to).toMatch(UTC),
  },
  'expiry times': {
    texts: ['90d', '12h', '2026-03-31', '2026-03-31T17:00:00.5+02:00'],
    read: (text) => expect(expiryOf(text, NOW)).toMatch(UTC),
  },
  'SPARQL queries': {
    texts: [
      'PREFIX ex: <http://example.org/> # all\nSELECT ?a (COUNT(*) AS ?n) { ?a ex:b "c"@en ; prov:used+ ?d FILTER(?d > 1) } GROUP BY ?a LIMIT 5',
    ],
    share: 0.3,
    read: (text) => parseQuery(text),
  },
});

it('checks a query as the engine reads it, where a carriage return ends a comment', () =>
  expect(() => parseQuery('ASK { # Look\r SERVICE <urn:other> { ?a ?b ?c }\n}')).toThrow(
    'SERVICE is refused',
  ));

describe('round trips', { timeout: TIMEOUT }, () => {
  it('the scanner slices any JSON, however it is spaced, as JSON.parse reads it', () => {
    const property = fc.property(
      fc.jsonValue({ stringUnit: 'binary' }),
      fc.constantFrom('', ' ', '\r\n\t'),
      (value, space) => {
        const text = JSON.stringify(value, null, space);
        readJson(text);
        const depth = depthOf(value);
        expect([nestsDeeperThan(text, depth), depth === 0 || nestsDeeperThan(text, depth - 1)]).toEqual([
          false,
          true,
        ]);
      },
    );
    fc.assert(property, settings());
  });

  it('a manifest gives back any path', () => {
    const name = fc.string({ unit: fc.constantFrom(...'a2%50D \t\r\n/é\u2028\u0085') });
    const property = fc.property(fc.array(name), (names) => {
      const manifest = new Map(names.map((each) => [`data/${each}`, root.toString('hex')]));
      expect(parseManifest(formatManifest(manifest))).toEqual(manifest);
    });
    fc.assert(property, settings());
  });
});
