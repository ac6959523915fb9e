// Node ends a process that outgrows its heap, and in a small container that heap is 256 MiB or less.
import { getHeapStatistics } from 'node:v8';
import { Problem } from '@palimpsest/problem/problem.js';
import { countValues } from './scan.js';

const MiB = 2 ** 20;
/** The text, its parsed view and one copy, each of up to two bytes a character. */
const BYTES_PER_CHARACTER = 6;
const BYTES_PER_VALUE = 80;

export const HEAP_BYTES = getHeapStatistics().heap_size_limit;

/** Refuses work that is within the limits, but not within this process's heap. `what` begins the message. */
export function requireHeap(what: string, bytes: number): void {
  if (bytes <= HEAP_BYTES * 0.7) return;
  const enough = 2 ** Math.ceil(Math.log2(bytes / 0.7 / MiB));
  const message = `${what} needs more memory than Node has been given. Set NODE_OPTIONS=--max-old-space-size=${enough}.`;
  throw new Problem('too-large', 'out-of-memory', message);
}

/** The text of JSON from outside, if there is room to parse it. */
export function textToParse(what: string, bytes: Buffer): string {
  if (bytes.length < MiB) return bytes.toString();
  const forText = bytes.length * BYTES_PER_CHARACTER;
  requireHeap(what, forText);
  const text = bytes.toString();
  requireHeap(what, forText + countValues(text) * BYTES_PER_VALUE);
  return text;
}
