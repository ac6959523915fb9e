import { diskProblem } from '@palimpsest/ledger';
import { createCipheriv, randomBytes } from 'node:crypto';
import { type FileHandle, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const HELD_BYTES = 48 * 1024 * 1024;

/** Returns the bytes that were put on a shelf. */
export type Shelved = () => Promise<Buffer>;

/**
 * Keeps the pieces of a zip until it is written. Those that do not fit in memory go to a temporary file. That has no
 * name and its key is never stored, so no content is left behind, whenever the process ends.
 */
export class Shelf {
  readonly #key = randomBytes(32);
  #file: Promise<FileHandle> | undefined;
  #length = 0;

  constructor(private room = HELD_BYTES) {}

  async put(bytes: Buffer): Promise<Shelved> {
    const { length } = bytes;
    if (length <= this.room) {
      this.room -= length;
      return held(Buffer.from(bytes));
    }
    const at = this.#length;
    this.#length += length;
    try {
      const file = await (this.#file ??= openNameless());
      const sealed = this.#crypt(bytes, at);
      for (let done = 0; done < length;)
        done += (await file.write(sealed, done, length - done, at + done)).bytesWritten;
      return this.#stored(file, at, length);
    } catch (error) {
      throw diskProblem(error, tmpdir());
    }
  }

  async close(): Promise<void> {
    await this.#file?.then(
      (file) => file.close(),
      () => undefined,
    );
  }

  #stored =
    (file: FileHandle, at: number, length: number): Shelved =>
    async () => {
      const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, at);
      if (bytesRead < length) throw new Error('The temporary file of an export was cut short.');
      return this.#crypt(buffer, at);
    };

  /** Counter mode undoes itself. A piece's place in the file is its nonce. */
  #crypt(bytes: Buffer, at: number): Buffer {
    const counter = Buffer.alloc(16);
    counter.writeBigUInt64BE(BigInt(at));
    return createCipheriv('aes-256-ctr', this.#key, counter).update(bytes);
  }
}

const held =
  (bytes: Buffer): Shelved =>
  () =>
    Promise.resolve(bytes);

async function openNameless(): Promise<FileHandle> {
  const path = join(tmpdir(), `palimpsest-${randomBytes(12).toString('hex')}`);
  const file = await open(path, 'wx+', 0o600);
  await rm(path);
  return file;
}
