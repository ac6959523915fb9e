import { type ProvNode, type Relation, type RelationKind, RELATIONS } from '../node.js';
import { writable } from '../text.js';
import { type Visit, visitAttributes } from './attributes.js';

/** Takes PROV-O statements, subject by subject. A property comes at most once after each `subject`. */
export interface StatementSink {
  subject(id: string): void;
  property: Visit;
}

export const TYPE = 'rdf:type';

const terms = (kind: RelationKind, target: string, narrower?: string) => ({
  type: [`prov:${kind}`],
  qualified: `prov:qualified${kind}`,
  target: `prov:${target}`,
  shorthand: [RELATIONS[kind].name, ...(narrower ? [narrower] : [])].map((name) => `prov:${name}`),
});

export const RELATION_TERMS: Record<RelationKind, ReturnType<typeof terms>> = {
  Usage: terms('Usage', 'entity'),
  Generation: terms('Generation', 'activity'),
  Invalidation: terms('Invalidation', 'activity'),
  Communication: terms('Communication', 'activity'),
  Derivation: terms('Derivation', 'entity'),
  Revision: terms('Revision', 'entity', 'wasRevisionOf'),
  Quotation: terms('Quotation', 'entity', 'wasQuotedFrom'),
  PrimarySource: terms('PrimarySource', 'entity', 'hadPrimarySource'),
  Attribution: terms('Attribution', 'agent'),
  Association: terms('Association', 'agent'),
  Delegation: terms('Delegation', 'agent'),
};

function stateLinks(relations: readonly Relation[], shorthand: boolean, sink: StatementSink): void {
  const [only] = relations;
  if (relations.length <= 1 && !shorthand)
    return only && sink.property(RELATION_TERMS[only.kind].qualified, 'node', [only.id]);
  const links = new Map<string, Set<string>>();
  const link = (property: string, id: string) =>
    links.get(property)?.add(id) ?? links.set(property, new Set<string>().add(id));
  for (const { kind, id, to } of relations) {
    link(RELATION_TERMS[kind].qualified, id);
    if (shorthand) for (const property of RELATION_TERMS[kind].shorthand) link(property, to);
  }
  for (const [property, ids] of links) sink.property(property, 'node', [...ids]);
}

function stateRelation({ kind, id, to, role, plan, activity, time }: Relation, sink: StatementSink): void {
  sink.subject(id);
  sink.property(TYPE, 'node', RELATION_TERMS[kind].type);
  sink.property(RELATION_TERMS[kind].target, 'node', [to]);
  if (role) sink.property('prov:hadRole', 'node', [`pal:${role}`]);
  if (plan) sink.property('prov:hadPlan', 'node', [plan]);
  if (activity) sink.property('prov:hadActivity', 'node', [activity]);
  if (time) sink.property('prov:atTime', 'time', [time]);
}

/** States a node in PROV-O. `shorthand` adds the unqualified form of each relation. */
export function state(node: ProvNode, shorthand: boolean, sink: StatementSink): void {
  sink.subject(node.id);
  if (node.kind) sink.property(TYPE, 'node', [`prov:${node.kind}`, ...node.types]);
  if (node.label) sink.property('rdfs:label', 'string', [writable(node.label)]);
  if (node.start) sink.property('prov:startedAtTime', 'time', [node.start]);
  if (node.end) sink.property('prov:endedAtTime', 'time', [node.end]);
  visitAttributes(node, sink.property);
  if (node.specializes) sink.property('prov:specializationOf', 'node', [node.specializes]);
  if (node.members.length > 0) sink.property('prov:hadMember', 'node', node.members);
  stateLinks(node.relations, shorthand, sink);
  for (const relation of node.relations) stateRelation(relation, sink);
}
