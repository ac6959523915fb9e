import { account } from './access/account.js';
import type { Aggregate, Violation } from './aggregate.js';
import { contract } from './contract/contract.js';
import { conversation } from './conversation.js';
import type { EventType, TypedEnvelope } from './event.js';
import { kindOf, type StreamKind } from './ids.js';
import { model } from './model/model.js';
import { erasure } from './retention/erasure.js';
import { schedule } from './retention/schedule.js';
import { claim } from './review/claim.js';
import { trail } from './review/trail.js';
import { run } from './run/run.js';

/** The aggregate that `Replay` puts each kind of stream through, or null if the kind has no rules to replay. */
const AGGREGATES: Record<StreamKind, Aggregate<unknown> | null> = {
  conv: conversation,
  contract,
  account,
  review: trail,
  claim,
  retention: schedule,
  erasure,
  run,
  model,
  signin: null,
  reading: null,
  subject: null,
  app: null,
  export: null,
  ledger: null,
  timestamps: null,
  integrity: null,
};

/** An event's family is the part of its type before the dot. */
type Family<T = EventType> = T extends `${infer Name}.${string}` ? Name : never;

interface FamilyRules {
  /** The kind of stream that takes the family's events. With `any`, an event joins the stream that it is about. */
  stream: StreamKind | 'any';
  /** The first version of the rules that checks the kind of stream, if it is not version 1. */
  since?: number;
  /** Whether a signature may cover the family's events. `Replay` keeps the leaves of those alone. */
  signable: boolean;
}

const FAMILIES: Record<Family, FamilyRules> = {
  conversation: { stream: 'conv', signable: false },
  message: { stream: 'conv', signable: false },
  exchange: { stream: 'conv', signable: false },
  fact: { stream: 'conv', signable: false },
  evidence: { stream: 'conv', signable: false },
  action: { stream: 'conv', signable: false },
  deviation: { stream: 'conv', signable: true },
  branch: { stream: 'conv', signable: true },
  compaction: { stream: 'conv', signable: true },
  check: { stream: 'conv', signable: true },
  acceptance: { stream: 'conv', signable: true },
  contract: { stream: 'contract', signable: true },
  account: { stream: 'account', signable: true },
  role: { stream: 'account', signable: true },
  token: { stream: 'account', signable: true },
  password: { stream: 'account', signable: true },
  authentication: { stream: 'signin', signable: false },
  session: { stream: 'signin', signable: true },
  content: { stream: 'reading', signable: false },
  app: { stream: 'app', signable: false },
  trail: { stream: 'review', signable: true },
  overview: { stream: 'review', signable: true },
  item: { stream: 'claim', signable: true },
  retention: { stream: 'retention', signable: true },
  hold: { stream: 'retention', signable: true },
  erasure: { stream: 'erasure', signable: true },
  run: { stream: 'run', signable: true },
  model: { stream: 'model', signable: false },
  subject: { stream: 'subject', since: 2, signable: true },
  packet: { stream: 'export', since: 2, signable: true },
  ledger: { stream: 'ledger', since: 2, signable: true },
  checkpoint: { stream: 'timestamps', since: 2, signable: true },
  integrity: { stream: 'integrity', since: 2, signable: true },
  signature: { stream: 'any', signable: true },
  bodies: { stream: 'any', signable: true },
};

const familiesOfTypes = new Map<string, FamilyRules>();

/** A stored envelope may name any type and any stream, so both lookups can miss. */
function familyOf(type: string): FamilyRules | undefined {
  const known = familiesOfTypes.get(type);
  if (known) return known;
  const family = FAMILIES[type.slice(0, type.indexOf('.')) as Family] as FamilyRules | undefined;
  if (family && familiesOfTypes.size < 1000) familiesOfTypes.set(type, family);
  return family;
}

export const aggregateOf = (stream: string): Aggregate<unknown> | undefined =>
  AGGREGATES[kindOf(stream) as StreamKind] ?? undefined;

export const isSignable = (type: string): boolean => familyOf(type)?.signable ?? true;

/** Returns why a stored event does not belong in its stream. */
export function streamViolation({ type, stream, rules }: TypedEnvelope): Violation | undefined {
  const family = familyOf(type);
  if (!family || family.stream === 'any' || family.stream === kindOf(stream)) return undefined;
  if (family.since !== undefined && rules < family.since) return undefined;
  return { code: 'wrong-stream', message: `A ${type} event does not belong in this stream.` };
}
