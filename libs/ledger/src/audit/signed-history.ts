import type { StoredCheckpoint } from '@palimpsest/store';
import type { Frontier, TreeHead } from '@palimpsest/tlog';
import { openCheckpoint } from '../checkpoints/checkpointer.js';
import { openSeal, type Seal, type SealTag } from '../checkpoints/seal.js';
import type { Succession } from '../keys/succession.js';
import type { AuditFindings } from './findings.js';

/** A size and root that the events must reach. */
export interface Anchor extends TreeHead {
  /** The anchor's name, which completes "The first events differ from …". */
  name: string;
  /** Whether the anchor is held by someone other than the ledger's operator, who could sign a new history. */
  independent?: boolean;
}

/** Follows what was signed in step with the events: the stored checkpoints, and anchors from outside. */
export class SignedHistory {
  /** How many events the anchors met so far vouch for. */
  vouched = 0;
  /** The anchor that reaches furthest. */
  furthest: Anchor | undefined;
  /** Past this size, `advance` must be called before the next event. */
  storedUpTo = 0;
  #anchors: Anchor[] = [];
  #seal: Seal | undefined;

  constructor(
    private readonly stored: AsyncIterator<StoredCheckpoint>,
    private readonly signers: Succession | undefined,
    private readonly findings: AuditFindings,
  ) {}

  expect(anchor: Anchor): void {
    this.#anchors = [...this.#anchors, anchor].sort((a, b) => a.size - b.size);
    if (anchor.size > (this.furthest?.size ?? 0)) this.furthest = anchor;
  }

  /** Loads the next stored checkpoint and its seal. */
  async advance(): Promise<void> {
    const next = await this.findings.reading(() => this.stored.next());
    if (!next || next.done || !this.signers) {
      this.storedUpTo = Infinity;
      return;
    }
    const { size, note, seal } = next.value;
    const key = this.signers.keyAt(size);
    const checkpoint = openCheckpoint(note, key);
    this.storedUpTo = size;
    this.#seal = openSeal(seal, key);
    if (checkpoint?.size === size) this.expect({ ...checkpoint, name: 'a signed checkpoint in the store' });
    if (checkpoint?.size !== size || this.#seal?.to !== size) {
      const message = `The stored checkpoint of ${size} events, or its seal, is not as the ledger's key signed it.`;
      this.findings.add({ code: 'checkpoint-altered', message });
    }
  }

  sealedTag(position: number): SealTag | undefined {
    const seal = this.#seal;
    return seal && position >= seal.from && position < seal.to ? seal.tagAt(position) : undefined;
  }

  /** Compares the tree, which has just grown, with each anchor of its size. */
  reach(tree: Frontier): void {
    const { size } = tree;
    while (this.#anchors[0] && this.#anchors[0].size <= size) {
      const { root, name, independent } = this.#anchors.shift()!;
      if (this.findings.diverged) continue;
      if (root.equals(tree.root())) {
        this.vouched = size;
        continue;
      }
      const from = independent || this.vouched === size ? 0 : this.vouched;
      const message = `The first ${size} events differ from ${name}. The first change lies between events ${from} and ${size - 1}.`;
      this.findings.diverge({ code: 'history-rewritten', message, position: from });
    }
  }
}
