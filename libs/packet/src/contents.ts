import type { EventRef } from '@palimpsest/ledger';
import { PacketDamage, parsePacketFile } from './findings.js';
import { CONTENTS, PACKET_FORMAT } from './layout.js';

/** A range of revisions that includes both ends. */
export type Run = [first: number, last: number];

/** A stream, held whole from revision 0 to the head that is pinned here. */
export interface PinnedStream extends EventRef {
  /** The head's leaf hash, in base64. */
  leaf: string;
  /** A `supporting` stream was not asked for, but an event in the packet relies on it. */
  role: 'chosen' | 'supporting';
  /** The events whose bodies are left out, in order. */
  withheld: Run[];
  /** The events whose bodies the ledger has erased. The verifier trusts the tombstones, not this list. */
  erased?: Run[];
}

/** What a packet must hold. The export event carries its digest, so not even the signer can change it later. */
export interface Contents {
  format: number;
  scope: string;
  redacted: boolean;
  /** Every path under `data/`. */
  files: string[];
  streams: PinnedStream[];
}

export function formatContents({ streams, ...rest }: Contents): string {
  const lines = streams.map((stream) => JSON.stringify(stream)).join(',\n');
  return `${JSON.stringify(rest).slice(0, -1)},"streams":[\n${lines}\n]}\n`;
}

export function parseContents(text: string): Contents {
  const contents = parsePacketFile(CONTENTS, () => JSON.parse(text) as Contents | null);
  const format: unknown = contents?.format;
  if (typeof format === 'number' && format > PACKET_FORMAT) {
    const message = `The packet has format ${format}, which this release cannot read. Use a newer one.`;
    throw new PacketDamage('version-unsupported', message, { file: CONTENTS });
  }
  if (contents && (format === 1 || format === PACKET_FORMAT) && isWellFormed(contents)) return contents;
  throw new PacketDamage('file-malformed', `${CONTENTS} does not list files and streams.`, {
    file: CONTENTS,
  });
}

const isListOf = <T>(list: T[], rule: (item: T) => boolean) => Array.isArray(list) && list.every(rule);

function isWellFormed({ files, streams }: Contents): boolean {
  const isRun = (run: Run) => isListOf(run, Number.isSafeInteger) && run.length === 2;
  const isPinned = (pin: PinnedStream | null) =>
    typeof pin?.stream === 'string' && Number.isSafeInteger(pin.revision) && isListOf(pin.withheld, isRun);
  return isListOf(files, (file) => typeof file === 'string') && isListOf(streams, isPinned);
}

/** Adds a revision, which must be later than all those in `runs`. */
export function extendRuns(runs: Run[], revision: number): void {
  const last = runs.at(-1);
  if (last?.[1] === revision - 1) last[1] = revision;
  else runs.push([revision, revision]);
}

export const isWithheld = (pin: PinnedStream | undefined, revision: number): boolean =>
  inRuns(pin?.withheld ?? [], revision);

export const isErased = (pin: PinnedStream | undefined, revision: number): boolean =>
  inRuns(pin?.erased ?? [], revision);

/** Returns whether an event's body is listed as withheld or erased. */
export const isLeftOut = (pin: PinnedStream, revision: number): boolean =>
  isWithheld(pin, revision) || isErased(pin, revision);

function inRuns(runs: readonly Run[], revision: number): boolean {
  for (let [low, high] = [0, runs.length]; low < high;) {
    const middle = Math.floor((low + high) / 2);
    if (revision < runs[middle]![0]) high = middle;
    else if (revision > runs[middle]![1]) low = middle + 1;
    else return true;
  }
  return false;
}
