import { textToParse } from '@palimpsest/json';
import { isUtf8 } from 'node:buffer';
import { type ArchiveFile, readLines } from './archive/archive.js';
import { PacketDamage } from './findings.js';
import { BODIES } from './layout.js';
import { MAX_BODY_LINE_BYTES } from './limits.js';

/**
 * Returns a line of bodies.jsonl. A body may hold line feeds, so it is written as a JSON string.
 * The line has a character for each byte of its UTF-8: JSON escapes only ASCII, so the body need not be decoded.
 */
export const bodyLine = (position: number, salt: Buffer, body: Buffer): string =>
  `{"position":${position},"salt":"${salt.toString('hex')}","body":${JSON.stringify(body.toString('latin1'))}}\n`;

export interface PacketBody {
  position: number;
  salt: Buffer;
  text: string;
}

const HEAD = /^\{"position":(\d{1,15}),"salt":"([0-9a-f]{64})","body":(?=")/;
const MAX_HEAD_BYTES = 128;

export async function* readBodies(file: ArchiveFile): AsyncGenerator<PacketBody[]> {
  let number = 0;
  for await (const lines of readLines(file, MAX_BODY_LINE_BYTES))
    yield lines.map((line) => parseBody(line, ++number));
}

function parseBody(line: Buffer, number: number): PacketBody {
  const [head, position, salt = ''] = HEAD.exec(line.toString('latin1', 0, MAX_HEAD_BYTES)) ?? [];
  const text =
    head && isUtf8(line) && line.at(-1) === 0x7d ? parseText(line.subarray(head.length, -1)) : undefined;
  if (text?.isWellFormed()) return { position: Number(position), salt: Buffer.from(salt, 'hex'), text };
  const message = `Line ${number} of ${BODIES} is not a position, a salt and a body.`;
  throw new PacketDamage('file-malformed', message, {
    file: BODIES,
    ...(position && { position: Number(position) }),
  });
}

function parseText(quoted: Buffer): string | undefined {
  const text = textToParse(`A line of ${BODIES}`, quoted);
  try {
    return JSON.parse(text) as string;
  } catch {
    return undefined;
  }
}
