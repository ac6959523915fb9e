// The page's side of the worker, which does all the checking and reading so that the page never freezes.
import type { PacketVerification } from '@palimpsest/packet';
import { ApiError } from '../../../console/src/api/request.js';
import type { Outcome, Reply, Task, Trust } from '../messages.js';

interface Waiting {
  settle: (outcome: Outcome) => void;
  onProgress?: (share: number) => void;
}

const REFUSED = 400;

const waiting = new Map<number, Waiting>();
let worker: Worker | undefined;
let script: string | undefined;
let lastId = 0;

function start(): Worker {
  const source = () => JSON.parse(document.getElementById('worker')!.textContent) as string;
  const started = new Worker(
    (script ??= URL.createObjectURL(new Blob([source()], { type: 'text/javascript' }))),
  );
  started.onmessage = ({ data: reply }: MessageEvent<Reply>) => {
    if ('progress' in reply) return waiting.get(reply.id)?.onProgress?.(reply.progress);
    waiting.get(reply.id)?.settle(reply);
    waiting.delete(reply.id);
  };
  started.onerror = ({ message = 'this browser did not start it' }) =>
    stop(`The verifier itself failed: ${message}`);
  return started;
}

function stop(detail: string): void {
  worker?.terminate();
  worker = undefined;
  for (const { settle } of waiting.values()) settle({ refusal: { code: 'failed', detail } });
  waiting.clear();
}

function run(task: Task, onProgress?: Waiting['onProgress']): Promise<Outcome> {
  return new Promise((settle) => {
    (worker ??= start()).postMessage({ ...task, id: ++lastId });
    waiting.set(lastId, { settle, onProgress });
  });
}

/** Verifies a packet, and gives up any work on the one before. Rejects if nothing could be checked. */
export async function verify(file: File, trust: Trust, onProgress: (share: number) => void) {
  if (waiting.size > 0) stop('Another check was begun.');
  const outcome = await run({ file, trust }, onProgress);
  if ('text' in outcome) return JSON.parse(outcome.text) as PacketVerification;
  throw new ApiError(REFUSED, outcome.refusal.code, outcome.refusal.detail);
}

/** Answers one of the console's reads from the packet, as a server would. */
export async function readFromPacket(path: string): Promise<Response> {
  const outcome = await run({ path });
  return 'text' in outcome ? new Response(outcome.text) : Response.json(outcome.refusal, { status: REFUSED });
}
