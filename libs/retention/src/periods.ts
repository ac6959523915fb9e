import { FOREVER, parseDuration, type RecordClass, whyNoDuration } from '@palimpsest/domain';
import { contractStream } from '@palimpsest/gate';
import { sign, type Signer, type SigningTerms } from '@palimpsest/identity';
import type { Receipt } from '@palimpsest/ledger';
import { invalidField, Problem } from '@palimpsest/problem';
import {
  type Caller,
  checkReason,
  checkScope,
  checkSeen,
  PERMISSIONS,
  Records,
  scopeFor,
  type Seen,
  type Workspace,
} from '@palimpsest/runtime';
import { checkScopeExists, foldOf, listStreams, scheduleTarget } from './targets.js';

export interface PeriodInput extends Seen {
  class: RecordClass;
  keep: string;
  contract?: string;
  scope?: string;
  reason: string;
}

export interface PeriodView {
  /** The revision of the scope's schedule that set it. */
  revision: number;
  scope: string;
  class: RecordClass;
  contract?: string;
  keep: string;
  by: string;
  at: string;
  reason?: string;
}

const MAX_COUNT = 99_999;

function parseKeep(text: string): string {
  if (text.trim().toLowerCase() === FOREVER) return FOREVER;
  const { count = 0, unit } = parseDuration(text) ?? {};
  if (count > 0 && count <= MAX_COUNT) {
    if (unit === 'w') return `${count * 7}d`;
    if (unit === 'd' || unit === 'mo' || unit === 'y') return `${count}${unit}`;
  }
  const expected = 'a count of days, weeks, months or years, such as 90d, 18mo or 10y, or "forever"';
  throw invalidField('keep', whyNoDuration(text, expected));
}

/** Sets how long a class of records is kept after its last event. It replaces the class's earlier period. */
export async function setRetention(
  workspace: Workspace,
  signer: Signer,
  input: PeriodInput,
): Promise<Receipt> {
  const { ledger, streams } = workspace;
  const scope = checkScope(scopeFor(signer.caller, PERMISSIONS.setRetention, input.scope));
  await checkScopeExists(workspace, signer.caller, scope);
  const [keep, reason] = [parseKeep(input.keep), checkReason(input.reason)];
  const contract = input.contract === undefined ? undefined : contractStream(ledger, scope, input.contract);
  if (contract && input.class !== 'conversations')
    throw invalidField('contract', 'narrows only conversations.');
  if (contract && (await ledger.streamHead(contract))?.scope !== scope)
    throw new Problem(
      'not-found',
      'no-contract',
      `The scope "${scope}" has no contract "${input.contract}".`,
    );
  return streams.transact(scheduleTarget(ledger, scope), signer.caller, async (transaction) => {
    await checkSeen(transaction, input.seen, {
      movedBy: (event) =>
        event.type === 'retention.set' &&
        event.meta.class === input.class &&
        event.meta.contract === contract,
    });
    const terms: SigningTerms = { roles: PERMISSIONS.setRetention, meaning: 'approval', over: [] };
    await sign(workspace, transaction, signer, terms, {
      type: 'retention.set',
      meta: { class: input.class, contract, keep },
      body: { reason },
    });
  });
}

export async function listPeriods(workspace: Workspace, caller: Caller): Promise<PeriodView[]> {
  const records = Records.of(workspace.ledger);
  const views: PeriodView[] = [];
  for (const { id, scope } of await listStreams(workspace, caller, 'retention', PERMISSIONS.readRetention)) {
    const { state } = await foldOf(workspace, scheduleTarget(workspace.ledger, scope));
    for (const { revision, contract, ...period } of state.periods) {
      const { envelope } = await records.event(id, revision);
      views.push({
        scope,
        revision,
        ...period,
        contract: contract && (await records.name(contract)),
        by: await records.name(envelope.actor),
        at: envelope.recordedAt,
        reason: (await records.body<'retention.set'>(id, revision)).reason,
      });
    }
  }
  return views;
}
