import {
  callClosedBy,
  type ConversationSource,
  kindOf,
  opensGap,
  type TypedEnvelope,
} from '@palimpsest/domain';
import { nameId } from './names.js';
import type { Projection, Row, Rows, Table } from './projection.js';

export interface ConversationRow {
  id: string;
  scope: string;
  position: number;
  source: ConversationSource;
  /** The ids of its name and its latest title in `names`. */
  name_id: string;
  title_id: string | null;
  parent: string | null;
  relation: 'subagent' | 'summariser' | null;
  /** The number of messages recorded, whether or not they are on the branch. */
  messages: number;
  /** The number of summaries that became the branch. `ungated` counts those that bypassed the gate. */
  compactions: number;
  ungated: number;
  deviations: number;
  /** What the record is known to lack. A call that is under way counts until its answer is recorded. */
  gaps: number;
  started_at: string;
  updated_at: string;
}

const conversationsTable: Table<ConversationRow> = {
  name: 'conversations',
  columns: {
    scope: 'TEXT',
    position: 'BIGINT',
    source: 'TEXT',
    name_id: 'TEXT',
    title_id: 'TEXT',
    parent: 'TEXT',
    relation: 'TEXT',
    messages: 'BIGINT',
    compactions: 'BIGINT',
    ungated: 'BIGINT',
    deviations: 'BIGINT',
    gaps: 'BIGINT',
    started_at: 'TEXT',
    updated_at: 'TEXT',
  },
  indexes: ['position', 'scope, position', 'parent'],
  ownerOf: ({ id }) => id,
};

export const conversations: Projection = {
  version: 3,
  tables: [conversationsTable],
  bodies: [],
  async apply(event, _body, rows) {
    if (kindOf(event.stream) !== 'conv') return;
    if (event.type === 'conversation.started') {
      return rows.put(conversationsTable, {
        id: event.stream,
        scope: event.scope,
        position: event.position,
        source: event.meta.source,
        name_id: nameId(event),
        title_id: null,
        parent: event.meta.parent?.stream ?? null,
        relation: event.meta.parent?.relation ?? null,
        messages: 0,
        compactions: 0,
        ungated: 0,
        deviations: 0,
        gaps: 0,
        started_at: event.recordedAt,
        updated_at: event.recordedAt,
      });
    }
    const row = await rows.get(conversationsTable, event.stream);
    if (!row) throw new Error('its conversation was never started');
    const ungated = event.type === 'compaction.ungated' && event.meta.resumes === undefined;
    if (ungated) row.ungated++;
    if (ungated || event.type === 'compaction.committed') row.compactions++;
    if (event.type === 'message.appended') row.messages++;
    if (event.type === 'deviation.recorded') row.deviations++;
    if (opensGap(event)) row.gaps++;
    if (callClosedBy(event) !== undefined) row.gaps--;
    if (event.type === 'conversation.titled') row.title_id = nameId(event);
    // A search by period needs these two times to span every event, even if the clock has stepped back.
    if (event.recordedAt < row.started_at) row.started_at = event.recordedAt;
    if (event.recordedAt > row.updated_at) row.updated_at = event.recordedAt;
    rows.put(conversationsTable, row);
  },
};

/** Returns the row of one conversation from its events, for a reader that has no database. */
export async function conversationRowOf(events: readonly TypedEnvelope[]): Promise<ConversationRow> {
  let held: Row | undefined;
  const rows: Rows = {
    get: <R extends Row>() => Promise.resolve(held as R | undefined),
    put: (_table, row) => void (held = row),
  };
  for (const event of events) await conversations.apply(event, null, rows);
  return held as ConversationRow;
}
