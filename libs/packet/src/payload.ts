import { writeProvenance } from '@palimpsest/provenance';
import type { Chunks } from './archive/write-zip.js';
import { bodyLine } from './bodies.js';
import { parseContents } from './contents.js';
import { eventsCsv } from './events-csv.js';
import {
  BODIES,
  CHECKPOINT,
  CONTENTS,
  COSIGNATURES,
  EVENTS,
  graphOptions,
  GRAPHS,
  PROOFS,
  REPORT_HTML,
  REPORT_PDF,
  RESULTS,
  TABLE,
  TIMESTAMPS,
} from './layout.js';
import { resultLines } from './results/results.js';
import type { PacketSource } from './source.js';
import { writeProofs } from './write-proofs.js';

interface PayloadFile {
  path: string;
  content(source: PacketSource): Chunks;
}

/** The files under `data/`. A file that is added here is listed in contents.json, the manifest and the signature. */
export const PAYLOAD_FILES: readonly PayloadFile[] = [
  { path: CONTENTS, content: ({ contents }) => [contents] },
  { path: CHECKPOINT, content: ({ checkpoint }) => [checkpoint.note] },
  { path: EVENTS, content: envelopeLines },
  { path: BODIES, content: bodyLines },
  { path: PROOFS, content: writeProofs },
  { path: TIMESTAMPS, content: ({ timestamps }) => [`${JSON.stringify(timestamps)}\n`] },
  { path: RESULTS, content: ({ results }) => resultLines(results) },
  { path: REPORT_PDF, content: ({ report }) => report.pdf() },
  { path: REPORT_HTML, content: ({ report }) => report.html() },
  { path: TABLE, content: (source) => eventsCsv(source.events(), parseContents(source.contents)) },
  ...GRAPHS.map(({ path, format }) => ({
    path,
    content: (source: PacketSource) =>
      writeProvenance(source.events, { ...graphOptions(source.checkpoint), format }),
  })),
  // This file comes last, so that the witnesses answer while the others are written.
  { path: COSIGNATURES, content: cosignatureList },
];

const LINE_FEED = Buffer.from('\n');

async function* envelopeLines(source: PacketSource): AsyncGenerator<Buffer> {
  for await (const page of source.eventBytes(false)) {
    yield Buffer.concat(page.flatMap(({ envelope }) => [envelope, LINE_FEED]));
  }
}

async function* cosignatureList(source: PacketSource): AsyncGenerator<string> {
  yield `${JSON.stringify(await source.cosignatures())}\n`;
}

async function* bodyLines(source: PacketSource): AsyncGenerator<string> {
  for await (const page of source.eventBytes(true)) {
    yield page
      .map(({ position, salt, body }) => (salt && body ? bodyLine(position, salt, body) : ''))
      .join('');
  }
}
