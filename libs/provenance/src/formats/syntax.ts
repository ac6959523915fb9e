import type { ProvNode } from '../node.js';
import type { Prefixes, Range } from '../vocabulary.js';
import type { Value } from './attributes.js';
import { state, type StatementSink } from './statements.js';

export interface Graph {
  /** Yields the nodes in pages. Each call maps the events again. */
  nodes: () => AsyncIterable<ProvNode[]>;
  prefixes: Prefixes;
  shorthand: boolean;
}

/** How one RDF syntax writes a run of statements. */
export interface RdfSyntax {
  header: string;
  /** Opens a subject, closing the one before unless this is the first. */
  subject(id: string, first: boolean): string;
  property(property: string, range: Range, values: readonly Value[], first: boolean): string;
  /** Closes the last subject, and the document. */
  footer: string;
}

/** Gathers statements as the text of one syntax. */
export class RdfText implements StatementSink {
  #text: string;
  #firstSubject = true;
  #firstProperty = true;

  constructor(readonly syntax: RdfSyntax) {
    this.#text = syntax.header;
  }

  subject(id: string): void {
    this.#text += this.syntax.subject(id, this.#firstSubject);
    this.#firstSubject = false;
    this.#firstProperty = true;
  }

  property = (property: string, range: Range, values: readonly Value[]): void => {
    this.#text += this.syntax.property(property, range, values, this.#firstProperty);
    this.#firstProperty = false;
  };

  /** Returns the text since the last call. */
  take(): string {
    const text = this.#text;
    this.#text = '';
    return text;
  }
}

export async function* writeRdf({ nodes, shorthand }: Graph, syntax: RdfSyntax): AsyncIterable<string> {
  const text = new RdfText(syntax);
  for await (const batch of nodes()) {
    for (const node of batch) state(node, shorthand, text);
    yield text.take();
  }
  yield syntax.footer;
}

/** Writes and joins values. This is faster than `map` and `join` for one value, which is the usual case. */
export function list(values: readonly Value[], write: (value: Value) => string, separator = ''): string {
  let text = '';
  for (const value of values) text += text ? separator + write(value) : write(value);
  return text;
}
