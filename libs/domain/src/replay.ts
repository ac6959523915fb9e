import { PackedMap } from '@palimpsest/json';
import type { Envelope } from '@palimpsest/ledger';
import { isDeepStrictEqual } from 'node:util';
import { account, type AccountState, holdsRole } from './access/account.js';
import { methodViolation } from './access/passkey.js';
import { SetupWindow } from './access/setup.js';
import { reviewDigest, type Signature, signatureOf } from './access/signature.js';
import { type LedgerMarks, unless, type Violation } from './aggregate.js';
import { authorityViolation } from './authority.js';
import { isSampled } from './compaction/verdicts.js';
import { contract, type ContractState, POLICY_WITHOUT_CONTRACT, sameVersion } from './contract/contract.js';
import { asksForPasskey, contractOver } from './contract/passkeys.js';
import type { ConversationState } from './conversation/state.js';
import { callClosedBy, gapsOf, opensGap, type StreamGap, type WithGaps } from './conversation/gaps.js';
import { RULES_VERSION, typed, type TypedEnvelope } from './event.js';
import { kindOf, SYSTEM } from './ids.js';
import { relianceViolation } from './model/model.js';
import { reappliedOf } from './reapplied.js';
import { Tombstones } from './retention/tombstones.js';
import { releases, type RunState } from './run/run.js';
import { governingVersion } from './run/trial.js';
import { aggregateOf, isSignable, streamViolation } from './streams.js';

const initialOf = (stream: string) => aggregateOf(stream)!.initial() as Record<string, unknown>;

const isEmpty = (value: unknown): boolean => value instanceof Object && Object.keys(value).length === 0;

/** Serialises only the fields that differ from the initial state, since a short conversation changes few. */
function packState(state: object, stream: string): string {
  const initial = initialOf(stream);
  const changed = Object.entries(state).filter(
    ([name, value]) => value !== initial[name] && !(isEmpty(initial[name]) && isEmpty(value)),
  );
  return JSON.stringify(Object.fromEntries(changed));
}

const unpackState = (text: string, stream: string): object =>
  Object.assign(initialOf(stream), JSON.parse(text) as object);

export const malformed = ({ type }: Envelope): Violation => ({
  code: 'malformed-event',
  message: `Its envelope lacks what a ${type} event needs.`,
});

