import jsonld from 'jsonld';
import { NAMESPACES } from '../../vocabulary.js';
import type { ProvDocument } from '../document.js';
import { PROPERTY_NAMES } from './prov-o-terms.js';
import { isJsonObject, listOf, type JsonObject } from './json.js';
import { RDF_TYPE, Triples, type Literal } from './triples.js';

/** Expands JSON-LD with the contexts that it embeds. jsonld's own `toRDF` is quadratic in a property's values. */
export async function parseJsonLd(json: object, document: ProvDocument): Promise<Triples> {
  let remote: string | undefined;
  const options = {
    documentLoader: (url: string) => Promise.reject(new Error((remote = url))),
    eventHandler: ({ event }: { event: { code: string; details: { property?: string } } }) => {
      const { property = '' } = event.details;
      // A key that the context does not define is dropped, and with it a relation that should be checked.
      if (
        event.code === 'invalid property' &&
        /^(was|had|qualified|used$)/.test(property) &&
        PROPERTY_NAMES.includes(property)
      ) {
        document.noteUnknown(property, PROPERTY_NAMES);
      }
    },
  };
  const expanded = await jsonld.expand(json, options).catch((error: Error) => {
    const reason = error instanceof TypeError ? 'a keyword has a value of the wrong type.' : error.message;
    throw document.syntaxError(
      remote === undefined
        ? `this is not JSON-LD: ${reason}`
        : `the context ${remote} is not in the file, and the check uses no network. Put its content in "@context".`,
    );
  });
  for (const context of listOf((json as JsonObject)['@context']).filter(isJsonObject)) {
    for (const [prefix, iri] of Object.entries(context)) {
      if (typeof iri === 'string' && /[#/:]$/.test(iri) && !prefix.startsWith('@'))
        document.prefixes.set(iri, prefix);
    }
  }
  return flatten(expanded);
}

function flatten(nodes: JsonObject[]): Triples {
  const triples = new Triples();
  let unnamed = 0;
  const members = (value: unknown): JsonObject[] =>
    (value as JsonObject[]).map((item) => (item['@list'] ? { '@included': item['@list'] } : item));
  const visit = (node: JsonObject, graph: string): string => {
    const id = (node['@id'] as string | undefined) ?? `_:unnamed-${++unnamed}`;
    for (const [key, value] of Object.entries(node)) {
      if (key === '@type') for (const type of value as string[]) triples.add(id, RDF_TYPE, type, graph);
      else if (key === '@graph') for (const inner of members(value)) visit(inner, id);
      else if (key === '@included') for (const inner of members(value)) visit(inner, graph);
      else if (key === '@reverse') {
        for (const [property, subjects] of Object.entries(value as JsonObject)) {
          for (const subject of members(subjects)) triples.add(visit(subject, graph), property, id, graph);
        }
      } else if (!key.startsWith('@')) {
        for (const item of members(value))
          triples.add(id, key, '@value' in item ? literal(item) : visit(item, graph), graph);
      }
    }
    return id;
  };
  for (const node of nodes) visit(node, '');
  return triples;
}

function literal({ '@value': value, '@type': type, '@language': language }: JsonObject): Literal {
  const native = typeof value !== 'number' ? typeof value : Number.isInteger(value) ? 'integer' : 'double';
  return {
    value: typeof value === 'string' ? value : JSON.stringify(value),
    datatype: (type as string | undefined) ?? NAMESPACES.xsd + native,
    language: language as string | undefined,
  };
}
