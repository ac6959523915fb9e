import type { Contract } from '@palimpsest/checks';
import { kindOf, parseCompactionId, type TypedEnvelope } from '@palimpsest/domain';
import { compactionNamedBy, type ConversationSummary } from '@palimpsest/gate';
import { RawJson } from '@palimpsest/json';
import { canonicalJson } from '@palimpsest/ledger';
import type { ReadPacket } from '@palimpsest/packet';
import { Problem, type ProblemCode } from '@palimpsest/problem';
import { searchKey } from '@palimpsest/projections';
import { type Format, writeProvenance } from '@palimpsest/provenance';
import { type Dossier, mapInSeries } from '@palimpsest/runtime';
import { Readable } from 'node:stream';
import { PacketConversation } from './conversation.js';
import { PacketEvents } from './packet-events.js';
import type { ContractInPacket, EventInPacket } from './views.js';

const PAGE_CONVERSATIONS = 50;

const lacking = (code: ProblemCode, what: string): Problem =>
  new Problem('not-found', code, `The packet does not hold ${what}.`);

interface Listing {
  /** A part of a case number, name or title, in any letter case. */
  text?: string;
  parent?: string;
  /** The list goes on below this position. */
  cursor?: number;
}

/** Shows a verified packet as the console shows a ledger. It needs no database, so it runs in a browser too. */
export class PacketReader {
  readonly #events: PacketEvents;
  readonly #conversations: Map<string, PacketConversation>;
  #chosen: Promise<ConversationSummary[]> | undefined;

  constructor(readonly packet: ReadPacket) {
    this.#events = new PacketEvents(packet);
    this.#conversations = new Map(
      this.#ofKind('conv').map((stream) => [stream, new PacketConversation(this.#events, stream)]),
    );
  }

  /** Lists the conversations that the packet was exported for, newest first. */
  async conversations({ text = '', parent, cursor = Infinity }: Listing = {}) {
    const key = searchKey(text);
    const found = (await this.#summaries()).filter(
      (each) =>
        each.position < cursor &&
        (parent === undefined || each.parent === parent) &&
        [each.id, each.name, each.title, ...each.subjects].some((name) =>
          searchKey(name ?? '').includes(key),
        ),
    );
    const conversations = found.slice(0, PAGE_CONVERSATIONS);
    const next = found.length > conversations.length ? String(conversations.at(-1)!.position) : null;
    return { conversations, next };
  }

  conversation(id: string): PacketConversation {
    const found = this.#conversations.get(id);
    if (!found) throw lacking('no-conversation', `the conversation "${id}"`);
    return found;
  }

  dossier(id: string): Promise<Dossier> {
    const compaction = parseCompactionId(id);
    if (!compaction) throw lacking('no-compaction', `the compaction "${id}"`);
    return this.conversation(compaction.stream).dossier(compaction.revision);
  }

  /** Yields the PROV graph of a conversation, its subagents and all that they rely on. */
  async *provenance(id: string, format: Format): AsyncIterable<string> {
    const family = [this.conversation(id).stream];
    const summaries = await this.#summaries();
    for (const member of family)
      family.push(...summaries.flatMap(({ id, parent }) => (parent === member ? id : [])));
    const events = this.#events.withAllReliedOn(family);
    const { origin } = this.packet.verification.ledger;
    yield* writeProvenance(() => Readable.from([events]), { origin, format });
  }

  contracts(): Promise<ContractInPacket[]> {
    const { records } = this.#events;
    return mapInSeries(this.#ofKind('contract'), async (stream) => {
      const signed = await records.signatures(stream);
      const versions: ContractInPacket['versions'] = [];
      for (const event of this.#events.envelopes(stream)) {
        if (event.type !== 'contract.proposed') continue;
        const { contract } = await records.body<'contract.proposed'>(stream, event.revision);
        const approvals = signed.flatMap(({ envelope, signature }) =>
          envelope.type === 'contract.approved' && envelope.meta.proposal === event.revision ? signature : [],
        );
        if (contract)
          versions.push({ version: event.meta.version, contract: contract as Contract, approvals });
      }
      return { stream, versions };
    });
  }

  async event(position: number): Promise<EventInPacket> {
    const found = this.packet.events.find(({ envelope }) => envelope.position === position);
    if (!found) throw lacking('no-event', `event ${position}`);
    const envelope = found.envelope as TypedEnvelope;
    const { type, stream, scope, revision } = envelope;
    return {
      ...(await this.#events.records.moment(envelope)),
      ...{ type, stream, scope, compaction: compactionNamedBy(envelope) },
      envelope: new RawJson(canonicalJson(envelope)),
      ...(found.body === null
        ? { absence: this.#events.absenceOf(stream, revision) }
        : { body: new RawJson(found.body) }),
    };
  }

  #summaries(): Promise<ConversationSummary[]> {
    const chosen = [...this.#conversations.values()].filter(
      ({ stream }) => this.#events.pins.get(stream)?.role === 'chosen',
    );
    return (this.#chosen ??= mapInSeries(chosen.reverse(), (each) => each.summary()));
  }

  #ofKind(kind: string): string[] {
    return [...this.#events.streams.keys()].filter((stream) => kindOf(stream) === kind);
  }
}
