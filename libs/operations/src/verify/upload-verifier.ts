import { diskProblem } from '@palimpsest/ledger';
import type { PacketVerification, Trust, WitnessTrust } from '@palimpsest/packet';
import { Problem } from '@palimpsest/problem';
import { Child, partialPath } from '@palimpsest/runtime';
import { rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import type { PacketCalls } from './verify-packet.worker.js';

export const UPLOAD_LIMITS = { bytes: 2 ** 30, heapMiB: 1024, seconds: 300, atOnce: 2 };

const beyond = (limit: string): Problem =>
  new Problem(
    'too-large',
    'packet-too-large',
    `The packet was not checked: it needs more than the ${limit} that the server allows. Check it with \`palimpsest verify\`.`,
  );

/** Verifies strangers' packets in processes of their own, so that the server goes on appending. */
export class UploadVerifier {
  #running = 0;

  constructor(private readonly limits = UPLOAD_LIMITS) {}

  /** `size` is what the sender declared. Aborting `signal` ends the work. */
  async verify(
    upload: AsyncIterable<Uint8Array>,
    { size = 0, signal, ...trust }: Trust & WitnessTrust & { size?: number; signal: AbortSignal },
  ): Promise<PacketVerification> {
    this.#checkSize(size);
    if (this.#running >= this.limits.atOnce) {
      const message = 'The server is verifying other packets. Try again in a few seconds.';
      throw new Problem('rate-limited', 'verifier-busy', message, { retryAfter: 5 });
    }
    this.#running++;
    const path = await partialPath(tmpdir());
    try {
      await writeFile(path, this.#bounded(upload), { flag: 'wx', mode: 0o600, signal });
      return await this.#inChild(path, trust, signal);
    } catch (error) {
      throw signal.aborted
        ? new Problem('invalid', 'upload-abandoned', 'The sender went away.')
        : diskProblem(error, tmpdir());
    } finally {
      this.#running--;
      await rm(path, { force: true });
    }
  }

  #checkSize(bytes: number): void {
    if (bytes > this.limits.bytes) throw beyond(`${this.limits.bytes / 2 ** 20} MiB of upload`);
  }

  async *#bounded(upload: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
    let bytes = 0;
    for await (const chunk of upload) {
      this.#checkSize((bytes += chunk.length));
      yield chunk;
    }
  }

  async #inChild(
    path: string,
    trust: Trust & WitnessTrust,
    signal: AbortSignal,
  ): Promise<PacketVerification> {
    const { heapMiB, seconds } = this.limits;
    const execArgv = [`--max-old-space-size=${heapMiB}`];
    const whenLost = () => beyond(`${heapMiB} MiB of memory`);
    const child = new Child<PacketCalls>('verify-packet', { execArgv, env: {}, whenLost });
    const timer = setTimeout(() => child.end(beyond(`${seconds} seconds`)), seconds * 1000);
    try {
      return await child.endingWith(child.call('verifyPacket', path, trust), signal);
    } finally {
      clearTimeout(timer);
    }
  }
}
