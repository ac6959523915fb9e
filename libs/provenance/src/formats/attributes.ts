import type { ProvNode } from '../node.js';
import { writable } from '../text.js';
import { PROPERTIES, type Property, type Range } from '../vocabulary.js';

/** A node's prefixed name, or a literal's value. Its range says which. */
export type Value = string | number | boolean;

/** Receives a property's distinct values, of which there is at least one. */
export type Visit = (property: string, range: Range, values: readonly Value[]) => void;

export const DATATYPES = { integer: 'xsd:integer', boolean: 'xsd:boolean', time: 'xsd:dateTime' } as const;

const NAMES = new Map(Object.keys(PROPERTIES).map((name) => [name, `pal:${name}`]));

/** Visits a node's attributes in our own namespace. */
export function visitAttributes({ attributes }: ProvNode, visit: Visit): void {
  for (const name in attributes) {
    const value = attributes[name as Property];
    if (value === undefined) continue;
    const property = NAMES.get(name);
    if (!property) throw new Error(`The vocabulary has no property "${name}".`);
    const range = PROPERTIES[name as Property];
    if (typeof value !== 'object') {
      visit(property, range, [range === 'string' ? writable(String(value)) : value]);
    } else if (value.length > 0) {
      visit(property, range, [...new Set(value.map(writable))]);
    }
  }
}

const NEEDS_NO_ESCAPE = /^[ !#-[\]-~]*$/;

/** A JSON string is also a string in Turtle, N-Quads and PROV-N, once it is `writable`. */
export function quote(value: Value): string {
  const text = String(value);
  return NEEDS_NO_ESCAPE.test(text) ? `"${text}"` : JSON.stringify(text);
}

/** Remembers the text that is made from a name, so that a graph is joined from fewer pieces. */
export function perName(make: (name: string) => string): (name: string) => string {
  const made = new Map<string, string>();
  // Joining leaves one flat string, which is copied faster than the pieces of a template.
  return (name) => made.get(name) ?? made.set(name, [...make(name)].join('')).get(name)!;
}
