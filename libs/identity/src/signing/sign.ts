import {
  asksForPasskey,
  challengeOf,
  contract,
  contractOver,
  type ContractState,
  type Draft,
  type Meaning,
  methodViolation,
  reviewDigest,
  type Role,
  type ShownSignature,
  shownSignature,
  type Signature,
  signatureOf,
  type SignatureText,
  signedBodyDigest,
} from '@palimpsest/domain';
import { stringify } from '@palimpsest/json';
import { Problem } from '@palimpsest/problem';
import {
  authorize,
  eventAt,
  type EventSource,
  may,
  refusalOf,
  type Transaction,
  type Workspace,
} from '@palimpsest/runtime';
import { findAccount, noAccount } from '../accounts/account-streams.js';
import { assertionRequired } from './passkey-signer.js';
import type { PasskeySigning, Signer } from './signer.js';

export interface SigningTerms {
  /** The signer signs in the first of these roles that they hold. */
  roles: readonly Role[];
  meaning: Meaning;
  over: number[];
  /** The digest of what the signer was shown, where that can change. */
  digest?: string;
}

type SignedDraft = Extract<Draft, { meta: { signature: Signature } }>;

/** An event that needs a signature, without the two halves that `sign` adds. */
export type UnsignedDraft<Event = SignedDraft> = Event extends SignedDraft
  ? Omit<Event, 'meta' | 'body'> & { [Half in 'meta' | 'body']: Omit<Event[Half], 'signature'> }
  : never;

/** A signature as every readable form shows it. The name, time and zone are absent where the body is. */
export interface SignatureView extends ShownSignature, Partial<SignatureText> {
  revision: number;
}

export async function digestOver(source: EventSource, revisions: readonly number[]): Promise<string> {
  const leaves: string[] = [];
  for (const revision of revisions)
    leaves.push((await eventAt(source, revision, { bodies: false })).leaf ?? '');
  return reviewDigest(leaves);
}

const recordChanged = (): Problem =>
  new Problem(
    'conflict',
    'record-changed',
    'The record changed after you read it. Read it again, then sign.',
  );

/** Records an event with a person's electronic signature: one half in its envelope, and one in its body. */
export async function sign<State>(
  workspace: Workspace,
  transaction: Transaction<State>,
  signer: Signer,
  { roles, meaning, over, digest: shown }: SigningTerms,
  event: UnsignedDraft,
): Promise<void> {
  const { caller, name, method, zone, passkey } = signer;
  authorize(caller, roles, transaction.scope);
  const role = roles.find((wanted) => may(caller, [wanted], transaction.scope)) as Role;
  const digest = await digestOver(transaction, over);
  const stored = transaction.revision - transaction.pending.length;
  if ((shown ?? digest) !== digest || over.some((revision) => revision > stored)) throw recordChanged();

  const text = { name, signedAt: passkey?.signedAt ?? transaction.now.toISOString(), zone };
  const draft = {
    ...event,
    meta: { ...event.meta, signature: { signer: caller.actor, role, meaning, method, over, digest } },
    body: { signature: text, ...event.body, ...(passkey && { nonce: passkey.nonce }) },
  } as SignedDraft;
  // No one is asked for their passkey in order to be refused.
  transaction.check(draft);
  if (passkey) draft.meta.signature.passkey = await answerTo(workspace, transaction, signer, passkey, draft);
  await checkMethod(workspace, transaction, draft);
  transaction.record(draft);
}

/** Returns the passkey's signature of exactly this event, or refuses with the challenge that asks for it. */
async function answerTo<State>(
  workspace: Workspace,
  transaction: Transaction<State>,
  { caller }: Signer,
  signing: PasskeySigning,
  draft: SignedDraft,
): Promise<Signature['passkey']> {
  const { stream, scope } = transaction;
  const body = signedBodyDigest(stringify(draft.body));
  const follows = await lastSignedAfter(transaction, draft.meta.signature.over);
  const challenge = challengeOf(
    { ...draft, stream, scope },
    { ledger: workspace.ledger.firstKey, follows, body },
  );
  if (!signing.answer) throw await assertionRequired(workspace, caller, signing, challenge);
  if (signing.answer.challenge !== challenge) throw recordChanged();
  return { fingerprint: signing.answer.fingerprint, body, assertion: signing.answer.assertion };
}

/** Returns the leaf hash of the stream's last signed event, if that is later than all of these revisions. */
async function lastSignedAfter(source: EventSource, revisions: readonly number[]): Promise<string | null> {
  const from = revisions.reduce((latest, revision) => Math.max(latest, revision), -1) + 1;
  let last: string | undefined;
  for await (const page of source.events({ from, bodies: false }))
    last = page.findLast(({ envelope }) => signatureOf(envelope))?.leaf ?? last;
  return last ?? null;
}

/** Refuses a signature that must be made with a passkey and is not. These rules span streams, as in `Replay`. */
async function checkMethod<State>(
  workspace: Workspace,
  transaction: Transaction<State>,
  { type, meta: { signature } }: SignedDraft,
): Promise<void> {
  const account = await findAccount(workspace, signature.signer);
  if (!account) throw noAccount(signature.signer);
  const asks = (state: ContractState) => asksForPasskey(state, type);
  const stream = contractOver(transaction.stream, transaction.state);
  let contractAsks = false;
  if (stream === transaction.stream) contractAsks = asks(transaction.state as ContractState);
  else if (stream)
    await workspace.streams.read({ stream, aggregate: contract }, ({ state, revision }) => {
      contractAsks = asks(state);
      transaction.reads.push({ stream, revision });
    });
  const violation = methodViolation(account.state, signature, contractAsks);
  if (violation) throw refusalOf(violation);
}

export async function signatureAt(source: EventSource, revision: number): Promise<SignatureView | undefined> {
  const { envelope, body } = await eventAt(source, revision);
  const signature = signatureOf(envelope);
  if (!signature) return undefined;
  const text = body && (JSON.parse(body) as { signature: SignatureText }).signature;
  return { revision, ...shownSignature(signature), ...text };
}
