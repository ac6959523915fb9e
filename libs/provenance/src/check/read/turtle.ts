import { EventEmitter } from 'node:events';
import { Parser, type Quad } from 'n3';
import type { ProvDocument } from '../document.js';
import { Triples } from './triples.js';

/** n3's named callbacks, which its type declarations lack. */
interface Callbacks {
  onToken(token: { line: number }): void;
  onPrefix(prefix: string, namespace: { value: string }): void;
  onQuad(error: (Error & { context?: { line?: number } }) | null, quad: Quad | null): void;
}

/** Parses Turtle, TriG, N-Triples and N-Quads, which one grammar covers. */
export function parseTurtle(text: string, document: ProvDocument): Triples {
  const triples = new Triples();
  const parser = new Parser({ blankNodePrefix: 'b_' }) as unknown as {
    parse(source: EventEmitter, on: Callbacks): void;
  };
  // A triple is complete only at the token after its object.
  let [line, nextLine] = [1, 1];
  // Given a string, n3 reads on after an error in a task of its own, where nothing can catch what it throws.
  const source = new EventEmitter();
  parser.parse(source, {
    onToken(token) {
      line = nextLine;
      nextLine = token.line;
    },
    onPrefix: (prefix, namespace) => document.prefixes.set(namespace.value, prefix),
    onQuad(error, quad) {
      if (error)
        throw document.syntaxError(error.message.replace(/ on line \d+\.$/, '.'), error.context?.line);
      if (quad) triples.addQuad(quad, line);
    },
  });
  source.emit('data', text);
  source.emit('end');
  return triples;
}
