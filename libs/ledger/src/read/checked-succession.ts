import { eventAltered, type LogReader } from '@palimpsest/store';
import type { Head } from '../checkpoints/head.js';
import type { Heads } from '../checkpoints/heads.js';
import { LEDGER_STREAM } from '../envelope.js';
import { damagedBy } from '../problems.js';
import { readCheckedStream } from './stream-reader.js';
import { Succession } from '../keys/succession.js';

/**
 * Holds the ledger's keys as its head vouches for them. They are read again only when the ledger's own stream has
 * moved.
 */
export class CheckedSuccession {
  #revision = 0;
  #checked: Succession | undefined;

  constructor(
    private readonly log: LogReader,
    private readonly heads: Heads,
    private readonly atOpening: () => Succession,
  ) {}

  /** The keys as they were last read, which may be behind the store. */
  get known(): Succession {
    return this.#checked ?? this.atOpening();
  }

  /** Returns the present head, and the keys as of it. `last` is the newest event of the ledger's stream. */
  async current(): Promise<{ head: Head; succession: Succession; last: { revision: number; leaf: string } }> {
    await this.heads.current();
    const { head, streams } = await this.heads.view([LEDGER_STREAM]);
    const last = streams.get(LEDGER_STREAM);
    if (!last) throw eventAltered(0);
    if (this.#checked && last.revision === this.#revision) return { head, succession: this.#checked, last };

    const succession = new Succession(this.known.first);
    const range = { from: 1, to: last.revision, bodies: false };
    for await (const page of readCheckedStream(this.log, this.heads, LEDGER_STREAM, range)) {
      for (const { envelope } of page) {
        const fault = succession.add(envelope);
        if (fault) throw damagedBy(fault);
      }
    }
    if (last.revision >= this.#revision) [this.#checked, this.#revision] = [succession, last.revision];
    return { head, succession, last };
  }
}
