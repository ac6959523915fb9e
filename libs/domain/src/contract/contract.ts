import type { EventRef } from '@palimpsest/ledger';
import { type Aggregate, unless } from '../aggregate.js';
import type { GatePolicy } from './events.js';

export interface ContractVersion {
  /** The revision that proposed the version. */
  revision: number;
  version: number;
  author: string;
  policy: GatePolicy;
  approval?: number;
}

export interface ContractState {
  versions: ContractVersion[];
  /** The last version approved. Withdrawing that approval brings no earlier version back. */
  inForce: number | null;
  /** Whether the last version approved requires passkeys. Withdrawing that approval does not lift it. */
  requiresPasskeys?: boolean;
}

/** With no approved contract nothing passes unattended. */
export const POLICY_WITHOUT_CONTRACT: GatePolicy = {
  mode: 'enforce',
  signatures: ['reviewer'],
  samplePercent: 0,
  maxAttempts: 5,
  expiresAfterSeconds: 3600,
  reviewExpiresAfterSeconds: 7 * 24 * 3600,
  requireQualifiedConfiguration: false,
};

export const versionInForce = ({ versions, inForce }: ContractState): ContractVersion | undefined =>
  versions.find(({ revision }) => revision === inForce);

export const sameVersion = (a: EventRef | undefined, b: EventRef | undefined): boolean =>
  a?.stream === b?.stream && a?.revision === b?.revision;

export const contract: Aggregate<ContractState> = {
  name: 'contract/2',
  initial: () => ({ versions: [], inForce: null }),

  violation(state, event, { development }) {
    if (event.type === 'contract.proposed') {
      return unless(
        event.meta.version === state.versions.length + 1,
        'version-skipped',
        'Versions are counted from 1.',
      );
    }
    if (event.type !== 'contract.approved') return undefined;
    const { proposal, signature } = event.meta;
    const latest = state.versions.at(-1);
    if (latest?.revision !== proposal)
      return { code: 'record-changed', message: 'Only the latest version can be approved.' };
    return (
      unless(
        latest.approval === undefined,
        'already-signed',
        `Version ${latest.version} is approved already.`,
      ) ??
      unless(
        signature.role === 'validation-owner',
        'wrong-role',
        'Only a validation owner approves a contract.',
      ) ??
      unless(
        development || signature.signer !== latest.author,
        'own-work',
        'No one approves their own contract.',
      ) ??
      unless(
        signature.over.join() === String(proposal),
        'record-changed',
        'The signature is not over this version.',
      )
    );
  },

  evolve(state, event) {
    const { revision } = event;
    if (event.type === 'contract.proposed') {
      state.versions.push({
        revision,
        version: event.meta.version,
        author: event.actor,
        policy: event.meta.policy,
      });
    } else if (event.type === 'contract.approved') {
      const version = state.versions.find((proposed) => proposed.revision === event.meta.proposal);
      if (version) version.approval = revision;
      state.inForce = event.meta.proposal;
      state.requiresPasskeys = version?.policy.requirePasskeys;
    } else if (event.type === 'signature.withdrawn') {
      const version = state.versions.find(({ approval }) => approval === event.meta.signed);
      delete version?.approval;
      if (version?.revision === state.inForce) state.inForce = null;
    }
  },
};
