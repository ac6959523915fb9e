import fc from 'fast-check';
import * as nodeBuffer from 'node:buffer';
import * as nodeCrypto from 'node:crypto';
import { Readable } from 'node:stream';
import * as nodeZlib from 'node:zlib';
import { describe, expect, it } from 'vitest';
import * as buffer from './buffer.js';
import { buffer as collect } from './consumers.js';
import * as crypto from './crypto.js';
import * as zlib from './zlib.js';

const SEEDED = { seed: 1 };
const BYTE_ORDER_MARK = [0xef, 0xbb, 0xbf];

describe("the stand-ins agree with Node's modules", () => {
  it('on coding bytes and text, however broken', () => {
    const encodings = fc.constantFrom(undefined, 'latin1', 'hex', 'base64', 'base64url');
    const bytes = fc
      .tuple(fc.boolean(), fc.uint8Array())
      .map(([marked, rest]) => [...(marked ? BYTE_ORDER_MARK : []), ...rest]);
    const use = ({ Buffer, isUtf8, isAscii }, given, encoding) => {
      const held = Buffer.from(given);
      const text = held.toString(encoding);
      const again = Buffer.from(text, encoding);
      const found = [
        isUtf8(held),
        isAscii(held),
        held.indexOf(given[2] ?? 0, 1),
        again.equals(Uint8Array.from(given)),
      ];
      return [text, held.subarray(1, -1).toString(encoding, 1, 5), [...again], ...found];
    };
    fc.assert(
      fc.property(
        bytes,
        encodings,
        (...given) => void expect(use(buffer, ...given)).toEqual(use(nodeBuffer, ...given)),
      ),
      SEEDED,
    );
    expect([...buffer.Buffer.from('a\ud800')]).toEqual([...Buffer.from('a\ud800')]);
  });

  it.each([
    'ed25519',
    'P-256',
    'P-384',
    'P-521',
    'secp256k1',
    'brainpoolP256r1',
    'brainpoolP384r1',
    'brainpoolP512r1',
  ])('on true and false signatures with %s', (namedCurve) => {
    const isEdwards = namedCurve === 'ed25519';
    const { publicKey, privateKey } = nodeCrypto.generateKeyPairSync(isEdwards ? namedCurve : 'ec', {
      namedCurve,
    });
    const form = isEdwards ? { format: 'jwk' } : { format: 'der', type: 'spki' };
    const key = crypto.createPublicKey({ ...form, key: publicKey.export(form) });
    const [digest, message] = [isEdwards ? null : 'SHA-384', Buffer.from('signed')];
    const signature = nodeCrypto.sign(digest, message, privateKey);
    expect(crypto.verify(digest, message, key, signature)).toBe(true);
    expect(crypto.verify(digest, Buffer.from('other'), key, signature)).toBe(false);
    for (const broken of [signature.subarray(1), Buffer.concat([signature, message]), Buffer.alloc(64, 255)])
      expect(crypto.verify(digest, message, key, broken)).toBe(false);
  });

  it('on a compressed stream that is whole, changed, cut short or extended', async () => {
    const packed = nodeZlib.deflateRawSync('The dose is 5 mg. '.repeat(40) + nodeCrypto.hash('sha512', ''));
    async function unpack({ createInflateRaw, crc32 }, bytes) {
      const inflate = Readable.from([bytes.subarray(0, 9), bytes.subarray(9)]).pipe(createInflateRaw());
      return collect(inflate).then(
        (all) => [crc32(all, 7), inflate.bytesWritten],
        ({ message }) => message,
      );
    }
    const changed = [...packed.keys()].map((at) => Buffer.from(packed).fill(packed[at] ^ 0x24, at, at + 1));
    for (const bytes of [packed, packed.subarray(0, -3), Buffer.concat([packed, packed]), ...changed])
      expect(await unpack(zlib, bytes)).toEqual(await unpack(nodeZlib, bytes));
  });
});
