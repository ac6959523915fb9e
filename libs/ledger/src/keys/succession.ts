import type { LogReader } from '@palimpsest/store';
import {
  type Handover,
  isCheckpointSignedBy,
  openHandover,
  parseCheckpoint,
  type SignedCheckpoint,
  type VerifierKey,
} from '@palimpsest/tlog';
import { hash } from 'node:crypto';
import { canonicalJson } from '../canonical.js';
import { type IntegrityFinding, parseEnvelope } from '../chain.js';
import { type Envelope, LEDGER_STREAM } from '../envelope.js';

/** A rotation keeps the origin. The other two start a new one. */
const TYPES = ['ledger.key-rotated', 'ledger.restored', 'ledger.adopted'] as const;
export type HandoverType = (typeof TYPES)[number];

/** What both keys sign of a handover's event. */
export interface HandoverTerms {
  /** The last known checkpoint of the old key's origin. */
  checkpoint: string;
  /** How many of that checkpoint's events this log lacks. */
  lost: number;
  /** The last checkpoints of origins that came of the same ledger, and that this log does not pass through. */
  others: string[];
}

export interface HandoverMeta extends HandoverTerms {
  key: string;
  /** Whether the old key signed. */
  endorsed: boolean;
  /**
   * The handovers that lead from the key in force to `key`. All but the last are rotations whose own events were
   * lost.
   */
  handovers: string[];
  /** The lost events may hold restrictions that the keys folder does not know of. */
  needsReview?: true;
}

export const termsDigest = (
  { type, previous }: Pick<Envelope, 'type' | 'previous'>,
  { checkpoint, lost, others }: HandoverTerms,
): string => hash('sha256', canonicalJson({ type, previous, checkpoint, lost, others }), 'base64');

export interface KeyChange {
  type: HandoverType;
  position: number;
  recordedAt: string;
  key: VerifierKey;
  handovers: Handover[];
  cited: SignedCheckpoint;
  lost: number;
  others: SignedCheckpoint[];
}

function readChange(envelope: Envelope, inForce: VerifierKey): KeyChange | undefined {
  const { position, recordedAt } = envelope;
  const [type, meta] = [envelope.type as HandoverType, envelope.meta as HandoverMeta];
  const handovers = meta.handovers.map((note) => openHandover(note)!);
  const { from, to: key, terms } = handovers.at(-1)!;
  const cited = parseCheckpoint(meta.checkpoint);
  const isSound =
    handovers.every((each, at) => each.from.text === (handovers[at - 1]?.to ?? inForce).text) &&
    terms === termsDigest(envelope, meta) &&
    meta.key === key.text &&
    meta.endorsed === handovers.every(({ endorsed }) => endorsed) &&
    meta.lost === Math.max(cited.size - position, 0) &&
    (key.name === from.name) === (type === 'ledger.key-rotated');
  const others = meta.others.map(parseCheckpoint);
  return isSound ? { type, position, recordedAt, key, handovers, cited, lost: meta.lost, others } : undefined;
}

/** The keys that have signed a ledger, in turn, as the events of its own stream give them. */
export class Succession {
  readonly changes: KeyChange[] = [];

  constructor(readonly first: VerifierKey) {}

  /**
   * Takes the ledger's next event, and ignores all but handovers. A false handover changes nothing, and is returned
   * as a finding.
   */
  add(envelope: Envelope): IntegrityFinding | undefined {
    const { stream, type, position } = envelope;
    if (stream !== LEDGER_STREAM || !TYPES.includes(type as HandoverType)) return undefined;
    let change: KeyChange | undefined;
    try {
      change = readChange(envelope, this.current);
    } catch {
      // The event's `meta` has another shape, which is reported below.
    }
    if (change) return void this.changes.push(change);
    const message = `Event ${position} changes the ledger's key, but not as the keys signed it.`;
    return { code: 'handover-invalid', message, position, stream };
  }

  get current(): VerifierKey {
    return this.keyAt(Infinity);
  }

  get handovers(): Handover[] {
    return this.changes.flatMap(({ handovers }) => handovers);
  }

  /** Every key of the ledger, oldest first. */
  get keys(): VerifierKey[] {
    return [this.first, ...this.handovers.map(({ to }) => to)];
  }

  /** Returns the key that signs the checkpoint of `size` events. */
  keyAt(size: number): VerifierKey {
    return this.changes.findLast(({ position }) => position < size)?.key ?? this.first;
  }

  hasSigned(checkpoint: SignedCheckpoint): boolean {
    return this.keys.some((key) => isCheckpointSignedBy(checkpoint, key));
  }

  includesAny(keys: readonly VerifierKey[]): boolean {
    return this.keys.some((own) => keys.some(({ text }) => text === own.text));
  }

  /** Returns a finding for the first handover, after the last of the trusted keys, that the old key did not sign. */
  breakAfter(trusted: readonly VerifierKey[]): IntegrityFinding | undefined {
    let broken: IntegrityFinding | undefined;
    for (const { position, handovers } of this.changes) {
      for (const { to, endorsed } of handovers) {
        const message = `At event ${position} the key ${to.text} took over without the old key's signature. Trust it only if the ledger's owner confirms it by another route, and then give it with --key.`;
        if (trusted.some(({ text }) => text === to.text)) broken = undefined;
        else if (!endorsed) broken ??= { code: 'trust-broken', message, position };
      }
    }
    return broken;
  }

  /** Returns a finding if one of this ledger's checkpoints covers events that the log left behind with its origin. */
  lossIn({ origin, size }: SignedCheckpoint): IntegrityFinding | undefined {
    const end = this.changes.find(
      ({ key, handovers }) => handovers[0]!.from.name === origin && key.name !== origin,
    );
    if (!end || size <= end.position) return undefined;
    const message = `The checkpoint covers ${size} events of ${origin}, and this ledger kept the first ${end.position}: on ${end.recordedAt} it went on from an older copy, as ${end.key.name}.`;
    return { code: 'events-lost', message, position: end.position };
  }
}

/**
 * Reads the succession from the rows filed under the ledger's stream. Only the handovers' own signatures vouch for
 * those rows.
 */
export async function readSuccession(
  log: LogReader,
  first: VerifierKey,
  onFault: (finding: IntegrityFinding) => void,
): Promise<Succession> {
  const succession = new Succession(first);
  const range = { from: 1, to: Number.MAX_SAFE_INTEGER, bodies: false };
  for await (const page of log.streamEvents(LEDGER_STREAM, range)) {
    for (const event of page) {
      const { envelope } = parseEnvelope(event.envelope);
      const fault = envelope && succession.add(envelope);
      if (fault) onFault(fault);
    }
  }
  return succession;
}
