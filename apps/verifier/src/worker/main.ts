// The worker's entry. It verifies one packet at a time, and reads only one that has just passed.
import { PacketReader } from '@palimpsest/inspection';
import { readVerified, verifyPacket } from '@palimpsest/packet';
import { hasCode, Problem } from '@palimpsest/problem';
import { restoreLineEnds } from '@palimpsest/tlog';
import type { Outcome, Reply, Request, Trust } from '../messages.js';
import { answer } from './routes.js';

const MAX_ZIP_BYTES = 1024 ** 3;
const TOO_LARGE = 'The packet is too large for a browser. Use "palimpsest verify", or ask for a smaller one.';

let openReader: (() => Promise<PacketReader>) | undefined;
let latest = 0;

const reply = (message: Reply) => postMessage(message);

async function bytesOf(file: File): Promise<Uint8Array> {
  if (file.size > MAX_ZIP_BYTES) throw new Problem('too-large', 'packet-too-large', TOO_LARGE);
  const bytes = await file.arrayBuffer().catch(() => {
    const message = `${file.name} cannot be read. If it is a folder, zip it first. If it has changed, choose it again.`;
    throw new Problem('invalid', 'not-a-file', message);
  });
  return new Uint8Array(bytes);
}

/** The file is read once, so what is shown afterwards is what was verified, whatever becomes of the file. */
async function verify(id: number, file: File, trust: Trust): Promise<string> {
  [latest, openReader] = [id, undefined];
  const bytes = await bytesOf(file);
  const onProgress = (done: number, total: number) => reply({ id, progress: done / total });
  const since = trust.since && restoreLineEnds(trust.since);
  const verification = await verifyPacket(bytes, { ...trust, since, onProgress });
  let reader: Promise<PacketReader> | undefined;
  if (verification.ok && id === latest)
    openReader = () => (reader ??= readVerified(bytes, verification).then((read) => new PacketReader(read)));
  return JSON.stringify(verification);
}

async function read(path: string): Promise<string> {
  if (!openReader) throw new Problem('integrity', 'packet-unverified', 'No packet has passed its check.');
  return answer(await openReader(), path);
}

function refusalOf(error: unknown): Outcome {
  if (hasCode(error, 'out-of-memory')) return { refusal: { code: error.code, detail: TOO_LARGE } };
  if (error instanceof Problem) return { refusal: { code: error.code, detail: error.message } };
  return { refusal: { code: 'failed', detail: `The verifier itself failed: ${String(error)}` } };
}

addEventListener('message', ({ data: request }: MessageEvent<Request>) => {
  const { id } = request;
  void ('path' in request ? read(request.path) : verify(id, request.file, request.trust))
    .then((text) => ({ text }), refusalOf)
    .then((outcome) => reply({ id, ...outcome }));
});
