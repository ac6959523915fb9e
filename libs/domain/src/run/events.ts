import type { RawJson } from '@palimpsest/json';
import type { EventRef } from '@palimpsest/ledger';
import type { Signature, SignatureText } from '../access/signature.js';
import type { Answer, Judgement } from '../compaction/events.js';

/** Returns whether a text is a run's id, or the start of one. */
export const looksLikeRun = (id: string): boolean => /^run_[0-9a-f]{4,24}$/.test(id);

export const SIDES = ['uncompacted', 'compacted'] as const;
export type Side = (typeof SIDES)[number];

/** `platform`: another endpoint, which the configuration names. `unnamed`: another, which it does not. */
export type EndpointKind = 'anthropic' | 'platform' | 'unnamed';

export type RunOutcome = 'passed' | 'failed' | 'incomplete';

/** `trial` is an index into the plan's trials. `carried`: a copy of the earlier run's event that it relies on. */
type OfTrial = { trial: number; carried?: true };

/** One call on a fork of a branch. Its messages were the branch at `position`, and then `added`. */
type OfCall = OfTrial & { side: Side; task: number; step: number; position: number };
type Sent = { request: RawJson; added: RawJson[]; betas: string[] };

type Signed = { signature: SignatureText; reason?: string };

export interface RunEvents {
  /** Fixes the cases, the labels, the thresholds and the endpoint before any call is made. */
  'run.planned': {
    meta: {
      contract: EventRef;
      /** Keyed fingerprints of the configuration under test, and of the whole plan. */
      configuration: string;
      plan: string;
      endpoint: EndpointKind;
      trials: number;
    };
    body: { plan: object };
  };
  /** A validation owner approved the plan, with its thresholds. */
  'run.approved': { meta: { signature: Signature }; body: Signed };
  /** Calls begin, or go on after an interruption. */
  'run.started': { meta: object; body: object };
  /** A call is about to be sent. The gate's own requests are opened in their conversation instead. */
  'run.asked': { meta: OfCall; body: Sent };
  'run.answered': {
    outcome: 'answered' | 'failed';
    meta: OfCall;
    /** The request is here only if no `run.asked` holds it: under rules 1, or after a failure of the gate's own. */
    body: Answer & Partial<Sent> & { held?: string[] };
  };
  /** A trial has had all its calls. It relies on the heads of its two conversations. */
  'run.tried': { meta: OfTrial; body: object };
  /** The gate was put through a failure, with no call to Claude. */
  'run.drilled': {
    outcome: 'pass' | 'fail';
    meta: { drill: string };
    body: { detail: string };
  };
  /** A person judged answers that the oracle could not settle. `over` names the events that hold them. */
  'run.adjudicated': {
    meta: { judgement: Judgement; signature: Signature };
    body: Signed & { probes: string[] };
  };
  'run.scored': { outcome: RunOutcome; meta: { criteria: number; unmet: number }; body: object };
  'run.decided': { outcome: 'released' | 'refused'; meta: { signature: Signature }; body: Signed };
}
