import type { Prefixes, Range } from '../vocabulary.js';
import { perName, quote, type Value } from './attributes.js';
import { TYPE } from './statements.js';
import { list, type RdfSyntax } from './syntax.js';

const OBJECTS: Record<Range, (value: Value) => string> = {
  node: String,
  integer: String,
  boolean: String,
  string: quote,
  time: (value) => `${quote(value)}^^xsd:dateTime`,
};

const verbOf = (property: string): string => (property === TYPE ? 'a' : property);
const firstVerb = perName((property) => ` ${verbOf(property)} `);
const nextVerb = perName((property) => ` ;\n  ${verbOf(property)} `);

export const turtle = (prefixes: Prefixes): RdfSyntax => ({
  header: Object.entries(prefixes)
    .map(([prefix, namespace]) => `@prefix ${prefix}: <${namespace}> .\n`)
    .join(''),
  subject: (id, first) => (first ? '\n' : ' .\n') + id,
  property: (property, range, values, first) =>
    (first ? firstVerb : nextVerb)(property) + list(values, OBJECTS[range], ', '),
  footer: ' .\n',
});
