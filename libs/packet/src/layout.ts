import type { SignedCheckpoint } from '@palimpsest/tlog';

/** Format 2 adds the file of results. Every earlier format is still read. */
export const PACKET_FORMAT = 2;

export const README = 'README.txt';
export const SIGNATURE = 'signature.txt';

export const CONTENTS = 'data/contents.json';
export const CHECKPOINT = 'data/checkpoint';
export const EVENTS = 'data/events.jsonl';
export const BODIES = 'data/bodies.jsonl';
export const PROOFS = 'data/proofs.jsonl';
export const TIMESTAMPS = 'data/timestamps.json';
export const COSIGNATURES = 'data/cosignatures.json';
export const RESULTS = 'data/results.jsonl';
export const TABLE = 'data/events.csv';
export const REPORT_PDF = 'data/report.pdf';
export const REPORT_HTML = 'data/report.html';

export const GRAPHS = [
  { path: 'data/provenance.ttl', format: 'turtle' },
  { path: 'data/provenance.jsonld', format: 'jsonld' },
  { path: 'data/provenance.json', format: 'json' },
] as const;

/** The files under `data/`. A file that is added here is listed in contents.json, the manifest and the signature. */
export const PAYLOAD_FILES: readonly string[] = [
  ...[CONTENTS, CHECKPOINT, EVENTS, BODIES, PROOFS, TIMESTAMPS, RESULTS, REPORT_PDF, REPORT_HTML, TABLE],
  ...GRAPHS.map(({ path }) => path),
  COSIGNATURES,
];

export const graphOptions = ({ origin, note }: SignedCheckpoint) => ({ origin, checkpoint: note });
