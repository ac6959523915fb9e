// The transcript that Claude Code writes is all that the hooks remember between calls.
import { type Message, tryParse } from '@palimpsest/claude';
import { Problem } from '../problem.js';
import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TranscriptLines, TranscriptProgress } from '../api/conversations.js';
import type { Palimpsest } from '../palimpsest.js';
import type { CallOptions } from '../transport.js';

const PIECE_BYTES = 2 ** 20;
/** Claude Code writes its lines about a tenth of a second after the fact. */
const WRITE_DELAY_MS = 250;
const LONGEST_WAIT_MS = 10_000;
/** A server that restarts, or is one of several, asks for earlier lines again. */
const MOST_SETBACKS = 100;

/** Every hook reads the whole transcript, so it goes into one buffer with no copy. */
async function bytesFrom(path: string, start: number): Promise<Buffer> {
  if (start === 0) return readFile(path);
  return buffer(createReadStream(path, { start, highWaterMark: PIECE_BYTES }));
}

/** Returns the whole lines from an offset on. A session has no file until its first prompt is answered. */
async function linesFrom(path: string, start: number): Promise<Buffer> {
  const bytes = await bytesFrom(path, start).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return Buffer.alloc(0);
    throw error;
  });
  return bytes.subarray(0, bytes.lastIndexOf('\n') + 1);
}

const asUtf8 = (bytes: Buffer): Buffer => (isUtf8(bytes) ? bytes : Buffer.from(bytes.toString()));

function joined(pieces: Buffer[]): Buffer {
  const filled = pieces.filter(({ length }) => length > 0);
  return filled.length === 1 ? filled[0]! : Buffer.concat(filled);
}

export const readTranscript = async (path: string): Promise<Buffer> => asUtf8(await linesFrom(path, 0));

/** Reads the file until it holds this tool call or, with none named, until it has stopped growing. */
export async function readWhenWritten(
  path: string,
  call?: string,
): Promise<{ bytes: Buffer; isWritten: boolean }> {
  const deadline = Date.now() + LONGEST_WAIT_MS;
  const pieces: Buffer[] = [];
  for (let offset = 0; ; await sleep(call ? WRITE_DELAY_MS / 5 : WRITE_DELAY_MS)) {
    const piece = await linesFrom(path, offset);
    const isWritten = call
      ? piece.lastIndexOf(JSON.stringify(call)) >= 0
      : pieces.length > 0 && piece.length === 0;
    pieces.push(piece);
    offset += piece.length;
    if (isWritten || Date.now() > deadline) return { bytes: asUtf8(joined(pieces)), isWritten };
  }
}

export const subagentFolder = (main: string): string => join(main.replace(/\.jsonl$/, ''), 'subagents');

/** Lists the transcripts of a session's subagents. `agent-acompact-` names a call for a summary, which is none. */
export async function subagentTranscripts(main: string): Promise<string[]> {
  const folder = subagentFolder(main);
  const files = await readdir(folder, { recursive: true }).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return [];
    throw error;
  });
  return files
    .filter((file) => /^agent-(?!acompact-).*\.jsonl$/.test(basename(file)))
    .map((file) => join(folder, file));
}

export const hasSummary = (transcript: Buffer): boolean => transcript.includes('"isCompactSummary":true');

/** Returns the messages that hold a tool call or a result, in order. */
export const toolMessages = (transcript: Buffer): Message[] =>
  transcript
    .toString()
    .split('\n')
    .filter((line) => /"tool_(?:use|result)"/.test(line))
    .flatMap((line) => tryParse(line, 'A line')?.get<Message['value']>('message') ?? []);

/** Sends the ledger the lines that it lacks. */
export async function sendTranscript(
  ledger: Palimpsest,
  { path, bytes }: { path: string; bytes: Buffer },
  terms: TranscriptLines,
  options: CallOptions,
): Promise<TranscriptProgress> {
  const warnings: string[] = [];
  let piece: TranscriptLines = {};
  let [hash, hashed] = [createHash('sha256'), 0];
  for (let setbacks = 0; setbacks < MOST_SETBACKS;) {
    const progress = await ledger.recordTranscript(basename(path), { ...terms, ...piece }, options);
    warnings.push(...progress.warnings);
    const { next, digest } = progress;
    // A hook that runs beside this one may have sent more.
    if (next > bytes.length) bytes = await readTranscript(path);
    if (next < hashed) [hash, hashed] = [createHash('sha256'), 0];
    hash.update(bytes.subarray(hashed, next));
    hashed = next;
    const from = hash.copy().digest('hex') === digest ? next : (hashed = 0);
    if (from === 0) hash = createHash('sha256');
    if (from === bytes.length) return { ...progress, warnings };
    if (from <= (piece.from ?? -1)) setbacks++;
    const end = Math.max(bytes.lastIndexOf('\n', from + PIECE_BYTES), bytes.indexOf('\n', from)) + 1;
    piece = { from, lines: bytes.toString('utf8', from, end) };
  }
  throw new Problem('unavailable', 'not-recorded', `The ledger keeps losing its place in ${path}.`);
}
