// A short body is stored as it is. A longer one is packed: its row holds its attachments and then the rest, deflated,
// and its salt is followed by a layout that says how to put it together. The layout is there so that a query can read
// it without the body, and so that a store of format 1 needs no new column. docs/log.md gives the format.
import { deflateRawSync, inflateRawSync } from 'node:zlib';

export const SALT_BYTES = 32;
/** Each call of zlib costs as much as deflating 2 KiB, and most of real conversations' bytes are in longer bodies. */
export const PACK_FROM_BYTES = 2048;
/** Deflating more would hold up other appends for over a few milliseconds. */
const DEFLATE_UP_TO_BYTES = 256 * 1024;

/** The columns of a row of `log_bodies`. */
export interface BodyRow {
  salt: Buffer;
  body: Buffer;
}

export type Span = [at: number, length: number];
/** An attachment whose bytes are in this row. The checksum helps a later event to find it. */
export type Held = [...Span, crc32: number];
/** An attachment whose bytes are held by the row at `position`, in whose body they begin at `from`. */
export type Shared = [...Span, position: number, from: number];
export type Attachment = Held | Shared;

export interface Layout {
  size: number;
  isDeflated: boolean;
  attachments: Attachment[];
}

export const isShared = (attachment: Attachment): attachment is Shared => attachment.length === 4;

const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;
const isAttachment = (value: unknown): value is Attachment =>
  Array.isArray(value) && (value.length === 3 || value.length === 4) && value.every(isCount);

/** Returns undefined if the text is no layout. Its row is then read as it is, and fails its digest. */
export function parseLayout(text: string): Layout | undefined {
  try {
    const [size, deflated, ...attachments] = JSON.parse(text) as unknown[];
    if (!isCount(size) || !attachments.every(isAttachment)) return undefined;
    const attached = attachments.reduce((sum, [, length]) => sum + length, 0);
    return attached <= size ? { size, isDeflated: deflated === 1, attachments } : undefined;
  } catch {
    return undefined;
  }
}

export const layoutOf = (salt: Buffer | null): Layout | undefined =>
  salt && salt.length > SALT_BYTES ? parseLayout(salt.toString('latin1', SALT_BYTES)) : undefined;

const DATA = Buffer.from('"data"');
const [QUOTE, BACKSLASH] = Buffer.from('"\\');

function closingQuote(json: Buffer, from: number): number {
  for (let at = json.indexOf(QUOTE!, from); at >= 0; at = json.indexOf(QUOTE!, at + 1)) {
    let escapes = 0;
    while (json[at - escapes - 1] === BACKSLASH) escapes++;
    if (escapes % 2 === 0) return at;
  }
  return json.length;
}

/** Finds the long strings of members named `data`, which is where Claude's images and documents have their content. */
export function findAttachments(json: Buffer): Span[] {
  const spans: Span[] = [];
  for (let at = json.indexOf(DATA); at >= 0; at = json.indexOf(DATA, at)) {
    at += DATA.length;
    const [opening] = /^\s*:\s*"/.exec(json.toString('latin1', at, at + 16)) ?? [];
    if (!opening) continue;
    const from = at + opening.length;
    at = closingQuote(json, from);
    if (at - from >= PACK_FROM_BYTES) spans.push([from, at - from]);
  }
  return spans;
}

export const bytesOf = (body: Buffer, [at, length]: Span | Attachment): Buffer =>
  body.subarray(at, at + length);

export function packBody(plain: BodyRow, attachments: readonly Attachment[]): BodyRow {
  const { salt, body } = plain;
  const between: Buffer[] = [];
  let end = 0;
  for (const [at, length] of attachments) {
    between.push(body.subarray(end, at));
    end = at + length;
  }
  const rest = end === 0 ? body : Buffer.concat([...between, body.subarray(end)]);
  const isWorthTrying = rest.length >= PACK_FROM_BYTES && rest.length <= DEFLATE_UP_TO_BYTES;
  const deflated = isWorthTrying ? deflateRawSync(rest, { level: 1, chunkSize: rest.length }) : rest;
  const isDeflated = deflated.length < rest.length;
  if (!isDeflated && attachments.length === 0) return plain;
  const held = attachments.filter((each) => !isShared(each)).map((each) => bytesOf(body, each));
  const layout = JSON.stringify([body.length, Number(isDeflated), ...attachments]);
  return {
    salt: Buffer.concat([salt, Buffer.from(layout)]),
    body: Buffer.concat([...held, isDeflated ? deflated : rest]),
  };
}

/** Returns the attachment that a row holds and that begins at `from` in its body, if there is one. */
export function heldIn({ salt, body }: BodyRow, from: number): Buffer | undefined {
  let offset = 0;
  for (const attachment of layoutOf(salt)?.attachments ?? []) {
    if (isShared(attachment)) continue;
    if (attachment[0] === from) return bytesOf(body, [offset, attachment[1]]);
    offset += attachment[1];
  }
  return undefined;
}

/**
 * Puts a body together, given the bytes of its shared attachments in their order. A damaged row gives other bytes,
 * which the body's digest then shows.
 */
export function unpackBody(stored: Buffer, layout: Layout, shared: readonly Buffer[] = []): Buffer {
  const { size, isDeflated, attachments } = layout;
  let [offset, next] = [0, 0];
  const contents = attachments.map((attachment) =>
    isShared(attachment) ? shared[next++]! : stored.subarray(offset, (offset += attachment[1])),
  );
  let rest = stored.subarray(offset);
  try {
    // With room for one more byte, zlib needs no second buffer to learn that it has finished.
    const most = Math.min(size, DEFLATE_UP_TO_BYTES);
    if (isDeflated) rest = inflateRawSync(rest, { chunkSize: most + 1, maxOutputLength: most });
  } catch {
    return stored;
  }
  if (attachments.length === 0) return rest;
  const parts: Buffer[] = [];
  let [end, used] = [0, 0];
  for (const [index, [at, length]] of attachments.entries()) {
    parts.push(rest.subarray(used, (used += at - end)), contents[index]!);
    end = at + length;
  }
  return Buffer.concat([...parts, rest.subarray(used)]);
}
