import { kindOf, looksLikeRun } from '@palimpsest/domain';
import { resolveConversation, resolveRun } from '@palimpsest/gate';
import type { Envelope, Ledger } from '@palimpsest/ledger';
import { Problem } from '@palimpsest/problem';
import { selectCasesNamed, selectCaseStreams } from '@palimpsest/projections';
import {
  authorize,
  type Caller,
  fallsIn,
  may,
  parsePeriod,
  type Period,
  PERMISSIONS,
  type Workspace,
} from '@palimpsest/runtime';

/** Each criterion that is given narrows the choice. */
export interface Criteria extends Period {
  conversations?: readonly string[];
  /** A case, by its name. */
  subject?: string;
  /** The scope is needed only where the other criteria match in several scopes. */
  scope?: string;
}

export interface Choice {
  scope: string;
  period: Period;
  /** The streams of the case that was asked for. */
  subjects: string[];
  /** Conversations with their subagents, and apps' own streams. */
  streams: string[];
  /** A conversation is wanted whole. An app's stream may span many cases, so its events are chosen singly. */
  wants: (envelope: Envelope) => boolean;
}

/**
 * Chooses a packet's streams. Projections only suggest them: the log says each one's scope, and whether it
 * matches.
 */
export async function chooseStreams(
  workspace: Workspace,
  caller: Caller,
  criteria: Criteria,
): Promise<Choice> {
  const { ledger } = workspace;
  if (criteria.scope !== undefined) authorize(caller, PERMISSIONS.readContent, criteria.scope);
  const period = parsePeriod(criteria);
  const subjects = await subjectStreams(workspace, criteria.subject);
  const inCase = ({ subjects: named = [] }: Envelope) =>
    !subjects || named.some((id) => subjects.includes(id));
  const inPeriod = (envelope: Envelope) => fallsIn(period, envelope);
  const wants = (envelope: Envelope) =>
    kindOf(envelope.stream) !== 'app' || (inCase(envelope) && inPeriod(envelope));

  const byScope = new Map<string, string[]>();
  for (const [scope, suggested] of await suggestedStreams(workspace, caller, criteria)) {
    const matching: string[] = [];
    for (const stream of suggested) {
      const tests = kindOf(stream) === 'app' ? [wants] : [inCase, inPeriod];
      if (await eachIsMet(ledger, stream, tests)) matching.push(stream);
    }
    if (matching.length > 0) byScope.set(scope, matching);
  }
  const [scope, streams] = onlyScope(byScope);
  return {
    scope,
    period,
    subjects: subjects ?? [],
    streams: await withSubagents(workspace, streams, scope),
    wants,
  };
}

/** Returns the streams that may match and that the caller may read, by scope. No event of theirs is read. */
export async function suggestedStreams(workspace: Workspace, caller: Caller, criteria: Criteria) {
  const subjects = await subjectStreams(workspace, criteria.subject);
  const byScope = new Map<string, string[]>();
  for (const stream of await candidates(
    workspace,
    caller,
    { ...criteria, ...parsePeriod(criteria) },
    subjects,
  )) {
    const scope = (await workspace.ledger.streamHead(stream))?.scope;
    if (
      scope === undefined ||
      scope !== (criteria.scope ?? scope) ||
      !may(caller, PERMISSIONS.readContent, scope)
    )
      continue;
    if (!byScope.has(scope)) byScope.set(scope, []);
    byScope.get(scope)!.push(stream);
  }
  return byScope;
}

async function subjectStreams({ projections }: Workspace, name?: string): Promise<string[] | undefined> {
  if (name === undefined) return undefined;
  return ids(selectCasesNamed(projections, name));
}

async function candidates(
  workspace: Workspace,
  caller: Caller,
  { conversations = [], from, to }: Criteria,
  subjects: string[] | undefined,
): Promise<Set<string>> {
  const { projections } = workspace;
  const found: string[][] = [];
  if (conversations.length) {
    for (const id of conversations) found.push(await streamsNamed(workspace, caller, id));
  } else if (subjects) {
    const streams = selectCaseStreams(projections).select('stream as id');
    for (const subject of subjects) found.push(await ids(streams.where('subject', '=', subject)));
  } else if (from ?? to) {
    found.push(
      await ids(
        projections
          .selectFrom('conversations')
          .select('id')
          .where('updated_at', '>=', from ?? ''),
      ),
    );
    found.push(await ids(projections.selectFrom('stream_kinds').select('id').where('kind', '=', 'app')));
  } else {
    throw new Problem('invalid', 'nothing-chosen', 'Name a conversation, a subject or a period.');
  }
  return new Set(found.flat().filter((stream) => ['conv', 'app', 'run'].includes(kindOf(stream))));
}

/** Returns a conversation's stream, or a qualification run's with those of its trials and drills. */
async function streamsNamed(workspace: Workspace, caller: Caller, id: string): Promise<string[]> {
  if (!looksLikeRun(id)) return [(await resolveConversation(workspace, caller, id)).stream];
  const { stream } = await resolveRun(workspace, caller, id);
  const streams = new Set([stream]);
  for await (const page of workspace.ledger.readStream(stream, { bodies: false })) {
    for (const ref of page.flatMap(({ envelope }) => envelope.relies ?? []))
      if (kindOf(ref.stream) === 'conv') streams.add(ref.stream);
  }
  return [...streams];
}

const FIRST_EVENTS = 4;

/** Whether, for each test, some event of the stream passes it. */
async function eachIsMet(ledger: Ledger, stream: string, tests: ((envelope: Envelope) => boolean)[]) {
  // The first few events usually settle it, and cost much less than a page.
  for (const range of [{ to: FIRST_EVENTS - 1 }, { from: FIRST_EVENTS }]) {
    for await (const events of ledger.readStream(stream, { ...range, bodies: false })) {
      tests = tests.filter((test) => !events.some(({ envelope }) => test(envelope)));
      if (!tests.length) return true;
    }
  }
  return false;
}

function onlyScope(byScope: Map<string, string[]>): [string, string[]] {
  const [first, second] = byScope;
  if (!first) {
    const message = 'No conversation matches. Check the subject and the period: each one narrows the choice.';
    throw new Problem('not-found', 'nothing-matches', message);
  }
  if (!second) return first;
  const scopes = [...byScope.keys()].sort();
  const message = `This matches in several scopes (${scopes.join(', ')}), and a packet holds one. Name the scope.`;
  throw new Problem('invalid', 'several-scopes', message, { scopes });
}

async function withSubagents({ ledger, projections }: Workspace, streams: string[], scope: string) {
  const family = new Set(streams);
  for (const parent of family) {
    const children = projections.selectFrom('conversations').select('id').where('parent', '=', parent);
    for (const child of await ids(children)) {
      for await (const [first] of ledger.readStream(child, { to: 0, bodies: false })) {
        const meta = first?.envelope.meta as { parent?: { stream: string } } | undefined;
        if (meta?.parent?.stream === parent && first?.envelope.scope === scope) family.add(child);
      }
    }
  }
  return [...family];
}

const ids = async (query: { execute(): Promise<{ id: string }[]> }): Promise<string[]> =>
  (await query.execute()).map(({ id }) => id);
