// The part of `node:zlib` that reads a zip. pako is a port of zlib, so it finds the same faults, in the same words.
import CRC32 from 'crc-32';
import { Transform, type TransformCallback } from 'node:stream';
import { Inflate, Z_BUF_ERROR, Z_SYNC_FLUSH, type ZStream } from 'pako';

export const crc32 = (data: Uint8Array | string, seed = 0): number =>
  (typeof data === 'string' ? CRC32.str(data, seed) : CRC32.buf(data, seed)) >>> 0;

class InflateRaw extends Transform {
  readonly #inflate: Inflate;
  #state: ZStream | undefined;

  constructor(chunkSize?: number) {
    super();
    this.#inflate = new Inflate({ raw: true, chunkSize });
    this.#inflate.onStart = (state) => (this.#state = state);
    this.#inflate.onData = (chunk) => this.push(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length));
  }

  /** How many bytes of the input belonged to the compressed stream. */
  get bytesWritten(): number {
    return this.#state?.total_in ?? 0;
  }

  override _transform(chunk: Buffer, _encoding: string, done: TransformCallback): void {
    if (!this.#inflate.ended) this.#inflate.push(chunk, Z_SYNC_FLUSH);
    const { err, msg } = this.#inflate;
    done(err && err !== Z_BUF_ERROR ? new Error(msg) : null);
  }

  override _flush(done: TransformCallback): void {
    done(this.#inflate.ended ? null : new Error('unexpected end of file'));
  }
}

export const createInflateRaw = ({ chunkSize = 16 * 1024 } = {}) => new InflateRaw(chunkSize);
