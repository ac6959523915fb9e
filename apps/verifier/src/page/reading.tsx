// The pages that show a packet once it has passed. All but three are the console's own.
import type { ComponentType } from 'react';
import { Actions } from '../../../console/src/conversations/actions.js';
import { Branch } from '../../../console/src/conversations/branch.js';
import { Conversation, type ConversationTab } from '../../../console/src/conversations/conversation-page.js';
import { ConversationsPage } from '../../../console/src/conversations/conversations-page.js';
import { Facts } from '../../../console/src/conversations/facts.js';
import { Timeline } from '../../../console/src/conversations/timeline.js';
import Provenance from '../../../console/src/provenance/provenance.js';
import { LineagePage } from '../../../console/src/questions/lineage-page.js';
import { QuestionPage, QuestionsPage } from '../../../console/src/questions/questions-page.js';
import { ReviewPage } from '../../../console/src/review/review-page.js';
import { ContractPage } from './contract-page.js';
import { EventPage } from './event-page.js';
import { Transcript } from './transcript.js';

const TABS: ConversationTab[] = [
  { title: 'Timeline', Tab: Timeline },
  { path: 'transcript', title: 'Transcript', Tab: Transcript },
  { path: 'branch', title: 'Branch', Tab: Branch },
  { path: 'facts', title: 'Facts', Tab: Facts },
  { path: 'actions', title: 'Actions', Tab: Actions },
  { path: 'provenance', title: 'Provenance', Tab: Provenance },
];

export const READING: Record<string, ComponentType<object>> = {
  '/conversations': ConversationsPage,
  '/conversations/:id/:tab?': () => <Conversation views={TABS} />,
  '/compactions/:id': ReviewPage,
  '/questions': QuestionsPage,
  '/questions/:name': QuestionPage,
  '/lineage': LineagePage,
  '/contracts/:id': ContractPage,
  '/trail': EventPage,
};

export const READING_MENU = { '/conversations': 'Cases', '/questions': 'Questions', '/lineage': 'Lineage' };