/** Decides every event again from envelopes alone: the gate's transitions, signatures and authority. */
export class Replay {
  readonly #states = new PackedMap(packState, unpackState);
  readonly #leaves = new PackedMap<Record<number, string>>();
  readonly #signers = new Map<string, string>();
  readonly #withGaps = new Set<string>();
  readonly #setup = new SetupWindow();
  readonly tombstones = new Tombstones(this.#states);
  #wasRestored = false;
  #anyReappliedWithdrawal = false;

  constructor(private readonly marks: LedgerMarks) {}

  /** Whether some erasure or withdrawal rests on the keys folder's word, since a restore lost its signatures. */
  get anyReapplied(): boolean {
    return this.tombstones.anyReapplied || this.#anyReappliedWithdrawal;
  }

  /** Returns the rule that an envelope breaks, if any. Call it in position order, with each base64 leaf hash. */
  apply(envelope: Envelope, leaf: string): Violation | undefined {
    if (envelope.rules > RULES_VERSION) {
      return {
        code: 'unknown-rules',
        message: `It was decided under rules ${envelope.rules}. Use a later release.`,
      };
    }
    try {
      return this.tombstones.follow(typed(envelope), this.#decide(typed(envelope), leaf));
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      return malformed(envelope);
    }
  }

  /** The gaps of every conversation, as of the last envelope. */
  get gaps(): StreamGap[] {
    return [...this.#withGaps].flatMap((stream) =>
      gapsOf(this.#states.get(stream) as WithGaps).map(({ kind, revision }) => ({ stream, revision, kind })),
    );
  }

  #decide(event: TypedEnvelope, leaf: string): Violation | undefined {
    const misplaced = streamViolation(event);
    if (misplaced) return misplaced;

    const aggregate = aggregateOf(event.stream);
    const state = aggregate && (this.#states.get(event.stream) ?? aggregate.initial());
    const signature = signatureOf(event);
    const violation =
      aggregate?.violation(state, event, this.marks) ??
      this.#reapplicationViolation(event) ??
      (signature ? this.#signatureViolation(event, signature, state) : undefined) ??
      authorityViolation(event, this.#account(event.actor)) ??
      this.#contractViolation(event, state as ConversationState) ??
      this.#qualificationViolation(event) ??
      (event.type === 'compaction.requested'
        ? relianceViolation(event, (stream) => (stream === event.stream ? state : this.#states.get(stream)))
        : undefined);

    aggregate?.evolve(state, event);
    const lateSetup = this.#setup.follow(event, state);
    if (aggregate) this.#states.set(event.stream, state as object);
    if (aggregate && (opensGap(event) || callClosedBy(event) !== undefined)) {
      if (isEmpty((state as Partial<WithGaps>).gaps ?? {})) this.#withGaps.delete(event.stream);
      else this.#withGaps.add(event.stream);
    }
    if (isSignable(event.type)) {
      const leaves = this.#leaves.get(event.stream) ?? {};
      leaves[event.revision] = leaf;
      this.#leaves.set(event.stream, leaves);
    }
    if (signature) this.#signers.set(eventKey(event.stream, event.revision), signature.signer);
    return violation ?? lateSetup;
  }

  #account(actor: string): AccountState {
    return (this.#states.get(actor) as AccountState | undefined) ?? account.initial();
  }

  #reapplicationViolation(event: TypedEnvelope): Violation | undefined {
    if (event.type === 'ledger.restored' || event.type === 'ledger.adopted') this.#wasRestored = true;
    return unless(
      !reappliedOf(event) || event.rules < 2 || (this.#wasRestored && event.actor === SYSTEM),
      'no-authority',
      'Only the ledger itself applies an event again, and only after a restore.',
    );
  }

  #signatureViolation(
    event: TypedEnvelope,
    signature: Signature,
    streamState: unknown,
  ): Violation | undefined {
    const { signer, role, over, digest } = signature;
    const governing = this.#states.get(contractOver(event.stream, streamState) ?? '') as
      ContractState | undefined;
    const state = this.#account(signer);
    const leaves = over.map((revision) => this.#leaves.get(event.stream)?.[revision] ?? '');
    const withdrawn =
      event.type === 'signature.withdrawn' ? eventKey(event.stream, event.meta.signed) : undefined;
    // The signer's account is not as it was at the signing, and may itself be among the lost events.
    const isReapplied = withdrawn !== undefined && event.rules >= 2 && reappliedOf(event) !== undefined;
    this.#anyReappliedWithdrawal ||= isReapplied;
    return (
      unless(
        isReapplied || (signer === event.actor && state.kind === 'person'),
        'not-a-person',
        'Only a person signs, and only as themselves.',
      ) ??
      unless(
        isReapplied || holdsRole(state, [role], event.scope, event.recordedAt),
        'no-authority',
        `Its signer was no ${role} at that point.`,
      ) ??
      (isReapplied && !signature.passkey
        ? undefined
        : methodViolation(state, signature, asksForPasskey(governing, event.type))) ??
      unless(
        digest === reviewDigest(leaves),
        'signature-moved',
        'Its signature is not bound to the events that it names.',
      ) ??
      unless(
        !withdrawn || this.#signers.has(withdrawn),
        'not-signed',
        'It withdraws an event that is not signed.',
      )
    );
  }

  #qualificationViolation(event: TypedEnvelope): Violation | undefined {
    if (event.type !== 'compaction.opened' || !event.meta.qualification) return undefined;
    const { stream, revision } = event.meta.qualification;
    const state = kindOf(stream) === 'run' ? (this.#states.get(stream) as RunState | undefined) : undefined;
    return unless(
      state && releases(state, revision, event.meta.contract, event.meta.configurationKey),
      'not-qualified',
      'The release that it names did not stand for its contract version and configuration.',
    );
  }

  /** A snapshot and its commit must both fall under the contract version that was in force. */
  #contractViolation(event: TypedEnvelope, state: ConversationState): Violation | undefined {
    if (event.type !== 'compaction.opened' && event.type !== 'compaction.committed') return undefined;
    const pinned = event.type === 'compaction.opened' ? event.meta : state.compactions[event.meta.compaction];
    const stream = state.contract ?? '';
    const version = governingVersion(
      (this.#states.get(stream) as ContractState | undefined) ?? contract.initial(),
      state,
    );
    const policy = version?.policy ?? POLICY_WITHOUT_CONTRACT;
    const inForce = sameVersion(pinned?.contract, version && { stream, revision: version.revision });
    const violation = unless(
      inForce && isDeepStrictEqual(pinned?.policy, policy),
      'wrong-contract',
      'It does not follow the approved contract version that was in force.',
    );
    if (violation || event.type === 'compaction.opened') return violation;
    const drawn = isSampled(
      this.#leaves.get(event.stream)?.[event.meta.candidate] ?? '',
      policy.samplePercent,
    );
    return unless(
      (event.meta.sampled ?? false) === (event.outcome === 'unattended' && drawn),
      'sample-misdrawn',
      'It misstates whether it was drawn for review.',
    );
  }
}

const eventKey = (stream: string, revision: number): string => `${stream}/${revision}`;
