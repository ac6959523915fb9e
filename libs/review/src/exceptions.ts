import type { Envelope } from '@palimpsest/ledger';

/** The events that a trail review should look at, keyed by type or by type and outcome. */
const EXCEPTIONS: Record<string, string> = {
  'deviation.recorded': 'A request differed from the accepted branch',
  'exchange.refused': 'The record of a call was refused',
  'branch.forked': 'History was edited',
  'branch.rolled-back': 'A summary was rolled back',
  'fact.retired/dismissed': 'An extracted fact was dismissed',
  'action.refused': 'An action was refused',
  'action.reopened': 'An action in doubt was reopened',
  'action.authorized/denied': 'An action was denied',
  'action.advanced/uncertain': 'An action is in doubt',
  'compaction.judged/fail': 'A verdict failed',
  'compaction.judged/error': 'A verdict ended in an error',
  'compaction.repaired': 'A candidate was repaired',
  'compaction.adjudicated': 'A person judged a deviation',
  'compaction.decided/rejected': 'A candidate was rejected',
  'compaction.quarantined': 'A candidate was quarantined',
  'compaction.committed/shadow': 'A summary was committed without validation',
  'compaction.refused': 'A commit was refused',
  'compaction.recovered': 'A compaction did not go through',
  'compaction.budget-renewed': 'More attempts were allowed',
  'compaction.ungated': 'A compaction bypassed the gate',
  'check.referred': 'An ungated compaction was put before a person',
  'check.reviewed/issues-found': 'A review found issues',
  'signature.withdrawn': 'A signature was withdrawn',
  'authentication.failed': 'A sign-in or signing failed',
  'authentication.unlocked': 'An account was unlocked',
  'role.granted': 'Access was granted',
  'role.revoked': 'Access was revoked',
  'account.passkey-enrolled': 'A passkey was enrolled',
  'account.passkey-confirmed': 'A passkey was put in force',
  'account.passkey-removed': 'A passkey was removed',
  'account.disabled': 'An account was disabled',
  'acceptance.reviewed/issues-found': 'A review found issues',
  'overview.reviewed/issues-found': 'A review found issues',
  'trail.reviewed/issues-found': 'A review found issues',
  'retention.set': 'A retention period was set',
  'hold.released': 'A legal hold was released',
  'erasure.confirmed': 'Content was erased',
  'erasure.reapplied': 'An erasure was applied again after a restore',
  'ledger.key-rotated': 'The signing key was changed',
  'ledger.restored': 'The ledger was restored from a backup',
  'ledger.reviewed': 'A restore was reviewed',
  'ledger.adopted': 'A copy of the ledger was adopted',
  'packet.failed': 'An export failed',
  'integrity.checked/failed': 'An integrity check failed',
};

/** Returns why the reviewer of a trail should look at an event, judging by its envelope alone. */
export function exceptionIn({ type, outcome, meta = {} }: Envelope): string | undefined {
  if (type === 'compaction.attempted' && outcome !== 'candidate') return 'An attempt failed';
  if ('holds' in meta && meta.holds === 'gap') return 'An imported file has a gap';
  if (type === 'fact.recorded' && 'disputed' in meta) return 'A value was disputed';
  if (type === 'fact.recorded' && 'supersedes' in meta) return 'A fact was corrected';
  return (
    EXCEPTIONS[type] ??
    EXCEPTIONS[`${type}/${outcome}`] ??
    ('late' in meta ? 'It was recorded late' : undefined)
  );
}
