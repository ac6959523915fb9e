import { type Contract, type FactInput, type OwedFact, type Quotation, sameValue } from '@palimpsest/checks';
import type { Body, ConversationState, Fact } from '@palimpsest/domain';
import {
  bodyAt,
  bodyOf,
  type Caller,
  type EventSource,
  eventsAt,
  keyOf,
  storedEvents,
  type Workspace,
} from '@palimpsest/runtime';
import { isDeepStrictEqual } from 'node:util';
import { type ConversationTransaction, resolveConversation } from '../conversations/resolve.js';
import { subjectStream } from '../conversations/subjects.js';

export interface FactView extends OwedFact {
  /** `disputed`: it conflicts with the confirmed value, and a person must say which holds. */
  status: 'confirmed' | 'proposed' | 'disputed' | 'retired';
  /** A model extracted it, and the server found its quotation. */
  extracted?: true;
  source?: string;
  reason?: string;
}

export type GoverningFact = Omit<FactView, 'status'>;

export const REVIEWED = "A person's correction of an extracted fact";

/** Whether a value is one that the user or a reviewer has corrected. A tool that still gives it may only be behind. */
export const undoesCorrection = (
  contract: Contract | undefined,
  { field, quotation, source, superseded }: GoverningFact,
  value: FactInput['value'],
): boolean =>
  (quotation?.origin === 'user' || source === REVIEWED) &&
  superseded.some((old) => sameValue(contract, field, old, value));

/** One subject, field and group have one key, however the subject is capitalised. */
export const factKey = (
  { ledger, scope, stream }: ConversationTransaction,
  { subject, field, group }: Omit<FactInput, 'value'>,
): string => keyOf(ledger, 'fact', stream, subject && subjectStream(ledger, scope, subject), field, group);

export async function listFacts(workspace: Workspace, caller: Caller, id: string): Promise<FactView[]> {
  const target = await resolveConversation(workspace, caller, id);
  const state = await workspace.streams.read(target, ({ state }) =>
    structuredClone({ facts: state.facts, subjects: state.subjects }),
  );
  return factViews(storedEvents(workspace.ledger, target.stream), state);
}

export async function factViews(stream: EventSource, state: Pick<ConversationState, 'facts' | 'subjects'>) {
  const { facts, subjects } = state;
  const bodies = await factBodies(
    stream,
    Object.values(facts).flatMap((fact) => [...versionRevisions(fact), fact.proposal ?? []].flat()),
  );
  const views: FactView[] = [];
  for (const fact of Object.values(facts)) {
    const status =
      subjects[fact.subject ?? ''] === 'closed' || fact.endedAt !== undefined ? 'retired' : 'confirmed';
    if (fact.versions.length > 0) views.push({ ...governing(bodies, fact), status });
    if (fact.proposal === undefined) continue;
    const proposed = governing(bodies, { versions: [{ revision: fact.proposal }] });
    views.push({
      ...proposed,
      extracted: proposed.quotation && true,
      status: fact.dispute ? 'disputed' : 'proposed',
    });
  }
  return views;
}

const versionRevisions = ({ versions }: Fact): number[] => versions.map(({ revision }) => revision);

async function factBodies(source: EventSource, revisions: number[]): Promise<Map<number, FactBody>> {
  const bodies = new Map<number, FactBody>();
  for await (const event of eventsAt(source, revisions))
    bodies.set(event.envelope.revision, bodyOf(event).value as FactBody);
  return bodies;
}

/** Describes many facts with few reads. */
export async function describeFacts(source: EventSource, facts: readonly Fact[]): Promise<GoverningFact[]> {
  const bodies = await factBodies(source, facts.flatMap(versionRevisions));
  return facts.map((fact) => governing(bodies, fact));
}

export const describeFact = async (source: EventSource, fact: Fact): Promise<GoverningFact> =>
  (await describeFacts(source, [fact]))[0]!;

/** The governing value of a fact that has one, with those that it corrected. */
function governing(all: Map<number, FactBody>, { versions }: Fact): GoverningFact {
  const bodies = versions.map(({ revision }) => all.get(revision)!);
  const latest = bodies.pop()!;
  // This is several times faster than spreading values that were parsed.
  return Object.assign({}, latest, versions.at(-1)!, {
    // A version that only confirms the one before it corrects nothing.
    superseded: bodies.flatMap(({ value }, index) =>
      isDeepStrictEqual(value, (bodies[index + 1] ?? latest).value) ? [] : [value],
    ),
  });
}

type FactBody = Body<'fact.recorded'> & { quotation?: Quotation };

export const factAt = async (source: EventSource, revision: number): Promise<FactBody> =>
  (await bodyAt(source, revision)).value as FactBody;
