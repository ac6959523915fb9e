// Frames files that are deflated already, which no zip library that has ZIP64 and streams will do.
// The section numbers are those of PKWARE's APPNOTE 6.3.
import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';

export interface ZipEntry {
  path: string;
  crc: number;
  size: number;
  deflatedSize: number;
  deflated(): AsyncIterable<Buffer>;
}

/** A field with this value is in a ZIP64 record instead. */
const ELSEWHERE = 0xffffffff;
const [DEFLATE, NAME_IS_UTF8, MADE_ON_UNIX, OWNER_WRITES_ALL_READ] = [8, 0x800, 0x300, 0o100644];
const VERSIONS = { deflate: 20, zip64: 45 };

type Field = [bytes: 2 | 4 | 8, value: number];

function record(...fields: Field[]): Buffer {
  const bytes = Buffer.alloc(fields.reduce((sum, [length]) => sum + length, 0));
  let at = 0;
  for (const [length, value] of fields)
    at = length === 8 ? bytes.writeBigUInt64LE(BigInt(value), at) : bytes.writeUIntLE(value, at, length);
  return bytes;
}

/** An MS-DOS time has no zone, so this gives UTC. It has the years 1980 to 2107. */
function dosTime(date: Date): Field[] {
  const year = Math.min(Math.max(date.getUTCFullYear() - 1980, 0), 127);
  return [
    [2, (date.getUTCHours() << 11) | (date.getUTCMinutes() << 5) | (date.getUTCSeconds() >> 1)],
    [2, (year << 9) | ((date.getUTCMonth() + 1) << 5) | date.getUTCDate()],
  ];
}

/** Returns an entry's local header (4.3.7), and its header in the directory (4.3.12). */
function headersOf(
  { path, crc, size, deflatedSize }: ZipEntry,
  offset: number,
  date: Date,
  zip64From: number,
) {
  const name = Buffer.from(path);
  const isLarge = Math.max(size, deflatedSize, offset) >= zip64From;
  const fit = (value: number): Field => [4, isLarge ? ELSEWHERE : value];
  const extra = (...values: number[]) =>
    isLarge ? record([2, 1], [2, 8 * values.length], ...values.map((value): Field => [8, value])) : record();
  const shared = (extraField: Buffer): Field[] => [
    [2, isLarge ? VERSIONS.zip64 : VERSIONS.deflate],
    [2, NAME_IS_UTF8],
    [2, DEFLATE],
    ...dosTime(date),
    [4, crc],
    fit(deflatedSize),
    fit(size),
    [2, name.length],
    [2, extraField.length],
  ];
  const [sizes, places] = [extra(size, deflatedSize), extra(size, deflatedSize, offset)];
  // The zeros are the comment's length, the disk and the internal attributes.
  const rest: Field[] = [[2, 0], [2, 0], [2, 0], [4, OWNER_WRITES_ALL_READ * 0x10000], fit(offset)];
  return {
    local: Buffer.concat([record([4, 0x04034b50], ...shared(sizes)), name, sizes]),
    listed: Buffer.concat([
      record([4, 0x02014b50], [2, MADE_ON_UNIX | VERSIONS.zip64], ...shared(places), ...rest),
      name,
      places,
    ]),
  };
}

/** Returns the records that end a zip whose directory has this place and size (4.3.14 to 4.3.16). */
function endOf(count: number, offset: number, size: number, isLarge: boolean): Buffer {
  const end = record(
    [4, 0x06054b50],
    [4, 0],
    [2, count],
    [2, count],
    [4, size],
    [4, isLarge ? ELSEWHERE : offset],
    [2, 0],
  );
  if (!isLarge) return end;
  const versions: Field[] = [
    [2, MADE_ON_UNIX | VERSIONS.zip64],
    [2, VERSIONS.zip64],
  ];
  return Buffer.concat([
    record([4, 0x06064b50], [8, 44], ...versions, [8, 0], [8, count], [8, count], [8, size], [8, offset]),
    record([4, 0x07064b50], [4, 0], [8, offset + size], [4, 1]),
    end,
  ]);
}

/** Writes a zip and ends `output`, or destroys `output` if an entry fails. ZIP64 is used for sizes from `zip64From`. */
export function writeZip(
  entries: readonly ZipEntry[],
  date: Date,
  output: Writable,
  zip64From = ELSEWHERE,
): Promise<void> {
  return pipeline(async function* () {
    const directory: Buffer[] = [];
    let offset = 0;
    for (const entry of entries) {
      const { local, listed } = headersOf(entry, offset, date, zip64From);
      yield local;
      yield* entry.deflated();
      directory.push(listed);
      offset += local.length + entry.deflatedSize;
    }
    const listing = Buffer.concat(directory);
    yield Buffer.concat([listing, endOf(entries.length, offset, listing.length, offset >= zip64From)]);
  }, output);
}
