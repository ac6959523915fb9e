import { ZipWriter } from '@zip.js/zip.js/lib/zip-core-writer.js';
import { Readable, type Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { ReadableStream, TransformStream } from 'node:stream/web';

export interface ZipEntry {
  path: string;
  crc: number;
  size: number;
  deflatedSize: number;
  deflated(): AsyncIterable<Buffer>;
}

const DEFLATE = 8;

/**
 * Writes a zip of files that are deflated already, and ends `output`, or destroys `output` if an entry fails. Without
 * `zip64`, ZIP64 is used only where a size needs it.
 */
export function writeZip(
  entries: readonly ZipEntry[],
  date: Date,
  output: Writable,
  zip64?: true,
): Promise<void> {
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
  const zipped = Readable.fromWeb(readable);
  const zip = new ZipWriter(writable, {
    passThrough: true,
    compressionMethod: DEFLATE,
    dataDescriptor: false,
    useWebWorkers: false,
    lastModDate: date,
    zip64,
  });
  async function addAll(): Promise<void> {
    for (const entry of entries) {
      const bytes = ReadableStream.from(entry.deflated()) as globalThis.ReadableStream;
      const source = { readable: bytes, size: entry.deflatedSize };
      await zip.add(entry.path, source, { crc32: entry.crc, uncompressedSize: entry.size });
    }
    await zip.close();
  }
  addAll().catch((error: Error) => zipped.destroy(error));
  return pipeline(zipped, output);
}
