import type { Ledger } from '@palimpsest/ledger';
import { GraphWriter } from '@palimpsest/provenance';
import type { Writable } from 'node:stream';
import { type ZipFile, ZipFiles } from '../archive/zip-files.js';
import { writeBag } from '../bag/write-bag.js';
import { bodyLine } from '../bodies.js';
import type { PinnedStream } from '../contents.js';
import { EventTable, tableHeader } from '../events-csv.js';
import * as paths from '../layout.js';
import { resultLines } from '../results/results.js';
import { signedText } from '../signature.js';
import { ProofWriter } from './proof-writer.js';
import { readme } from './readme.js';
import type { PacketEvent, PacketSource } from './source.js';

/**
 * Writes a packet from one reading of its events. `add` takes them in position order, and the export's own last.
 * Nothing reaches the output until `finish`. Call `close` at the end, whatever happened.
 */
export class PacketWriter {
  readonly #files = new ZipFiles();
  readonly #payload = new Map(
    paths.PAYLOAD_FILES.map((path) => [path, this.#files.open(path === paths.REPORT_PDF)]),
  );
  /** The parts of each graph after its first, which are joined to it at the end. */
  readonly #graphParts = new Map<string, ZipFile[]>(paths.GRAPHS.map(({ format }) => [format, []]));
  readonly #graphs: GraphWriter;
  readonly #proofs: ProofWriter;
  readonly #table: EventTable;

  /** `sinceSize` is the size of an earlier checkpoint that the packet should be able to prove that it extends. */
  constructor(
    ledger: Pick<Ledger, 'origin' | 'subtreeHashes'>,
    streams: readonly PinnedStream[],
    sinceSize?: number,
  ) {
    this.#proofs = new ProofWriter(ledger, sinceSize);
    this.#table = new EventTable(streams);
    this.#file(paths.TABLE).write(tableHeader());
    this.#graphs = new GraphWriter(ledger.origin, (format, part, text) => {
      const { path } = paths.GRAPHS.find((graph) => graph.format === format)!;
      (part === 0
        ? this.#file(path)
        : (this.#graphParts.get(format)![part - 1] ??= this.#files.open())
      ).write(text);
    });
  }

  async add(events: readonly PacketEvent[]): Promise<void> {
    const [envelopes, bodies] = [this.#file(paths.EVENTS), this.#file(paths.BODIES)];
    const stored = events.map((event) => event.stored);
    for (const { position, envelope, salt, body } of stored) {
      envelopes.write(envelope);
      envelopes.write(LINE_FEED);
      if (salt && body) bodies.write(bodyLine(position, salt, body), 'latin1');
    }
    this.#file(paths.TABLE).write(this.#table.rows(events));
    this.#graphs.add(events);
    this.#file(paths.PROOFS).write(await this.#proofs.lines(stored));
    await this.#files.catchUp();
  }

  /** Writes the other files, then streams the zip and ends `output`. */
  async finish(source: PacketSource, output: Writable): Promise<void> {
    const { checkpoint, exported, report } = source;
    await this.#write(paths.PROOFS, [await this.#proofs.end(checkpoint)]);
    this.#graphs.end(checkpoint.note);
    for (const { path, format } of paths.GRAPHS)
      for (const part of Object.values(this.#graphParts.get(format)!)) await this.#file(path).append(part);
    await this.#write(paths.CONTENTS, [source.contents]);
    await this.#write(paths.CHECKPOINT, [checkpoint.note]);
    await this.#write(paths.TIMESTAMPS, [`${JSON.stringify(source.timestamps)}\n`]);
    await this.#write(paths.RESULTS, resultLines(source.results));
    await this.#write(paths.REPORT_PDF, report.pdf());
    await this.#write(paths.REPORT_HTML, report.html());
    // This file comes last, so that the witnesses answer while the others are written.
    await this.#write(paths.COSIGNATURES, [`${JSON.stringify(await source.cosignatures())}\n`]);
    await writeBag(
      {
        name: exported.stream,
        date: new Date(exported.recordedAt),
        info: { 'Bag-Software-Agent': exported.software, 'External-Identifier': exported.stream },
        tags: { [paths.README]: readme(source) },
        payload: this.#payload,
        signature: { path: paths.SIGNATURE, sign: (digests) => source.ledger.signNote(signedText(digests)) },
      },
      this.#files,
      output,
    );
  }

  close(): Promise<void> {
    return this.#files.close();
  }

  #file(path: string): ZipFile {
    return this.#payload.get(path)!;
  }

  async #write(path: string, chunks: AsyncIterable<string | Uint8Array> | Iterable<string>): Promise<void> {
    for await (const chunk of chunks) {
      this.#file(path).write(chunk);
      await this.#files.catchUp();
    }
  }
}

const LINE_FEED = Uint8Array.of(0x0a);
