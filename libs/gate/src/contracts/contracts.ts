import type { Contract } from '@palimpsest/checks';
import { contract as aggregate, type ContractState, ROLES } from '@palimpsest/domain';
import {
  digestOver,
  sign,
  signatureAt,
  type SignatureView,
  type Signer,
  type SigningTerms,
} from '@palimpsest/identity';
import type { Receipt } from '@palimpsest/ledger';
import { invalidField, Problem } from '@palimpsest/problem';
import {
  authorize,
  bodyOf,
  type Caller,
  checkExpected,
  checkScope,
  checkSeen,
  type DossierSignature,
  eventAt,
  may,
  PERMISSIONS,
  Records,
  scopeFor,
  scopesOf,
  type Seen,
  selectReadable,
  storedEvents,
  type Target,
  type Workspace,
} from '@palimpsest/runtime';
import { isDeepStrictEqual } from 'node:util';
import { contractAt, contractStream } from './in-force.js';

export interface ContractVersionView {
  version: number;
  revision: number;
  status: 'proposed' | 'in-force' | 'superseded';
  author: string;
  proposedAt?: string;
  reason?: string;
  /** What an approval of this version signs. */
  digest: string;
  approval?: SignatureView;
  /** The approvals that were withdrawn, oldest first, each with its withdrawal. */
  withdrawn: DossierSignature[];
  contract: Contract;
}

export interface ContractView {
  id: string;
  stream: string;
  scope: string;
  revision: number;
  /** The number of the version that is in force. */
  inForce: number | null;
  versions: ContractVersionView[];
}

export interface ContractProposal extends Seen {
  contract: Contract;
  scope?: string;
  reason?: string;
  /** The id of the contract that this is meant to be a new version of. */
  revises?: string;
}

/** Records a new version of the contract with this id, unless it equals the latest. */
export async function proposeContract(
  workspace: Workspace,
  caller: Caller,
  { contract, reason, revises, ...input }: ContractProposal,
): Promise<Receipt & { id: string; version: number; digest: string; unchanged: boolean }> {
  const { ledger, streams } = workspace;
  const scope = checkScope(scopeFor(caller, PERMISSIONS.proposeContract, input.scope));
  const stream = contractStream(ledger, scope, contract.id);
  if (revises !== undefined && contractStream(ledger, scope, revises) !== stream)
    throw invalidField('contract', `has the id "${contract.id}", so it is no version of "${revises}".`);
  let unchanged = false;
  const receipt = await streams.transact({ stream, scope, aggregate }, caller, async (transaction) => {
    authorize(caller, PERMISSIONS.proposeContract, transaction.scope);
    checkExpected(caller, transaction.revision);
    await checkSeen(transaction, input.seen, { movedBy: ({ type }) => type === 'contract.proposed' });
    const { versions } = transaction.state;
    const latest = versions.at(-1);
    const stored = latest && (await contractAt(ledger, { stream, revision: latest.revision }));
    unchanged = isDeepStrictEqual(stored, JSON.parse(JSON.stringify(contract)));
    if (unchanged) return;
    const meta = { version: versions.length + 1, policy: contract.policy };
    transaction.record({ type: 'contract.proposed', meta, body: { name: contract.id, contract, reason } });
  });
  const { versions } = await viewOf(workspace, stream);
  const { version, digest } = versions.findLast(
    ({ revision }) => revision <= receipt.revision,
  ) as ContractVersionView;
  return { id: contract.id, version, digest, unchanged, ...receipt };
}

/** Signs the latest version. `digest` is that version's, as the signer read it. */
export async function approveContract(
  workspace: Workspace,
  signer: Signer,
  id: string,
  { digest, reason, seen }: { digest: string; reason?: string } & Seen,
): Promise<Receipt> {
  const { caller } = signer;
  return workspace.streams.transact(
    await resolveContract(workspace, caller, id),
    caller,
    async (transaction) => {
      checkExpected(caller, transaction.revision);
      authorize(caller, PERMISSIONS.approveContract, transaction.scope);
      await checkSeen(transaction, seen, { movedBy: () => true });
      const proposal = transaction.state.versions.at(-1)?.revision ?? 0;
      const terms: SigningTerms = {
        roles: PERMISSIONS.approveContract,
        meaning: 'approval',
        over: [proposal],
        digest,
      };
      await sign(workspace, transaction, signer, terms, {
        type: 'contract.approved',
        meta: { proposal },
        body: { reason },
      });
    },
  );
}

export async function readContract(workspace: Workspace, caller: Caller, id: string): Promise<ContractView> {
  const view = await viewOf(workspace, (await resolveContract(workspace, caller, id)).stream);
  authorize(caller, PERMISSIONS.readContent, view.scope);
  return view;
}

export async function listContracts(workspace: Workspace, caller: Caller): Promise<ContractView[]> {
  const rows = await selectReadable(workspace, caller, 'stream_kinds')
    .select('id')
    .where('kind', '=', 'contract')
    .orderBy('position')
    .execute();
  return Promise.all(rows.map(({ id }) => viewOf(workspace, id)));
}

export async function resolveContract(
  workspace: Workspace,
  caller: Caller,
  id: string,
): Promise<Target<ContractState>> {
  const { ledger, projections } = workspace;
  const everyScope = async () => {
    const rows = await projections
      .selectFrom('stream_kinds')
      .select('scope')
      .distinct()
      .where('kind', '=', 'contract')
      .execute();
    return rows.map(({ scope }) => scope);
  };
  const found: string[] = [];
  for (const stream of new Set(
    (scopesOf(caller, ROLES) ?? (await everyScope())).map((scope) => contractStream(ledger, scope, id)),
  )) {
    const head = await ledger.streamHead(stream);
    if (head && may(caller, ROLES, head.scope)) found.push(stream);
  }
  const [stream, ...others] = found;
  if (!stream)
    throw new Problem(
      'not-found',
      'no-contract',
      `There is no contract "${id}". List them to see their ids.`,
    );
  if (others.length === 0) return { stream, aggregate };
  throw new Problem(
    'invalid',
    'ambiguous-id',
    `"${id}" is in several scopes. Use one of: ${found.join(', ')}.`,
  );
}

function viewOf({ ledger, streams }: Workspace, stream: string): Promise<ContractView> {
  const source = storedEvents(ledger, stream);
  return streams.read({ stream, aggregate }, async ({ state, scope = '', revision: last }) => {
    const versions: ContractVersionView[] = [];
    const signed = await Records.of(ledger).signatures(stream);
    for (const { version, revision, author, approval } of state.versions) {
      const proposal = await eventAt<'contract.proposed'>(source, revision);
      const { contract, reason } = bodyOf(proposal).value;
      const awaited = version === state.versions.length ? 'proposed' : 'superseded';
      versions.push({
        version,
        revision,
        status: revision === state.inForce ? 'in-force' : awaited,
        author,
        proposedAt: proposal.envelope.recordedAt,
        reason,
        digest: await digestOver(source, [revision]),
        approval: approval === undefined ? undefined : await signatureAt(source, approval),
        withdrawn: signed.flatMap(({ envelope, signature }) =>
          signature.withdrawal && envelope.type === 'contract.approved' && envelope.meta.proposal === revision
            ? [signature]
            : [],
        ),
        contract: contract as Contract,
      });
    }
    const inForce = versions.find(({ status }) => status === 'in-force')?.version ?? null;
    return { id: versions[0]?.contract.id ?? stream, stream, scope, revision: last, inForce, versions };
  });
}
