import type { Writable } from 'node:stream';
import { writeZip, type ZipEntry } from '../archive/write-zip.js';
import type { ZipFile, ZipFiles } from '../archive/zip-files.js';
import { BAG_INFO, DECLARATION, MANIFEST, PAYLOAD, TAG_MANIFEST } from './bag.js';
import { formatManifest, type Manifest } from './manifest.js';

export interface NewBag {
  /** The name of the zip's one top folder. */
  name: string;
  date: Date;
  /** The fields of bag-info.txt. Each value must be a single line. */
  info: Record<string, string>;
  /** The text of other tag files, by their paths. */
  tags: Record<string, string>;
  /** The files that go under `data/`, each written to its end. */
  payload: ReadonlyMap<string, ZipFile>;
  /** The last file, made from the digests of all the others. No manifest can list it. */
  signature: { path: string; sign(digests: Manifest): Promise<string> };
}

/** Writes a zip of one BagIt 1.0 bag, and ends `output`. Nothing is written until the bag is signed. */
export async function writeBag(bag: NewBag, files: ZipFiles, output: Writable): Promise<void> {
  const digests: Manifest = new Map();
  const entries: ZipEntry[] = [];
  async function add(path: string, file: ZipFile): Promise<number> {
    const { digest, ...entry } = await file.end();
    digests.set(path, digest);
    entries.push({ ...entry, path: `${bag.name}/${path}` });
    return entry.size;
  }
  function addText(path: string, text: string): Promise<number> {
    const file = files.open();
    file.write(text);
    return add(path, file);
  }
  const manifestOf = (payload: boolean) =>
    formatManifest(new Map([...digests].filter(([path]) => path.startsWith(PAYLOAD) === payload)));

  await addText(DECLARATION, 'BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n');
  for (const [path, text] of Object.entries(bag.tags)) await addText(path, text);
  let payloadBytes = 0;
  for (const [path, file] of bag.payload) payloadBytes += await add(path, file);
  const info = {
    ...bag.info,
    'Bagging-Date': bag.date.toISOString().slice(0, 10),
    'Payload-Oxum': `${payloadBytes}.${bag.payload.size}`,
  };
  await addText(
    BAG_INFO,
    Object.entries(info)
      .map(([label, value]) => `${label}: ${value}\n`)
      .join(''),
  );
  await addText(MANIFEST, manifestOf(true));
  await addText(TAG_MANIFEST, manifestOf(false));
  await addText(bag.signature.path, await bag.signature.sign(digests));
  await writeZip(entries, bag.date, output);
}
