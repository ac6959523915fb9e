import type { LedgerEvent } from '@palimpsest/ledger';
import { jsonld } from './formats/jsonld.js';
import { jsonFooter, jsonHeader, Section } from './formats/prov-json.js';
import { ARGUMENTS, type RecordKind, recordsOf } from './formats/records.js';
import { state, type StatementSink } from './formats/statements.js';
import { RdfText } from './formats/syntax.js';
import { turtle } from './formats/turtle.js';
import { EventMapper, MAPPING_VERSION } from './mapping/map-events.js';
import type { ProvNode } from './node.js';
import { prefixesFor } from './vocabulary.js';

/** Takes more of a file's text. A file is its parts, joined in the order of their numbers. */
type Write = (format: 'turtle' | 'jsonld' | 'json', part: number, text: string) => void;

/** Maps events once, and writes their graph in a packet's three formats. Each has the bytes of `writeProvenance`. */
export class GraphWriter {
  readonly #mapper = new EventMapper();
  readonly #turtle: RdfText;
  readonly #jsonld: RdfText;
  readonly #sections = new Map(
    (Object.keys(ARGUMENTS) as RecordKind[]).map((kind) => [kind, new Section(kind)]),
  );
  readonly #both: StatementSink = {
    subject: (id) => {
      this.#turtle.subject(id);
      this.#jsonld.subject(id);
    },
    property: (property, range, values) => {
      this.#turtle.property(property, range, values);
      this.#jsonld.property(property, range, values);
    },
  };

  constructor(
    private readonly origin: string,
    private readonly write: Write,
  ) {
    const prefixes = prefixesFor(origin);
    this.#turtle = new RdfText(turtle(prefixes));
    this.#jsonld = new RdfText(jsonld(prefixes, MAPPING_VERSION));
    write('json', 0, jsonHeader(prefixes));
  }

  add(events: readonly LedgerEvent[]): void {
    for (const event of events) {
      this.#mapper.add(event);
      if (this.#mapper.isFull) this.#write(this.#mapper.take());
    }
  }

  /** `checkpoint` is the signed note of one that covers the events. */
  end(checkpoint: string): void {
    this.#write(this.#mapper.end({ origin: this.origin, checkpoint }));
    this.write('turtle', 0, this.#turtle.syntax.footer);
    this.write('jsonld', 0, this.#jsonld.syntax.footer);
    [...this.#sections.values()].forEach((section, part) => this.write('json', part, section.closing));
    this.write('json', this.#sections.size, jsonFooter);
  }

  #write(nodes: ProvNode[]): void {
    for (const node of nodes) {
      state(node, false, this.#both);
      for (const record of recordsOf(node)) this.#sections.get(record.kind)!.add(record);
    }
    this.write('turtle', 0, this.#turtle.take());
    this.write('jsonld', 0, this.#jsonld.take());
    let part = 0;
    for (const section of this.#sections.values()) this.write('json', part++, section.take());
  }
}
