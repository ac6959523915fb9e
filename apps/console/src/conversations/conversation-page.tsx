import type { ConversationSummary } from '@palimpsest/gate';
import { type ComponentType, lazy, Suspense } from 'react';
import { Link, useParams } from 'wouter';
import { useRead } from '../api/reads.js';
import { route, withQuery } from '../api/request.js';
import { ErasedContext } from '../design/absence.js';
import { Loaded, Loading } from '../design/loaded.js';
import { Page, Tabs } from '../design/page.js';
import { Notice } from '../design/status.js';
import { counted } from '../design/words.js';
import { ExportLink } from './export-link.js';
import { ConversationCost } from '../reports/cost.js';
import { Actions } from './actions.js';
import { Branch } from './branch.js';
import { Facts } from './facts.js';
import { Gaps } from './gaps.js';
import { conversationName, SOURCES } from './names.js';
import { Permissions } from './permissions.js';
import { Timeline } from './timeline.js';
import './conversations.css';

export interface ConversationTab {
  /** The first tab has none. */
  path?: string;
  title: string;
  Tab: ComponentType<{ conversation: ConversationSummary }>;
}

const TABS: ConversationTab[] = [
  { title: 'Timeline', Tab: Timeline },
  { path: 'branch', title: 'Branch', Tab: Branch },
  { path: 'facts', title: 'Facts', Tab: Facts },
  { path: 'actions', title: 'Actions', Tab: Actions },
  { path: 'permissions', title: 'Permissions', Tab: Permissions },
  { path: 'provenance', title: 'Provenance', Tab: lazy(() => import('../provenance/provenance.js')) },
  { path: 'cost', title: 'Cost', Tab: ConversationCost },
];

export const ConversationPage = () => <Conversation views={TABS} />;

export function Conversation({ views }: { views: ConversationTab[] }) {
  const { id, tab } = useParams<{ id: string; tab?: string }>();
  const summary = useRead<ConversationSummary>(route`/v1/conversations/${id}`);
  const base = route`/conversations/${id}`;
  const { Tab } = views.find(({ path }) => path === tab) ?? views[0]!;
  const tabs = Object.fromEntries(
    views
      .filter(({ path }) => path !== 'permissions' || summary.data?.source === 'managed-agents')
      .map(({ path, title }) => [title, path ? `${base}/${path}` : base]),
  );
  return (
    <Loaded from={summary}>
      {(conversation) => (
        <Page
          title={conversationName(conversation)}
          within={{ href: '/conversations', name: 'Cases' }}
          lead={<About {...conversation} />}
          actions={<ExportLink conversation={conversation.id} />}
        >
          {conversation.erased && (
            <Notice title="Its content was erased">Who did what, and when, is still on record.</Notice>
          )}
          <Gaps {...conversation} />
          <Tabs name="Views of the conversation" tabs={tabs} />
          <Suspense fallback={<Loading />}>
            <ErasedContext value={conversation.erased}>
              <Tab conversation={conversation} />
            </ErasedContext>
          </Suspense>
        </Page>
      )}
    </Loaded>
  );
}

const About = ({ subjects, source, messages, parent }: ConversationSummary) => (
  <>
    {subjects.map((name) => (
      <span key={name}>
        Case <Link href={withQuery('/conversations', { case: name })}>{name}</Link> ·{' '}
      </span>
    ))}
    {SOURCES[source]} · {counted(messages, 'message')}
    {parent && (
      <>
        {' '}
        · started by <Link href={route`/conversations/${parent}`}>another conversation</Link>
      </>
    )}
  </>
);
