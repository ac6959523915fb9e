// A checkpoint shows that some event changed, but not which. A seal, signed with it, lists a short tag
// for each new event, so that anyone with the public key can name the first bad one and what befell it.
import type { LogReader } from '@palimpsest/store';
import {
  decodeBase64,
  decodeCount,
  isSignedBy,
  parseNote,
  type Signer,
  signNote,
  type VerifierKey,
} from '@palimpsest/tlog';

export const SEAL_PURPOSE = 'palimpsest seal v1';
const TAG_BYTES = 8;
const DIGEST_MEMBER = Buffer.from(',"body":"');

/** The start of an event's leaf hash, and of its body digest, which stays the same if it is renumbered. */
export interface SealTag {
  leaf: number;
  body: number;
}

export const sealedLeaf = (leaf: Buffer): number => (leaf.length < 4 ? 0 : leaf.readUInt32BE());

export function sealedBody(envelope: Buffer): number {
  // Only `actor` comes before `body`, and a string cannot hold a bare quote.
  const at = envelope.indexOf(DIGEST_MEMBER) + DIGEST_MEMBER.length;
  return parseInt(envelope.toString('latin1', at, at + 8), 16) >>> 0;
}

export class Seal {
  constructor(
    readonly from: number,
    private readonly tags: Buffer,
  ) {}

  get to(): number {
    return this.from + Math.floor(this.tags.length / TAG_BYTES);
  }

  tagAt(position: number): SealTag {
    const at = (position - this.from) * TAG_BYTES;
    return { leaf: this.tags.readUInt32BE(at), body: this.tags.readUInt32BE(at + 4) };
  }
}

/** Seals the positions [from, to). */
export async function signSeal(log: LogReader, from: number, to: number, signer: Signer): Promise<string> {
  const tags = Buffer.alloc((to - from) * TAG_BYTES);
  for await (const page of log.events({ from, to, bodies: false })) {
    for (const { position, envelope, leaf } of page) {
      const at = (position - from) * TAG_BYTES;
      tags.writeUInt32BE(sealedLeaf(leaf), at);
      tags.writeUInt32BE(sealedBody(envelope), at + 4);
    }
  }
  return signNote(`${SEAL_PURPOSE}\n${signer.key.name}\n${from}\n${tags.toString('base64')}\n`, signer);
}

/** Parses a seal. Returns undefined if the text is not one, or if `key` did not sign it. */
export function openSeal(text: string, key: VerifierKey): Seal | undefined {
  try {
    const note = parseNote(text);
    const [purpose, origin, first = '', encoded = ''] = note.text.split('\n');
    const from = decodeCount(first);
    const tags = decodeBase64(encoded);
    if (purpose !== SEAL_PURPOSE || origin !== key.name || from === undefined || !tags) return undefined;
    return isSignedBy(note, key) ? new Seal(from, tags) : undefined;
  } catch {
    return undefined;
  }
}
