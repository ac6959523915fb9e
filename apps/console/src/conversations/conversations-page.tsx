import type { ConversationSummary } from '@palimpsest/gate';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { ConversationsDto } from '../../../server/src/conversations/replies.dto.js';
import { useInPacket } from '../api/in-packet.js';
import { useSeveralScopes } from '../api/me.js';
import { usePages } from '../api/reads.js';
import { route, withQuery } from '../api/request.js';
import { Field, Filters, useFilters } from '../design/form.js';
import { Loaded, More } from '../design/loaded.js';
import { Page } from '../design/page.js';
import { Badge, Empty } from '../design/status.js';
import { Lines, Table } from '../design/table.js';
import { Time } from '../design/time.js';
import { counted, number } from '../design/words.js';
import { conversationName, SOURCES } from './names.js';

export function ConversationsPage() {
  const { case: q } = useFilters();
  const list = usePages<ConversationsDto>(
    q ? withQuery('/v1/review/search', { q, limit: 50 }) : withQuery('/v1/conversations', { limit: 50 }),
  );
  const empty = useInPacket() ? (
    <Empty title={q ? `Nothing in this packet matches “${q}”` : 'This packet holds no conversation'} />
  ) : q ? (
    <Empty title={`Nothing matches “${q}”`}>Check the case number. You see only your own scopes.</Empty>
  ) : (
    <Empty title="No conversations yet">They appear here once an app records or imports one.</Empty>
  );
  return (
    <Page title="Cases" lead="Conversations, newest first, by the case that they concern.">
      <Filters submit="Search">
        <Field label="Case number or name" name="case" defaultValue={q} />
      </Filters>
      <Loaded from={list}>
        {({ pages }) => (
          <Conversations rows={pages.flatMap((page) => page.value.conversations)} empty={empty} />
        )}
      </Loaded>
      <More of={list} />
    </Page>
  );
}

export function Conversations({ rows, empty }: { rows: ConversationSummary[]; empty?: ReactNode }) {
  const showsScope = useSeveralScopes();
  const none = useInPacket() ? 'None, or withheld' : 'None';
  return (
    <Table
      name="Conversations"
      rows={rows}
      empty={empty}
      numeric={['Messages']}
      columns={{
        Case: ({ subjects, erased }) =>
          erased ? <Badge>Erased</Badge> : subjects.join(', ') || <span className="quiet">{none}</span>,
        Conversation: (row) => (
          <Lines below={SOURCES[row.source] + (row.relation ? `, ${row.relation}` : '')}>
            <Link href={route`/conversations/${row.id}`}>{conversationName(row)}</Link>
          </Lines>
        ),
        Scope: showsScope ? ({ scope }) => scope : undefined,
        Messages: ({ messages, gaps }) => (
          <span className="inline">
            {number(messages)}
            {gaps > 0 && <Badge tone="attention">{counted(gaps, 'gap')}</Badge>}
          </span>
        ),
        'Summaries used': ({ compactions, ungated, deviations }) => (
          <span className="inline">
            {compactions}
            {ungated > 0 && (
              <Badge tone="attention">
                {ungated} of {compactions} ungated
              </Badge>
            )}
            {deviations > 0 && <Badge tone="bad">{counted(deviations, 'deviation')}</Badge>}
          </span>
        ),
        'Last recorded': ({ updatedAt }) => <Time at={updatedAt} />,
      }}
    />
  );
}
