import type { Occurrence } from '../event.js';
import { CUSTODIANS, HOLDERS } from '../retention/schedule.js';
import type { Role } from './roles.js';

export const ADMINS: readonly Role[] = ['admin'];
/** Those who make tokens, each for some roles. */
export const TOKEN_ISSUERS: readonly Role[] = ['admin', 'application-owner'];
/** Those who may be the second person. */
export const CONFIRMERS: readonly Role[] = [
  'admin',
  'validation-owner',
  'application-owner',
  'workflow-owner',
];
/** Those who record conversations and take them through the gate. */
export const RECORDERS: readonly Role[] = ['app', 'validator'];
export const RECOVERERS: readonly Role[] = [...RECORDERS, 'application-owner'];
export const FACT_KEEPERS: readonly Role[] = [...RECORDERS, 'reviewer', 'workflow-owner'];
export const ACTION_AUTHORIZERS: readonly Role[] = [...FACT_KEEPERS, 'application-owner'];
export const CONTRACT_AUTHORS: readonly Role[] = [...RECOVERERS, 'validation-owner', 'workflow-owner'];

/** The roles that may record an unsigned event, where the gate depends on who did. */
export function rolesFor(event: Occurrence): readonly Role[] | undefined {
  switch (event.type) {
    case 'message.appended':
    case 'compaction.opened':
    case 'compaction.attempted':
    case 'compaction.answered':
    case 'compaction.committed':
    case 'action.advanced':
      return RECORDERS;
    case 'compaction.judged':
      return event.meta.by === 'validator' ? ['validator'] : [];
    case 'conversation.started':
      return event.meta.trial ? [] : undefined;
    case 'run.planned':
    case 'run.started':
    case 'run.answered':
    case 'run.tried':
    case 'run.drilled':
    case 'run.scored':
      return [];
    case 'compaction.budget-renewed':
      return ['application-owner'];
    case 'branch.rolled-back':
    case 'conversation.configured':
      return RECOVERERS;
    case 'fact.recorded':
      return FACT_KEEPERS;
    case 'action.authorized':
      return ACTION_AUTHORIZERS;
    case 'hold.placed':
      return HOLDERS;
    case 'erasure.proposed':
    case 'erasure.listed':
    case 'erasure.cancelled':
      return CUSTODIANS;
    case 'contract.proposed':
      return CONTRACT_AUTHORS;
    default:
      return undefined;
  }
}
