// Answers, from a packet, the reads that the console's pages make of a server.
import {
  answerCsv,
  askPacket,
  describeQuestions,
  lineageQuestion,
  type PacketReader,
  type Question,
  questionNamed,
} from '@palimpsest/inspection';
import { stringify } from '@palimpsest/json';
import { hasCode, Problem } from '@palimpsest/problem';

type Query = Partial<Record<string, string>>;
/** Resolves to a value to send as JSON, or to the reply's own text. */
type Route = (reader: PacketReader, query: Query, id: string) => unknown;

/** The page parses and draws a graph on its own thread, which a larger one would hold up. */
const MAX_GRAPH_CHARACTERS = 16 * 1024 ** 2;

const numberIn = (text?: string) => (text === undefined ? undefined : Number(text));

async function graph(reader: PacketReader, _query: Query, id: string): Promise<string> {
  let text = '';
  for await (const piece of reader.provenance(id, 'json')) {
    if ((text += piece).length <= MAX_GRAPH_CHARACTERS) continue;
    const message = "This conversation's graph is too large to draw. Trace one value under Lineage.";
    throw new Problem('too-large', 'packet-too-large', message);
  }
  return text;
}

async function ask(reader: PacketReader, { format, position, ...given }: Query, question: Question) {
  const answered = await askPacket(reader.packet, question, { ...given, position: numberIn(position) });
  return format === 'csv' ? answerCsv(answered) : answered;
}

const list: Route = (reader, { q, parent, cursor }) =>
  reader.conversations({ text: q, parent, cursor: numberIn(cursor) });

const ROUTES: Record<string, Route> = {
  '/v1/conversations': list,
  '/v1/review/search': list,
  '/v1/conversations/*': (reader, _, id) => reader.conversation(id).summary(),
  '/v1/conversations/*/gaps': async (reader, _, id) => ({ gaps: await reader.conversation(id).gaps() }),
  '/v1/conversations/*/facts': async (reader, _, id) => ({ facts: await reader.conversation(id).facts() }),
  '/v1/conversations/*/evidence': async (reader, _, id) => ({
    evidence: await reader.conversation(id).evidence(),
  }),
  '/v1/conversations/*/actions': async (reader, _, id) => ({
    actions: await reader.conversation(id).actions(),
  }),
  '/v1/conversations/*/provenance': graph,
  '/v1/review/conversations/*/timeline': (reader, { cursor }, id) =>
    reader.conversation(id).timeline(numberIn(cursor)),
  '/v1/review/conversations/*/branch': (reader, { at, cursor }, id) =>
    reader.conversation(id).branch({ at: numberIn(at), cursor: numberIn(cursor) }),
  '/v1/review/compactions/*': (reader, _, id) => reader.dossier(id),
  '/v1/contracts': async (reader) => ({ contracts: await reader.contracts() }),
  '/v1/questions': () => ({ questions: describeQuestions() }),
  '/v1/questions/*': (reader, query, name) => ask(reader, query, questionNamed(name)),
  '/v1/lineage': (reader, query) => ask(reader, query, lineageQuestion),
  // The server has no routes like these two.
  '/packet/transcripts/*': (reader, { cursor }, id) => reader.conversation(id).transcript(numberIn(cursor)),
  '/packet/events/*': (reader, _, position) => reader.event(Number(position)),
};

export async function answer(reader: PacketReader, path: string): Promise<string> {
  const [pathname = '', search] = path.split('?');
  for (const [pattern, route] of Object.entries(ROUTES)) {
    const [whole, id = ''] = new RegExp(`^${pattern.replace('*', '([^/]+)')}$`).exec(pathname) ?? [];
    if (!whole) continue;
    try {
      const value = await route(reader, Object.fromEntries(new URLSearchParams(search)), id);
      return typeof value === 'string' ? value : stringify(value);
    } catch (error) {
      // A ledger's views take absent content for erased, since a ledger withholds nothing from itself.
      if (!hasCode(error, 'content-erased')) throw error;
      const message = reader.conversation(id).isErased
        ? 'This content was erased. Question 20 says by whom, and why.'
        : 'The packet withholds this content. Ask for a packet that includes it.';
      throw new Problem(error.kind, error.code, message);
    }
  }
  throw new Problem('not-found', 'no-route', 'A packet does not hold this.');
}
