import type { StreamGap, TypedEnvelope } from '@palimpsest/domain';
import { textToParse } from '@palimpsest/json';
import type { Genesis, Succession } from '@palimpsest/ledger';
import type { SignedCheckpoint } from '@palimpsest/tlog';
import { readWhole } from '../archive/archive.js';
import type { Bag } from '../bag/bag.js';
import { type Contents, parseContents } from '../contents.js';
import { PacketDamage, type Findings } from '../findings.js';
import { CHECKPOINT, CONTENTS, PROOFS } from '../layout.js';
import { MAX_CONTENTS_BYTES } from '../limits.js';
import { type Proofs, readProofs } from '../proofs.js';
import type { Results } from '../results/results.js';
import type { SignatureChecker } from '../signatures.js';
import type { Counts } from '../verification.js';
import { checkExport, checkFiles, checkStreams } from './check-contents.js';
import { checkEvents } from './check-events.js';

/** What a packet records, once its events have been followed to the end. */
export interface PacketRecord {
  genesis: Genesis;
  succession: Succession;
  proofs: Proofs;
  contents: Contents;
  exported: TypedEnvelope<'packet.exported'>;
  anyReapplied: boolean;
  gaps: StreamGap[];
  /** Worked out from the events, if they are sound. Packets of format 1 have none. */
  results: Results | undefined;
}

interface Inputs {
  checkpoint: SignedCheckpoint;
  sinceSize: number | undefined;
  counts: Counts;
  signatures: SignatureChecker;
}

/** Checks the proofs against the checkpoint, the events against the proofs, and the contents against the last event. */
export async function checkRecord(bag: Bag, inputs: Inputs, findings: Findings): Promise<PacketRecord> {
  const { checkpoint, sinceSize, counts, signatures } = inputs;
  const contents = parseContents(
    textToParse(CONTENTS, await readWhole(bag.file(CONTENTS), MAX_CONTENTS_BYTES)),
  );
  const proofs = await readProofs(bag.file(PROOFS), sinceSize);
  if (proofs.size !== checkpoint.size || !proofs.root.equals(checkpoint.root)) {
    findings.add('proof-invalid', `${PROOFS} does not lead to the root hash in ${CHECKPOINT}.`, {
      file: PROOFS,
    });
  }
  const events = await checkEvents(bag, { proofs, contents, counts, signatures }, findings);
  checkStreams(contents, events, findings);
  const exported = await checkExport(bag, contents, events);
  checkFiles(bag, contents, findings);
  const { succession, anyReapplied, gaps, results } = events;
  const origin = succession.changes.at(-1)?.key.name ?? events.genesis.origin;
  if (origin === checkpoint.origin)
    return {
      genesis: { ...events.genesis, origin },
      succession,
      proofs,
      contents,
      exported,
      anyReapplied,
      gaps,
      results,
    };
  const message = `The checkpoint is of ${checkpoint.origin}, and the events are of ${origin}.`;
  throw new PacketDamage('proof-invalid', message, { file: CHECKPOINT });
}
