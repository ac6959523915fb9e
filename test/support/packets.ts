import { exportPacket } from '@palimpsest/reporting';
import { operator } from '@palimpsest/runtime';
import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PassThrough } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import yauzl from 'yauzl';
import { ZipFile } from 'yazl';

export async function packetBytes(workspace, request, caller = operator) {
  const output = new PassThrough();
  const [bytes] = await Promise.all([buffer(output), exportPacket(workspace, caller, request, output)]);
  return bytes;
}

/** A zip of `[path, content, options?]` entries, in that order. A path that ends in a slash is a folder. */
export function zipOf(entries, endOptions) {
  const zip = new ZipFile();
  for (const [path, content, options] of entries) {
    if (path.endsWith('/')) zip.addEmptyDirectory(path);
    else zip.addBuffer(Buffer.from(content), path, options);
  }
  zip.end(endOptions);
  return buffer(zip.outputStream);
}

export const sha256 = (content) => createHash('sha256').update(content).digest('hex');

/** A packet's files as text (the PDF as bytes), by their paths in the bag, to read or to edit. */
export class Unpacked extends Map {
  static async from(bytes) {
    const zip = await yauzl.fromBufferPromise(bytes);
    const files = new Unpacked();
    for await (const entry of zip.eachEntry()) {
      const content = await buffer(await zip.openReadStreamPromise(entry));
      files.set(
        entry.fileName.replace(/^[^/]+\//, ''),
        entry.fileName.endsWith('.pdf') ? content : content.toString(),
      );
    }
    return files;
  }

  get everything() {
    return [...this.values()].join('\n');
  }

  lines(path) {
    return this.get(path).split('\n').slice(0, -1);
  }

  records(path) {
    return this.lines(path).map((line) => JSON.parse(line));
  }

  edit(path, change) {
    return this.set(path, change(this.get(path)));
  }

  editLines(path, change) {
    return this.set(
      path,
      change(this.lines(path))
        .map((line) => `${line}\n`)
        .join(''),
    );
  }

  #manifest(includes) {
    return [...this]
      .filter(([path]) => includes(path))
      .map(([path, text]) => `${sha256(text)}  ${path}\n`)
      .join('');
  }

  /** Makes it a valid bag again, as anyone can. */
  rebag() {
    const isPayload = (path) => path.startsWith('data/');
    const sizes = [...this].filter(([path]) => isPayload(path)).map(([, text]) => Buffer.byteLength(text));
    const oxum = `Payload-Oxum: ${sizes.reduce((a, b) => a + b)}.${sizes.length}`;
    if (this.has('bag-info.txt')) this.edit('bag-info.txt', (text) => text.replace(/Payload-Oxum: .*/, oxum));
    this.set('manifest-sha256.txt', this.#manifest(isPayload));
    return this.set(
      'tagmanifest-sha256.txt',
      this.#manifest((path) => !/^(data\/|tagmanifest|signature)/.test(path)),
    );
  }

  /** Signs it again, as only the holder of a ledger's key can. */
  async resign(ledger) {
    const digests = this.rebag().#manifest((path) => path !== 'signature.txt');
    const [purpose] = this.lines('signature.txt');
    return this.set('signature.txt', await ledger.signNote(`${purpose}\n${digests}`));
  }

  entriesUnder(folder = 'bag/') {
    return [...this].map(([path, text]) => [folder + path, text]);
  }

  zip() {
    return zipOf(this.entriesUnder());
  }

  writeTo(folder) {
    for (const [path, text] of this) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text);
    }
    return folder;
  }
}
