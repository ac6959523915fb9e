import { contract, type Judgement, type RunState } from '@palimpsest/domain';
import { digestOver, sign, type Signer, type SigningTerms } from '@palimpsest/identity';
import type { RawJson } from '@palimpsest/json';
import type { EventRef, Receipt } from '@palimpsest/ledger';
import { Problem } from '@palimpsest/problem';
import {
  bodyAt,
  type Caller,
  checkExpected,
  checkReason,
  checkSeen,
  PERMISSIONS,
  type Seen,
  storedEvents,
  type Transaction,
  type Workspace,
} from '@palimpsest/runtime';
import { resolveRun } from './resolve.js';

export const CONTRACT_NOT_IN_FORCE =
  'The contract version that it ran under is not in force. A validation owner must approve that version.';

export interface RunDecisionInput extends Seen {
  decision: 'release' | 'refuse';
  reason: string;
  /** The card's digest, as the signer read it. */
  digest: string;
}

/** A run's plan as it was recorded, and the digest that its approval signs. */
export async function readRunPlan(workspace: Workspace, caller: Caller, id: string) {
  const { stream, scope } = await resolveRun(workspace, caller, id);
  const source = storedEvents(workspace.ledger, stream);
  const plan = (await bodyAt(source, 0)).get('plan') as RawJson;
  return { run: stream, scope, digest: await digestOver(source, [0]), plan };
}

/** Signs a run's plan, and so its thresholds, before it starts. */
export async function approveRun(
  workspace: Workspace,
  signer: Signer,
  id: string,
  { digest, reason, seen }: { digest?: string; reason?: string } & Seen,
): Promise<Receipt> {
  const target = await resolveRun(workspace, signer.caller, id, PERMISSIONS.approveRun);
  return workspace.streams.transact(target, signer.caller, async (transaction) => {
    await checkSeen(transaction, seen, {
      movedBy: ({ type }) => type === 'run.approved' || type === 'run.started',
    });
    const request = { roles: PERMISSIONS.approveRun, meaning: 'approval' as const, over: [0], digest };
    await sign(workspace, transaction, signer, request, { type: 'run.approved', meta: {}, body: { reason } });
  });
}

/** Judgements of other probes leave these as they were. */
function checkProbesSeen(transaction: Transaction<RunState>, probes: string[], seen?: number): Promise<void> {
  return checkSeen(transaction, seen, {
    async movedBy({ type, revision }) {
      if (type !== 'run.adjudicated') return type === 'run.decided';
      const judged = (await bodyAt<'run.adjudicated'>(transaction, revision)).value.probes;
      return judged.some((probe) => probes.includes(probe));
    },
  });
}

/** `answersOf` checks that the probes can be judged, and returns the revisions that recorded their answers. */
export async function recordAdjudication(
  workspace: Workspace,
  signer: Signer,
  id: string,
  input: { probes: string[]; answersOf: () => number[]; judgement: Judgement; reason: string } & Seen,
): Promise<Receipt> {
  const { probes, answersOf, judgement } = input;
  const target = await resolveRun(workspace, signer.caller, id, PERMISSIONS.adjudicateRun);
  return workspace.streams.transact(target, signer.caller, async (transaction) => {
    await checkProbesSeen(transaction, probes, input.seen);
    const request = { roles: PERMISSIONS.adjudicateRun, meaning: 'adjudication' as const, over: answersOf() };
    const body = { reason: checkReason(input.reason), probes };
    await sign(workspace, transaction, signer, request, {
      type: 'run.adjudicated',
      meta: { judgement },
      body,
    });
  });
}

/** Whether the version is in force, and the contract's revision when that was read. */
export const contractStanding = ({ streams }: Workspace, { stream, revision }: EventRef) =>
  streams.read({ stream, aggregate: contract }, ({ state, revision: head }) => ({
    inForce: state.inForce === revision,
    version: state.versions.find((version) => version.revision === revision)?.version ?? 0,
    read: { stream, revision: head },
  }));

/** Releases the configuration, or refuses to, on the run's recorded score. */
export async function recordDecision(
  workspace: Workspace,
  signer: Signer,
  id: string,
  { decision, reason, digest, seen }: RunDecisionInput,
): Promise<Receipt> {
  const target = await resolveRun(workspace, signer.caller, id, PERMISSIONS.approveRun);
  return workspace.streams.transact(target, signer.caller, async (transaction) => {
    checkExpected(signer.caller, transaction.revision);
    await checkSeen(transaction, seen, { movedBy: ({ type }) => type.startsWith('run.') });
    const { plan, score } = transaction.state;
    const released = decision === 'release';
    const terms: SigningTerms = {
      roles: PERMISSIONS.approveRun,
      meaning: released ? 'release' : 'rejection',
      over: score ? [0, score.revision] : [0],
      digest,
    };
    await sign(workspace, transaction, signer, terms, {
      type: 'run.decided',
      outcome: released ? 'released' : 'refused',
      meta: {},
      body: { reason: checkReason(reason) },
    });
    if (!released || !plan) return;
    const { inForce, read } = await contractStanding(workspace, plan.contract);
    if (!inForce) throw new Problem('conflict', 'contract-not-approved', CONTRACT_NOT_IN_FORCE);
    transaction.reads.push(read);
  });
}
