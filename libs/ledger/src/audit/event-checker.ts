import type { LogReader, StoredEvent } from '@palimpsest/store';
import { Frontier, leafHash, type TreeNode } from '@palimpsest/tlog';
import { ChainChecker, checkBody, parseEnvelope } from '../chain.js';
import { sealedLeaf, type SealTag } from '../checkpoints/seal.js';
import { isStoredLevel } from '../checkpoints/stored-tree.js';
import type { Envelope } from '../envelope.js';
import type { Succession } from '../keys/succession.js';
import { AbsentBodies } from './absent-bodies.js';
import { diagnose } from './diagnose.js';
import { eventFinding, type AuditFindings } from './findings.js';
import type { SignedHistory } from './signed-history.js';

/** Checks the stored events in order, and builds their tree again from the envelopes' bytes. */
export class EventChecker {
  readonly tree = new Frontier();
  readonly absentBodies = new AbsentBodies();
  readonly #chains = new ChainChecker();
  #nodes: TreeNode[] = [];
  #due = 0;
  /** The first event under a stored hash that is not the recomputed one. */
  treeAlteredAt: number | undefined;

  constructor(
    private readonly log: LogReader,
    private readonly signers: Succession | undefined,
    private readonly headSize: number,
    private readonly history: SignedHistory,
    private readonly findings: AuditFindings,
    private readonly onEvent?: (envelope: Envelope, leaf: Buffer, body: Buffer | null) => void,
  ) {}

  async page(events: readonly StoredEvent[]): Promise<void> {
    const { history, findings, tree } = this;
    for (const event of events) {
      while (history.storedUpTo <= tree.size) await history.advance();
      if (!this.#isInPlace(event)) continue;
      const leaf = leafHash(event.envelope);
      const sealed = history.sealedTag(event.position);
      const { envelope, fault } = parseEnvelope(event.envelope);
      if (sealed && sealed.leaf !== sealedLeaf(leaf) && !findings.diverged) {
        await this.#explain(event, envelope, sealed);
      } else if (!envelope) {
        const message = `The envelope of event ${event.position} ${fault}.`;
        findings.add({ code: 'envelope-altered', message, position: event.position });
        findings.diverged = true;
      } else {
        this.#check(event, envelope, leaf, sealed?.leaf === sealedLeaf(leaf));
      }
      if (envelope) this.onEvent?.(envelope, leaf, event.body);
      tree.append(leaf, this.#keepNode);
      history.reach(tree);
    }
    await findings.reading(() => this.#compareNodes());
  }

  #isInPlace({ position }: StoredEvent): boolean {
    if (position < 0 || (position >= this.headSize && !this.history.sealedTag(position))) {
      this.findings.add(eventFinding('event-added', position));
      return false;
    }
    if (position > this.#due) {
      this.findings.add(eventFinding('event-dropped', this.#due));
      this.findings.diverged = true;
    }
    this.#due = position + 1;
    return true;
  }

  async #explain(event: StoredEvent, envelope: Envelope | undefined, sealed: SealTag): Promise<void> {
    const { position, salt, body } = event;
    const bodyFits = envelope && salt && body && !checkBody(envelope, salt, body);
    const fault = await this.findings.reading(() => diagnose(this.log, this.signers!, event, sealed));
    const code = fault ?? (bodyFits ? 'body-altered' : 'envelope-altered');
    const isSameEvent = code === 'body-altered' || code === 'envelope-altered';
    this.findings.diverge(eventFinding(code, position, isSameEvent ? envelope?.stream : undefined));
  }

  #check(event: StoredEvent, envelope: Envelope, leaf: Buffer, isSealed: boolean): void {
    const { findings } = this;
    const { position, salt, body } = event;
    const { stream } = envelope;
    if (envelope.position !== position) return findings.diverge(eventFinding('events-reordered', position));
    const sameLeaf = leaf.equals(event.leaf);
    if (!sameLeaf && !isSealed) {
      findings.add(eventFinding('envelope-altered', position, stream));
      findings.diverged = true;
      return;
    }
    if (!sameLeaf || stream !== event.stream || envelope.revision !== event.revision) {
      findings.add(eventFinding('index-altered', position, stream));
    }
    if (salt && body) findings.add(checkBody(envelope, salt, body));
    this.absentBodies.see(envelope, Boolean(salt && body));
    if (!findings.diverged) findings.add(this.#chains.add(envelope, leaf));
  }

  readonly #keepNode = (node: TreeNode): void => {
    if (isStoredLevel(node.level)) this.#nodes.push(node);
  };

  async #compareNodes(): Promise<void> {
    const nodes = this.#nodes;
    this.#nodes = [];
    if (this.findings.diverged || this.treeAlteredAt !== undefined) return;
    for (const level of new Set(nodes.map((node) => node.level))) {
      const due = nodes.filter((node) => node.level === level);
      const stored = await this.log.nodes(level, due[0]!.index, due.at(-1)!.index + 1);
      const bad = due.find(
        ({ index, hash }, at) => stored[at]?.index !== index || !stored[at].hash.equals(hash),
      );
      if (bad) this.treeAlteredAt ??= bad.index * 2 ** level;
    }
  }
}
