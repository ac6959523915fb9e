import { type EventType, kindOf, type TypedEnvelope } from '@palimpsest/domain';
import type { Projection, Table } from './projection.js';

/** An entry of a conversation's timeline: one event, or a run of turns that ends at `revision`. */
export interface TimelineRow {
  id: string;
  stream: string;
  revision: number;
  /** The number of turns in the run, or 0 if the entry is another kind of event. */
  turns: number;
}

const timelineTable: Table<TimelineRow> = {
  name: 'timeline',
  columns: { stream: 'TEXT', revision: 'BIGINT', turns: 'BIGINT' },
  indexes: ['stream, revision'],
  isFinal: (id) => id.includes('/'),
  ownerOf: ({ stream }) => stream,
};

/** The timeline leaves out these event types, which are frequent and say little. */
const QUIET = new Set<EventType>([
  'message.extended',
  'exchange.opened',
  'conversation.noted',
  'conversation.titled',
  'compaction.requested',
  'check.requested',
]);

export const isQuiet = (event: TypedEnvelope): boolean =>
  (QUIET.has(event.type) && !(event.type === 'conversation.noted' && event.meta.holds === 'gap')) ||
  (event.type === 'exchange.recorded' && event.outcome === 'answered');

export const isTurn = (event: TypedEnvelope): boolean =>
  event.type === 'message.appended' && event.meta.restates === undefined && event.meta.pins === undefined;

export const timeline: Projection = {
  version: 1,
  tables: [timelineTable],
  bodies: [],
  async apply(event, _body, rows) {
    const { stream, revision } = event;
    if (kindOf(stream) !== 'conv' || isQuiet(event)) return;
    // The newest entry is kept under the stream's id, so that a run can grow. The next entry moves it to a final id.
    const newest = revision > 0 ? await rows.get(timelineTable, stream) : undefined;
    const turns = isTurn(event) ? (newest?.turns ?? 0) + 1 : 0;
    if (newest && turns <= 1) rows.put(timelineTable, { ...newest, id: `${stream}/${newest.revision}` });
    rows.put(timelineTable, { id: stream, stream, revision, turns });
  },
};
