import { isSignedBy, type Note, parseNote, type SignedCheckpoint, type VerifierKey } from '@palimpsest/tlog';
import type { Bag } from '../bag/bag.js';
import { checkManifest } from '../bag/check-bag.js';
import { PacketDamage, type Findings } from '../findings.js';
import { CHECKPOINT, SIGNATURE } from '../layout.js';
import { parseSignature } from '../signature.js';

export function checkCheckpointSignature(checkpoint: SignedCheckpoint, key: VerifierKey): void {
  checkNote(parseNote(checkpoint.note), key, CHECKPOINT);
  if (checkpoint.origin === key.name) return;
  const message = `The checkpoint is of the ledger ${checkpoint.origin}, and the key is of ${key.name}.`;
  throw new PacketDamage('untrusted-key', message, { file: CHECKPOINT });
}

/** Checks that the signed list of digests covers every other file, and that each file matches it. */
export async function checkPacketSignature(
  bag: Bag,
  key: VerifierKey | undefined,
  format: number | undefined,
  findings: Findings,
): Promise<void> {
  const { note, digests } = parseSignature(await bag.text(SIGNATURE), format);
  const mustList = [...bag.files.keys()].filter((path) => path !== SIGNATURE);
  await checkManifest(bag, { name: SIGNATURE, manifest: digests, mustList }, findings);
  if (key) checkNote(note, key, SIGNATURE);
}

function checkNote(note: Note, key: VerifierKey, file: string): void {
  if (isSignedBy(note, key)) return;
  if (note.signatures.some(({ name, id }) => name === key.name && id.equals(key.id))) {
    throw new PacketDamage('signature-invalid', `${file} was changed after it was signed.`, { file });
  }
  const nameOf = ({ name, id }: { name: string; id: Buffer }) => `${name}+${id.toString('hex')}`;
  const message = `${file} is signed by ${note.signatures.map(nameOf).join(' and ')}, not by ${nameOf(key)}.`;
  throw new PacketDamage('untrusted-key', message, { file });
}
