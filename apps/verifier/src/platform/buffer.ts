// `node:buffer`. The package has Node's methods. Its text coding is replaced by the browser's, which is many times
// as fast, and which treats broken UTF-8 as Node does.
import { Buffer as Portable } from 'buffer/index.js';

export const Buffer = Portable as unknown as typeof globalThis.Buffer;

const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
const strictDecoder = new TextDecoder('utf-8', { fatal: true });

const isUtf8Name = (encoding: unknown) =>
  encoding === undefined || encoding === 'utf8' || encoding === 'utf-8';
const asBuffer = (bytes: Uint8Array) => Object.setPrototypeOf(bytes, Portable.prototype) as Buffer;
const view = (bytes: Uint8Array, start?: number, end?: number) =>
  new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length).subarray(start, end);

const { toString, indexOf } = Portable.prototype as unknown as Record<
  'toString' | 'indexOf',
  (...given: unknown[]) => unknown
>;
const from = Portable.from.bind(Portable) as unknown as (...given: unknown[]) => Buffer;

Object.assign(Portable, {
  from(value: unknown, encoding?: unknown, length?: number) {
    if (typeof value === 'string' && isUtf8Name(encoding)) return asBuffer(encoder.encode(value));
    // Like Node, the package reads both alphabets as base64.
    return from(value, encoding === 'base64url' ? 'base64' : encoding, length);
  },
});

Object.assign(Portable.prototype, {
  toString(this: Buffer, encoding?: string, start?: number, end?: number) {
    if (isUtf8Name(encoding)) return decoder.decode(view(this, start, end));
    if (encoding !== 'base64url') return toString.call(this, encoding, start, end);
    return this.toString('base64', start, end).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
  },
  indexOf(this: Buffer, value: unknown, start?: number, encoding?: string) {
    if (typeof value === 'number') return Uint8Array.prototype.indexOf.call(this, value, start);
    return indexOf.call(this, value, start, encoding);
  },
  // The package refuses a plain Uint8Array here, which Node takes.
  equals(this: Buffer, other: Uint8Array) {
    return Portable.compare(this, other) === 0;
  },
  subarray(this: Buffer, start?: number, end?: number) {
    return asBuffer(view(this, start, end));
  },
});

export const isAscii = (bytes: Uint8Array): boolean => bytes.every((byte) => byte < 0x80);

export function isUtf8(bytes: Uint8Array): boolean {
  try {
    strictDecoder.decode(bytes);
    return true;
  } catch {
    return false;
  }
}
