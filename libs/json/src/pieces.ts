import { RawJson, stringify } from './raw-json.js';

const PIECE_LENGTH = 256 * 1024;
/** A shorter text costs less to encode again than to remember. */
const LEAST_REMEMBERED = 256;

/** A `RawJson` here is one that others are made of, so it may well be written many times. */
type Part = string | RawJson | AsyncIterable<unknown>;

const encoded = new WeakMap<RawJson, Buffer>();

function bytesOf(raw: RawJson): Buffer {
  let bytes = encoded.get(raw);
  if (!bytes) encoded.set(raw, (bytes = Buffer.from(raw.text)));
  return bytes;
}

function splitMembers(members: Iterable<[string, unknown]>, parts: Part[], isShared: boolean): void {
  let separator = '';
  parts.push('{');
  for (const [key, member] of members) {
    if (member === undefined) continue;
    parts.push(`${separator}${JSON.stringify(key)}:`);
    split(member, parts, isShared);
    separator = ',';
  }
  parts.push('}');
}

/** Adds the value's text to `parts`, without joining the texts that it holds. */
function split(value: unknown, parts: Part[] = [], isShared = false): Part[] {
  if (value instanceof RawJson) {
    const { length } = value.text;
    if (value.parts) split(value.parts, parts, true);
    else parts.push(isShared && length >= LEAST_REMEMBERED && length <= PIECE_LENGTH ? value : value.text);
  } else if (typeof value !== 'object' || value === null || 'toJSON' in value) parts.push(stringify(value));
  else if (Symbol.asyncIterator in value) parts.push(value as AsyncIterable<unknown>);
  else if (Array.isArray(value)) {
    parts.push('[');
    for (const [at, item] of value.entries()) {
      if (at > 0) parts.push(',');
      split(item, parts, isShared);
    }
    parts.push(']');
  } else splitMembers(value instanceof Map ? value : Object.entries(value), parts, isShared);
  return parts;
}

/** Collects the next piece. Texts that follow each other are encoded together. */
class Piece {
  length = 0;
  #chunks: Buffer[] = [];
  #text = '';

  add(part: string | Buffer): void {
    this.length += part.length;
    if (typeof part === 'string') this.#text += part;
    else {
      this.#chunks.push(Buffer.from(this.#text), part);
      this.#text = '';
    }
  }

  take(): Buffer {
    const last = Buffer.from(this.#text);
    const bytes = this.#chunks.length === 0 ? last : Buffer.concat([...this.#chunks, last]);
    [this.length, this.#chunks, this.#text] = [0, [], ''];
    return bytes;
  }
}

/**
 * Yields the text that `stringify` would give, as UTF-8, a piece at a time. An async iterable in `value` is written
 * as an array, and its next item is asked for only when the pieces before it have been taken.
 */
export async function* stringifyInPieces(value: unknown): AsyncGenerator<Buffer, undefined> {
  const piece = new Piece();

  async function* write(parts: Part[]): AsyncIterable<Buffer> {
    for (const part of parts) {
      if (part instanceof RawJson) {
        if (piece.length + part.text.length > PIECE_LENGTH) yield piece.take();
        piece.add(bytesOf(part));
      } else if (typeof part === 'string') {
        let from = 0;
        while (piece.length + part.length - from > PIECE_LENGTH) {
          let to = from + Math.max(PIECE_LENGTH - piece.length, 0);
          // Each piece is encoded by itself, so a surrogate pair stays in one.
          if (to > from && part.codePointAt(to - 1)! > 0xffff) to++;
          piece.add(part.slice(from, to));
          yield piece.take();
          from = to;
        }
        piece.add(part.slice(from));
      } else {
        let separator = '';
        piece.add('[');
        for await (const item of part) {
          yield* write(split(item, [separator]));
          separator = ',';
        }
        piece.add(']');
      }
    }
  }

  yield* write(split(value));
  if (piece.length > 0) yield piece.take();
}
