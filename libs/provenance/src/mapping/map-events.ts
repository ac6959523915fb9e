import { type EventType, SYSTEM } from '@palimpsest/domain';
import type { Envelope, LedgerEvent } from '@palimpsest/ledger';
import { Problem } from '@palimpsest/problem';
import { ProvNode } from '../node.js';
import { actionMappings } from './action.js';
import { checkMappings } from './check.js';
import { compactionMappings } from './compaction.js';
import { contractMappings } from './contract.js';
import { conversationMappings } from './conversation.js';
import { plainRecord, recordMappings } from './records.js';
import { type Mappings, Step } from './step.js';
import { Streams } from './streams.js';

/**
 * The version of the mapping, which each packet names. Raise it whenever the same events would give other
 * bytes in a packet's graphs. Each earlier version must go on giving the bytes that it gave.
 *
 * Version 2 maps the events and `meta` of rules version 2, and adds their terms to the JSON-LD context.
 */
export const MAPPING_VERSION = 2;

/**
 * Yields whole streams, in position order. A source may be read more than once, and gives the same events
 * each time.
 */
export type EventSource = () => AsyncIterable<LedgerEvent[]>;

export interface GraphOptions {
  origin: string;
  /** The signed note of a checkpoint that covers the events. */
  checkpoint?: string;
  /** The version of the mapping that a packet names. The default is the newest. */
  mapping?: number;
}

/** Keeps each piece of output small, whatever the size of the source's pages. */
const NODES_PER_BATCH = 256;

const MAPPINGS: Mappings<EventType> = {
  ...conversationMappings,
  ...compactionMappings,
  ...checkMappings,
  ...actionMappings,
  ...contractMappings,
  ...recordMappings,
};

type Mapping = (step: Step, envelope: Envelope) => void;

/** A stored envelope may name a type outside the catalogue. It still gets its entity in the graph. */
const mappingOf = (type: string): Mapping =>
  Object.hasOwn(MAPPINGS, type) ? (MAPPINGS[type as EventType] as Mapping) : plainRecord;

function mapEvent(event: LedgerEvent, streams: Streams, output: ProvNode[]): void {
  const { envelope } = event;
  try {
    mappingOf(envelope.type)(new Step(event, streams, output), envelope);
  } catch (cause) {
    const { position, type } = envelope;
    const message = `Event ${position} does not have the shape of a ${type} event (${String(cause)}). Verify the ledger.`;
    throw new Problem('integrity', 'unmappable-event', message, { position });
  }
}

/** Maps events to the nodes of their PROV graph. Every format is written from these nodes. */
export class EventMapper {
  readonly #streams = new Streams();
  #output: ProvNode[] = [];
  #firstPosition: number | undefined;
  #lastPosition: number | undefined;
  #eventCount = 0;

  add(event: LedgerEvent): void {
    mapEvent(event, this.#streams, this.#output);
    this.#lastPosition = event.envelope.position;
    this.#firstPosition ??= this.#lastPosition;
    this.#eventCount++;
  }

  get isFull(): boolean {
    return this.#output.length >= NODES_PER_BATCH;
  }

  /** Returns the nodes since the last call. */
  take(): ProvNode[] {
    const nodes = this.#output;
    this.#output = [];
    return nodes;
  }

  /** Returns the last nodes, which end with the graph's description of itself. */
  end(options: GraphOptions): ProvNode[] {
    const [firstPosition, lastPosition, eventCount] = [
      this.#firstPosition,
      this.#lastPosition,
      this.#eventCount,
    ];
    const position = lastPosition ?? 0;
    const description = new ProvNode(`id:export-${firstPosition ?? 0}-${position}-${eventCount}`, 'Export', {
      position,
      origin: options.origin,
      mappingVersion: options.mapping ?? MAPPING_VERSION,
      firstPosition,
      lastPosition,
      eventCount,
      checkpoint: options.checkpoint,
    }).attributedTo(this.#streams.actor(SYSTEM, position));
    return [...this.take(), ...this.#streams.remaining(), description];
  }
}

/** Yields the PROV graph of the events in batches. */
export async function* mapEvents(source: EventSource, options: GraphOptions): AsyncIterable<ProvNode[]> {
  const mapper = new EventMapper();
  for await (const page of source()) {
    for (const event of page) {
      mapper.add(event);
      if (mapper.isFull) yield mapper.take();
    }
  }
  yield mapper.end(options);
}
