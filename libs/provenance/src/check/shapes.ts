import type { Term } from '@rdfjs/types';
import { Parser, Store } from 'n3';
import { NAMESPACES } from '../vocabulary.js';
import type { ProvDocument } from './document.js';
import type { Finding } from './finding.js';
import { QuickValidator } from './quick-validator.js';
import type { Triples } from './read/triples.js';
import { TripleIndex } from './triple-index.js';

/** Applies SHACL shapes, given in Turtle, to the union of a document's graphs. */
export async function checkShapes(
  triples: Triples,
  shapes: string,
  document: ProvDocument,
): Promise<Finding[]> {
  // The shapes need no inference, and the validator never returns from a class that is its own subclass.
  const subClassOf = `${NAMESPACES.rdfs}subClassOf`;
  const data = new TripleIndex(triples.all.filter(({ predicate }) => predicate !== subClassOf));
  // By default a node that is met over 50 times passes unchecked. That guards recursive shapes; ours are not.
  const options: object = { maxNodeChecks: 0 };
  const { results } = await new QuickValidator(new Store(new Parser().parse(shapes)), options).validate(data);

  const lines = new Map<string, number | undefined>();
  if (results.length > 0) for (const { subject, line } of triples.all.toReversed()) lines.set(subject, line);
  const show = ({ termType, value }: Term): string =>
    termType === 'NamedNode' ? document.shorten(value) : termType === 'Literal' ? `"${value}"` : `_:${value}`;
  return results.map(({ focusNode, path, value, message, sourceConstraintComponent }) => {
    const place = [focusNode, path?.termType === 'NamedNode' && path, !focusNode.equals(value) && value];
    const reason =
      message.map((text) => text.value).join(' ') || `It breaks ${show(sourceConstraintComponent)}.`;
    return {
      constraint: null,
      name: 'shape',
      message: `${place.flatMap((term) => (term ? show(term) : [])).join(' ')}: ${reason}`,
      line: lines.get(focusNode.value),
      statements: [],
    };
  });
}
