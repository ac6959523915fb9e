// Many files of a zip are written at once, so each is deflated a piece at a time and shelved until its turn.
import { createHash } from 'node:crypto';
import { constants, crc32, deflateRaw, inflateRawSync } from 'node:zlib';
import { Shelf, type Shelved } from './shelf.js';
import type { ZipEntry } from './write-zip.js';

const PIECE_BYTES = 1024 * 1024;
/** This level is several times as fast as the default. It also keeps every packet under MAX_COMPRESSION_RATIO. */
const COMPRESSION_LEVEL = 1;
const PIECES_UNDER_WAY = 4;
/** Pieces end in a flush, so they join into one deflate stream. This empty last block ends it (RFC 1951, 3.2.3). */
const LAST_BLOCK = [0x03, 0x00];

interface Piece {
  /** Its length once deflated. */
  length: number;
  read: Shelved;
}

/** Deflates and shelves the pieces of all of a zip's files, on other threads. */
export class ZipFiles {
  readonly #underWay = new Set<Promise<Piece>>();
  readonly #spare: Buffer[] = [];
  #failure: { error: unknown } | undefined;

  constructor(private readonly shelf = new Shelf()) {}

  /** With `isDeflated`, the content is compressed already and is only framed. */
  open(isDeflated = false): ZipFile {
    return new ZipFile(this, isDeflated ? 0 : COMPRESSION_LEVEL);
  }

  /** Waits until few enough pieces are under way. A writer calls this between pages, which bounds its memory. */
  async catchUp(most = PIECES_UNDER_WAY): Promise<void> {
    while (this.#underWay.size > most) await Promise.race(this.#underWay);
    if (this.#failure) throw this.#failure.error;
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#underWay);
    await this.shelf.close();
  }

  lend(): Buffer {
    return this.#spare.pop() ?? Buffer.allocUnsafeSlow(PIECE_BYTES);
  }

  /** Takes back a buffer that was lent, once its first `length` bytes are deflated. */
  deflate(buffer: Buffer, length: number, level: number): Promise<Piece> {
    const options = { level, finishFlush: constants.Z_SYNC_FLUSH, chunkSize: Math.max(1024, length >> 2) };
    const piece: Promise<Piece> = new Promise<Buffer>((resolve, reject) =>
      deflateRaw(buffer.subarray(0, length), options, (error, bytes) =>
        error ? reject(error) : resolve(bytes),
      ),
    )
      .then(async (bytes) => {
        this.#spare.push(buffer);
        return { length: bytes.length, read: await this.shelf.put(bytes) };
      })
      .finally(() => this.#underWay.delete(piece));
    piece.catch((error: unknown) => (this.#failure ??= { error }));
    this.#underWay.add(piece);
    return piece;
  }
}

/** One file of a zip. It is hashed as it is written. */
export class ZipFile {
  readonly #hash = createHash('sha256');
  readonly #pieces: Promise<Piece>[] = [];
  #crc = 0;
  #size = 0;
  #buffer: Buffer | undefined;
  #used = 0;

  constructor(
    private readonly files: ZipFiles,
    private readonly level: number,
  ) {}

  /** With `latin1`, each character of the text is one byte. */
  write(content: string | Uint8Array, encoding: 'utf8' | 'latin1' = 'utf8'): void {
    if (typeof content === 'string') {
      const most = encoding === 'utf8' ? 3 * content.length : content.length;
      if (most > PIECE_BYTES) return this.write(Buffer.from(content, encoding));
      if (most > PIECE_BYTES - this.#used) this.#flush();
      if (most > 0) this.#used += (this.#buffer ??= this.files.lend()).write(content, this.#used, encoding);
      return;
    }
    for (let rest = content; rest.length > 0;) {
      const length = Math.min(rest.length, PIECE_BYTES - this.#used);
      (this.#buffer ??= this.files.lend()).set(
        length === rest.length ? rest : rest.subarray(0, length),
        this.#used,
      );
      this.#used += length;
      if (this.#used === PIECE_BYTES) this.#flush();
      if (length === rest.length) return;
      rest = rest.subarray(length);
    }
  }

  /** Adds all that was written to another file. Its pieces are inflated to be hashed, and not deflated again. */
  async append(other: ZipFile): Promise<void> {
    this.#flush();
    for (const piece of other.#pieces) {
      const options = { finishFlush: constants.Z_SYNC_FLUSH, chunkSize: PIECE_BYTES + 1 };
      this.#count(inflateRawSync(await (await piece).read(), options));
      this.#pieces.push(piece);
    }
    if (other.#buffer) this.write(other.#buffer.subarray(0, other.#used));
  }

  async end(): Promise<Omit<ZipEntry, 'path'> & { digest: string }> {
    this.#flush();
    const pieces = await Promise.all(this.#pieces);
    return {
      digest: this.#hash.digest('hex'),
      crc: this.#crc,
      size: this.#size,
      deflatedSize: pieces.reduce((sum, { length }) => sum + length, LAST_BLOCK.length),
      async *deflated() {
        for (const { read } of pieces) yield await read();
        yield Buffer.from(LAST_BLOCK);
      },
    };
  }

  #count(bytes: Buffer): void {
    this.#hash.update(bytes);
    this.#crc = crc32(bytes, this.#crc);
    this.#size += bytes.length;
  }

  #flush(): void {
    if (!this.#buffer) return;
    this.#count(this.#buffer.subarray(0, this.#used));
    this.#pieces.push(this.files.deflate(this.#buffer, this.#used, this.level));
    [this.#buffer, this.#used] = [undefined, 0];
  }
}
