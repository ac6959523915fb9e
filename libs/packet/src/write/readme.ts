import type { PacketSource } from './source.js';

/** Returns the packet's README. It holds no text from users, so it cannot leak content or be made to mislead. */
export function readme({ checkpoint, ledger: { marks }, redacted, notices: history }: PacketSource): string {
  const notices = [
    marks.sample && 'SAMPLE DATA: nothing in this packet is a real record.\n',
    marks.development && 'DEVELOPMENT LEDGER: people may have approved their own work.\n',
    redacted && 'REDACTED: the content of the events is withheld.\n',
    ...history.map(({ message }) => `NOTICE: ${message}\n`),
  ];
  return `Palimpsest audit packet from the ledger ${checkpoint.origin}
${notices.filter(Boolean).join('')}
To verify it, with no network or database:

    palimpsest verify PACKET.zip --key VERIFIER_KEY

Or, with nothing to install, open verify.html in a browser and drop the zip on
it. That page also lets you read the packet. "palimpsest verifier" writes it,
and the ledger's server offers it at /verify.html. Whoever gives it to you,
look for its SHA-256 in verifier-digests.txt in Palimpsest's own repository.

The zip and this unpacked folder verify alike. Get the key from the ledger's
owner ("palimpsest key"), by another route than this packet: a forged packet
would bring a forged key. Saving any file here again, or adding one, makes the
packet fail, so work on a copy.

data/report.pdf        the report for people: start here
data/report.html       the same, for a browser
data/results.jsonl     what the events amount to; the report is drawn from it
data/events.csv        the trail, for a spreadsheet
data/provenance.*      the W3C PROV graph, as Turtle, JSON-LD and PROV-JSON
data/contents.json     the streams in this packet, and what is withheld or erased
data/events.jsonl      each event's envelope, exactly as the ledger hashed it
data/bodies.jsonl      each event's content, unless it is withheld or erased
data/proofs.jsonl      the hashes that lead from the events to the checkpoint
data/checkpoint        the ledger's signed size and root hash
data/timestamps.json   outside timestamps (RFC 3161), if the ledger takes them
data/cosignatures.json witnesses' cosignatures (C2SP), if the ledger has any
signature.txt          the ledger's signature over every other file

This folder is a BagIt 1.0 bag. "sha256sum -c manifest-sha256.txt" finds
accidental damage, but not forgery. Palimpsest's docs/packets.md specifies the
format, for anyone who would rather write a verifier of their own.
`;
}
