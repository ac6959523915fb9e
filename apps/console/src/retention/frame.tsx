import type { ReactNode } from 'react';
import { Page, Tabs } from '../design/page.js';

const TABS = {
  Periods: '/retention',
  'What is due': '/retention/due',
  'Legal holds': '/retention/holds',
  Erasures: '/retention/erasures',
};

export const RetentionFrame = (props: { lead: string; actions?: ReactNode; children: ReactNode }) => (
  <Page title="Retention" lead={props.lead} actions={props.actions}>
    <Tabs name="Views of retention" tabs={TABS} />
    {props.children}
  </Page>
);
