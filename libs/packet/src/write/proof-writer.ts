import type { EventBytes, Ledger } from '@palimpsest/ledger';
import { Problem } from '@palimpsest/problem';
import { leafHash, type SignedCheckpoint } from '@palimpsest/tlog';
import { leafLine, type Span, spansOver, subtreeLine, SubtreeStack } from '../proofs.js';

type Tile = Span & { leaf?: Buffer };

/** Makes the lines of proofs.jsonl. A line ends at `sinceSize`, so that a checkpoint of that size can be checked. */
export class ProofWriter {
  readonly #tree = new SubtreeStack();

  constructor(
    private readonly ledger: Pick<Ledger, 'subtreeHashes'>,
    private readonly sinceSize = 0,
  ) {}

  /** Returns the lines up to the last of these events. */
  lines(events: readonly EventBytes[]): Promise<string> {
    const tiles: Tile[] = [];
    let end = this.#tree.size;
    for (const { position, envelope } of events) {
      if (position > end) tiles.push(...this.#gap(end, position));
      tiles.push({ from: position, to: (end = position + 1), leaf: leafHash(envelope) });
    }
    return this.#lines(tiles);
  }

  /** Returns the last lines. Throws unless they lead to the checkpoint, which proves every event. */
  async end({ size, root }: SignedCheckpoint): Promise<string> {
    const text = await this.#lines(this.#gap(this.#tree.size, size));
    if (this.#tree.root().equals(root)) return text;
    const message = "The stored tree does not lead to the ledger's checkpoint. Run `palimpsest verify`.";
    throw new Problem('integrity', 'proof-invalid', message);
  }

  #gap(from: number, to: number): Tile[] {
    const { sinceSize } = this;
    return from < sinceSize && sinceSize < to
      ? [...spansOver(from, sinceSize), ...spansOver(sinceSize, to)]
      : spansOver(from, to);
  }

  async #lines(tiles: Tile[]): Promise<string> {
    const hashes = (await this.ledger.subtreeHashes(tiles.filter(({ leaf }) => !leaf))).reverse();
    let text = '';
    for (const tile of tiles) {
      const hash = tile.leaf ?? hashes.pop()!;
      this.#tree.add(tile.to - tile.from, hash);
      text += tile.leaf ? leafLine(tile.from, hash) : subtreeLine(tile, hash);
    }
    return text;
  }
}
