import type { LedgerEvent } from '@palimpsest/ledger';
import { Problem } from '@palimpsest/problem';
import { openArchive } from './archive/open-archive.js';
import { Bag } from './bag/bag.js';
import { type Contents, parseContents } from './contents.js';
import { Findings } from './findings.js';
import { CHECKPOINT, CONTENTS } from './layout.js';
import { type PacketOptions, type PacketVerification, verifyPacket } from './verify-packet.js';
import { readEvents } from './verify/read-events.js';

const MAX_CHARACTERS = 2 ** 30;

export interface ReadPacket {
  verification: Required<PacketVerification>;
  contents: Contents;
  checkpoint: string;
  /** The events in position order, ending with the export event. */
  events: LedgerEvent[];
}

/** Reads a packet's events into memory. Throws if the packet does not verify. */
export async function readPacket(source: string | Uint8Array, options?: PacketOptions): Promise<ReadPacket> {
  return readVerified(source, await verifyPacket(source, options));
}

/** Does the same for a packet that has been verified already. `verification` must be that of these bytes. */
export async function readVerified(
  source: string | Uint8Array,
  verification: PacketVerification,
): Promise<ReadPacket> {
  const [finding] = verification.findings;
  if (finding) {
    const message = `The packet does not verify, so it answers nothing. ${finding.message} Run "palimpsest verify" on it.`;
    throw new Problem('integrity', 'packet-unverified', message, { finding: finding.code });
  }
  const archive = await openArchive(source);
  try {
    const bag = Bag.within(archive, new Findings());
    const events: LedgerEvent[] = [];
    let characters = 0;
    for await (const page of readEvents(bag)) {
      for (const event of page) {
        events.push(event);
        characters += event.body?.length ?? 0;
      }
      if (characters <= MAX_CHARACTERS) continue;
      const message =
        'The packet holds over 1 GiB of content. Ask for one of a single case or a shorter period.';
      throw new Problem('too-large', 'packet-too-large', message);
    }
    return {
      verification: verification as Required<PacketVerification>,
      contents: parseContents(await bag.text(CONTENTS, MAX_CHARACTERS)),
      checkpoint: await bag.text(CHECKPOINT),
      events,
    };
  } finally {
    archive.close();
  }
}
