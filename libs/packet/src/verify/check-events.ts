import { malformed, Replay, type StreamGap, type Tombstones } from '@palimpsest/domain';
import {
  ChainChecker,
  type ChainHead,
  checkBody,
  type Envelope,
  type Genesis,
  parseGenesis,
  Succession,
} from '@palimpsest/ledger';
import { parseVerifierKey } from '@palimpsest/tlog';
import type { Bag } from '../bag/bag.js';
import type { PacketBody } from '../bodies.js';
import { type Contents, isWithheld, type PinnedStream } from '../contents.js';
import { PacketDamage, type Findings, parsePacketFile } from '../findings.js';
import { BODIES, EVENTS } from '../layout.js';
import type { Proofs } from '../proofs.js';
import { reliedOn } from '../reliance.js';
import { ResultsTally } from '../results/results-tally.js';
import type { Results } from '../results/results.js';
import type { SignatureChecker } from '../signatures.js';
import { type Counts, ruleFinding } from '../verification.js';
import { BodyCursor } from './body-cursor.js';
import { type ProvenEvent, provenEvents } from './proven-events.js';

/** What the later checks need to know about the events, which are not kept in memory. */
export interface EventSummary {
  genesis: Genesis;
  succession: Succession;
  last: Envelope;
  anyReapplied: boolean;
  gaps: StreamGap[];
  results: Results | undefined;
  heads: ReadonlyMap<string, ChainHead>;
  /** For each stream, the latest revision that is relied on, and the first event that relies on it. */
  needed: ReadonlyMap<string, { revision: number; by: number }>;
}

type Absent = Pick<Envelope, 'stream' | 'revision' | 'position'>;

interface Inputs {
  proofs: Proofs;
  contents: Contents;
  counts: Counts;
  signatures: SignatureChecker;
}

/** Checks in one pass each event's leaf, its link in its stream, the gate's rules, and its body. */
export async function checkEvents(bag: Bag, inputs: Inputs, findings: Findings): Promise<EventSummary> {
  const { proofs, contents, counts, signatures } = inputs;
  const pins = new Map(contents.streams.map((pin) => [pin.stream, pin]));
  const [chains, bodies] = [new ChainChecker(), new BodyCursor(bag.file(BODIES))];
  const needed = new Map<string, { revision: number; by: number }>();
  let genesis: Genesis | undefined, replay: Replay | undefined, last: Envelope | undefined;
  const absent: Absent[] = [];
  // It holds what was replayed before any gap.
  let replayed: Replay | undefined;
  let succession: Succession | undefined;
  const tally = contents.format > 1 ? new ResultsTally() : undefined;

  try {
    for await (const page of provenEvents(bag.file(EVENTS), proofs)) {
      for (const event of page) {
        const envelope = (last = event.envelope);
        if (!genesis) replayed = replay = new Replay((genesis = firstEvent(event)));
        succession ??= new Succession(parsePacketFile(EVENTS, () => parseVerifierKey(genesis!.key)));
        findings.take(succession.add(envelope));
        const broken = chains.add(envelope, event.leaf);
        findings.take(broken);
        // After a gap, honest events would seem to break the rules.
        if (broken) replay = undefined;
        const violation = replay?.apply(envelope, proofs.leaves[counts.events]!);
        findings.take(violation && ruleFinding(envelope, violation));
        if (tally && findings.none) addResult(tally, envelope, pins.get(envelope.stream), findings);
        for (const { stream, revision } of reliedOn(envelope)) {
          if (revision > (needed.get(stream)?.revision ?? -1))
            needed.set(stream, { revision, by: envelope.position });
        }

        let body = await bodies.take(envelope.position);
        for (; body && body.position < envelope.position; body = await bodies.take(envelope.position)) {
          strayBody(body, findings);
        }
        if (replay && !violation) signatures.see(envelope, proofs.leaves[counts.events]!, body?.text);
        const withheld = isWithheld(pins.get(envelope.stream), envelope.revision);
        if (body) checkGivenBody(envelope, body, withheld, findings);
        else if (withheld) counts.withheld++;
        else
          absent.push({ stream: envelope.stream, revision: envelope.revision, position: envelope.position });
        counts.events++;
      }
    }
    const stray = await bodies.take(Number.MAX_SAFE_INTEGER);
    if (stray) strayBody(stray, findings);
  } finally {
    checkAbsentBodies(absent, replayed?.tombstones, counts, findings);
    await bodies.close();
  }
  if (!genesis || !succession || !last) throw noFirstEvent();
  return {
    genesis,
    succession,
    last,
    heads: chains.heads,
    needed,
    gaps: replayed?.gaps ?? [],
    results: findings.none ? tally?.finish() : undefined,
    anyReapplied: replayed?.anyReapplied ?? false,
  };
}

function addResult(
  tally: ResultsTally,
  envelope: Envelope,
  pin: PinnedStream | undefined,
  findings: Findings,
) {
  try {
    tally.add(envelope, pin?.role);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    findings.take(ruleFinding(envelope, malformed(envelope)));
  }
}

const noFirstEvent = (): PacketDamage =>
  new PacketDamage('event-missing', "The packet does not begin with the ledger's first event.", {
    position: 0,
    file: EVENTS,
  });

function firstEvent({ envelope, bytes }: ProvenEvent): Genesis {
  const genesis = envelope.position === 0 && parseGenesis(bytes);
  if (!genesis) throw noFirstEvent();
  return genesis;
}

function strayBody({ position }: PacketBody, findings: Findings): void {
  const message = `${BODIES} has a body for event ${position} that is out of order, repeated or has no event.`;
  findings.add('body-unexpected', message, { position, file: BODIES });
}

function checkGivenBody(envelope: Envelope, body: PacketBody, withheld: boolean, findings: Findings) {
  const { position, stream } = envelope;
  const place = { position, stream, file: BODIES };
  const altered = checkBody(envelope, body.salt, Buffer.from(body.text));
  if (altered) findings.take({ ...altered, file: BODIES });
  if (withheld)
    findings.add('body-unexpected', `Event ${position} has a body, but is listed as withheld.`, place);
}

/** A tombstone comes after the events that it covers, so bodies that are not withheld are judged at the end. */
function checkAbsentBodies(
  absent: Absent[],
  tombstones: Tombstones | undefined,
  counts: Counts,
  findings: Findings,
): void {
  for (const event of absent) {
    const { position, stream } = event;
    const isErased = tombstones?.covers(event);
    counts[isErased ? 'erased' : 'missing']++;
    const message = `Event ${position} has no body in its place, and is neither erased nor listed as withheld.`;
    if (!isErased) findings.add('body-missing', message, { position, stream, file: BODIES });
  }
}
