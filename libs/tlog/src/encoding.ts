import { HASH_BYTES } from './hash.js';

/** Accepts only the one padded RFC 4648 spelling of some bytes. Node's own decoder skips junk. */
export function decodeBase64(text: string): Buffer | undefined {
  const bytes = Buffer.from(text, 'base64');
  return bytes.toString('base64') === text ? bytes : undefined;
}

export function decodeHash(text: string): Buffer | undefined {
  const bytes = decodeBase64(text);
  return bytes?.length === HASH_BYTES ? bytes : undefined;
}

/** Decodes a size or an index, which must be decimal, with no sign or leading zero, and below 2^53. */
export function decodeCount(text: string): number | undefined {
  return /^(0|[1-9]\d*)$/.test(text) && Number.isSafeInteger(Number(text)) ? Number(text) : undefined;
}

/** Restores a note that a person passed on. Its signature covers line ends, which mail, editors and `$(…)` change. */
export const restoreLineEnds = (note: string): string =>
  note
    .trim()
    .split(/\r\n?|\n/)
    .map((line) => `${line.trim()}\n`)
    .join('');
