import type { Prefixes, Range } from '../vocabulary.js';
import { DATATYPES, perName, quote, type Value } from './attributes.js';
import { ARGUMENTS, type ProvRecord, type RecordKind, recordsOf } from './records.js';
import { type Graph, list } from './syntax.js';

const HELD_BYTES = 48 * 1024 * 1024;

const typed = (type: string) => {
  const ending = `,"type":"${type}"}`;
  return (value: Value) => `{"$":${quote(value)}${ending}`;
};

const LITERALS: Record<Range, (value: Value) => string> = {
  string: quote,
  boolean: String,
  node: typed('prov:QUALIFIED_NAME'),
  integer: typed(DATATYPES.integer),
  time: typed(DATATYPES.time),
};

const keyOf = perName((name) => `,"${name}":`);
const argumentKeyOf = perName((name) => `"prov:${name}":`);

function members({ kind, arguments: given, attributes }: ProvRecord): string {
  let text = '';
  ARGUMENTS[kind].forEach((name, index) => {
    if (given[index]) text += (text && ',') + argumentKeyOf(name) + quote(given[index]);
  });
  for (const [property, range, values] of attributes) {
    const listed = list(values, LITERALS[range], ',');
    text += (text ? keyOf(property) : `"${property}":`) + (values.length > 1 ? `[${listed}]` : listed);
  }
  return text;
}

export const jsonHeader = ({ pal, id }: Prefixes): string => `{"prefix":${JSON.stringify({ pal, id })}`;
export const jsonFooter = '\n}\n';

/** The records of one kind. */
export class Section {
  held: Buffer[] = [];
  bytes = 0;
  #text = '';
  #count = 0;

  constructor(readonly kind: RecordKind) {}

  add(record: ProvRecord): void {
    const opening = this.#count++ === 0 ? `,\n"${this.kind}":{\n` : ',\n';
    this.#text += `${opening}"${record.id ?? `_:${this.kind}${this.#count}`}":{${members(record)}}`;
  }

  take(): string {
    const text = this.#text;
    this.#text = '';
    return text;
  }

  hold(): void {
    const bytes = Buffer.from(this.take());
    this.held.push(bytes);
    this.bytes += bytes.length;
  }

  *rest(): Iterable<string> {
    for (const bytes of this.held) if (bytes.length > 0) yield bytes.toString();
    if (this.closing) yield this.closing;
  }

  get closing(): string {
    return this.#count > 0 ? '\n}' : '';
  }
}

/**
 * PROV-JSON groups records by kind. A pass over the events streams one kind and holds those after it,
 * up to `heldBytes`; the kinds that do not fit wait for another pass. The bytes do not depend on that limit.
 */
export async function* writeProvJson(
  { nodes, prefixes }: Graph,
  heldBytes = HELD_BYTES,
): AsyncIterable<string> {
  yield jsonHeader(prefixes);
  const waiting = Object.keys(ARGUMENTS) as RecordKind[];
  for (let kind = waiting.shift(); kind; kind = waiting.shift()) {
    const streamed = new Section(kind);
    const held = waiting.map((later) => new Section(later));
    for await (const batch of nodes()) {
      const sections = new Map([streamed, ...held].map((section) => [section.kind, section]));
      for (const node of batch) for (const record of recordsOf(node)) sections.get(record.kind)?.add(record);
      for (const section of held) section.hold();
      while (held.reduce((sum, section) => sum + section.bytes, 0) > heldBytes) held.pop();
      yield streamed.take();
    }
    for (const section of [streamed, ...held]) yield* section.rest();
    waiting.splice(0, held.length);
  }
  yield jsonFooter;
}
