import type { FactValue } from '../state.js';
import type { Rule } from '../values/compare.js';
import type { DateOrder } from '../values/date.js';

export type FieldType =
  'identifier' | 'quantity' | 'date' | 'number' | 'boolean' | 'enum' | 'term' | 'citation' | 'text';

/** Terms, each with its synonyms. */
export type TermList = Record<string, string[]>;

export interface Field {
  type: FieldType;
  /** `meaning` is settled by the cross-check alone. `adjudicated` sends any other wording to a person. */
  compare: 'exact' | 'typed' | 'meaning' | 'adjudicated';
  /** What people call it, in findings and probes. */
  label: string;
  /** Other words with which a summary may introduce it. */
  aliases: string[];
  /** Its value is a set. */
  many: boolean;
  /** The repeating group that it belongs to. The group's first `term` field names each row. */
  group?: string;
  /** The unit of a quantity that is given as a bare number. */
  unit?: string;
  /** An enum's values, or the entries of the term list that `terms` names. */
  values?: TermList;
  terms?: string;
  authority?: string;
  identity?: string;
  meaning?: string;
  continuity?: string;
  recovery?: string;
  owner?: string;
  retention?: string;
  record: 'regulated' | 'working-memory';
}

/** JSON Pointers into `{ input, result }`. A `*` stands for each item of an array. */
export interface FactMapping {
  value: string;
  unit?: string;
  subject?: string;
  group?: string;
  /** It applies only where each pointer leads to the value given. */
  when?: Record<string, string | number | boolean>;
}

export interface Tool {
  /** A call changes something outside the conversation, so it is tracked as an action. */
  consequential: boolean;
  /** A call needs a person's authorization. */
  highStakes: boolean;
  description?: string;
  subject?: string;
  /** For each repeating group, the pointer to a row's key. */
  groups: Record<string, string>;
  facts: Record<string, FactMapping>;
}

/** A decision that must come out the same after a compaction. */
export interface DecisionProbe {
  id: string;
  question: string;
  expected: FactValue;
  options?: string[];
  /** It is asked about each subject whose facts have these values. */
  when?: Record<string, FactValue>;
}

export type SigningRole = 'reviewer' | 'validation-owner' | 'application-owner' | 'workflow-owner';

export interface Policy {
  mode: 'enforce' | 'shadow';
  signatures: SigningRole[];
  samplePercent: number;
  maxAttempts: number;
  expiresAfterSeconds: number;
  reviewExpiresAfterSeconds: number;
  requireQualifiedConfiguration: boolean;
  requirePasskeys?: boolean;
}

/** A critical-state contract with its defaults applied. It is plain JSON, and valid as a contract file. */
export interface Contract {
  id: string;
  title?: string;
  workflow: string;
  intendedUse: string;
  risk: 'low' | 'medium' | 'high';
  /** What a subject is called in probes, such as `case`. */
  subject: string;
  /** How to read 03/04/2026. Without it, such a date is ambiguous. */
  dateOrder?: DateOrder;
  fields: Record<string, Field>;
  tools: Record<string, Tool>;
  terms: Record<string, TermList>;
  probes: DecisionProbe[];
  /** The model that takes the inventory and cross-checks, where it is not the agent's own. */
  checker?: { model: string };
  policy: Policy;
}

export function fieldOf(contract: Contract | undefined, name: string | undefined): Field | undefined {
  return contract && name !== undefined && Object.hasOwn(contract.fields, name)
    ? contract.fields[name]
    : undefined;
}

export function toolOf(contract: Contract | undefined, name: string): Tool | undefined {
  return contract && Object.hasOwn(contract.tools, name) ? contract.tools[name] : undefined;
}

/** Code cannot compare two wordings by meaning, so where it must compare them, they match only if identical. */
export const comparisonOf = ({ compare }: Field): Rule['compare'] =>
  compare === 'meaning' ? 'adjudicated' : compare;

/** How a field's values are compared. One that no contract describes is compared exactly. */
export function ruleOf(contract: Contract | undefined, name: string | undefined): Rule {
  const field = fieldOf(contract, name);
  if (!field) return { type: 'text', compare: 'exact' };
  return {
    type: field.type,
    compare: comparisonOf(field),
    unit: field.unit,
    values: field.values,
    dateOrder: contract?.dateOrder,
  };
}

/** The field that names the rows of a repeating group, as a drug's name does. */
export function rowNameField(contract: Contract | undefined, group: string | undefined): string | undefined {
  if (group === undefined) return undefined;
  const members = Object.entries(contract?.fields ?? {}).filter(
    ([, field]) => field.group === group && !field.many,
  );
  return (members.find(([, { type }]) => type === 'term') ??
    members.find(([, { type }]) => type === 'identifier'))?.[0];
}
