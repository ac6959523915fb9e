import { type Note, parseNote } from '@palimpsest/tlog';
import { formatManifest, type Manifest, parseManifest } from './bag/manifest.js';
import { PacketDamage, parsePacketFile } from './findings.js';
import { PACKET_FORMAT, SIGNATURE } from './layout.js';

/** No checkpoint begins with this line, so neither signature can pass for the other. */
const purposeOf = (format: number): string => `palimpsest/packet/v${format}\n`;

const formatIn = (text: string): number => Number(/^palimpsest\/packet\/v([1-9]\d{0,8})\n/.exec(text)?.[1]);

/**
 * Returns the text that the ledger signs: the digests of the tag manifest and of every other file.
 * A file that was changed is then named even if the manifests were made again.
 */
export const signedText = (digests: Manifest): string => purposeOf(PACKET_FORMAT) + formatManifest(digests);

export interface PacketSignature {
  note: Note;
  digests: Manifest;
}

/** Refuses a packet of a later format, judged by its first line. Any other finding about it would be a false alarm. */
export function checkPacketFormat(text: string): void {
  const format = formatIn(text);
  if (!(format > PACKET_FORMAT)) return;
  const message = `The packet has format ${format}, and this release knows up to ${PACKET_FORMAT}. Nothing was checked. Use a later release.`;
  throw new PacketDamage('version-unsupported', message, { file: SIGNATURE });
}

/** `format` is the one that the packet's contents name, if they could be read. */
export function parseSignature(text: string, format = formatIn(text) || PACKET_FORMAT): PacketSignature {
  const purpose = purposeOf(format);
  const note = parsePacketFile(SIGNATURE, () => parseNote(text));
  if (!note.text.startsWith(purpose) || note.signatures.length !== 1) {
    const message = `${SIGNATURE} must begin with "${purpose.trim()}" and bear one signature.`;
    throw new PacketDamage('file-malformed', message, { file: SIGNATURE });
  }
  return { note, digests: parsePacketFile(SIGNATURE, () => parseManifest(note.text.slice(purpose.length))) };
}
