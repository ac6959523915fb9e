import { Problem } from '@palimpsest/problem';
import type { Group, StoredEvent, StoredReceipt } from '@palimpsest/store';
import { type Frontier, leafHash, type TreeNode } from '@palimpsest/tlog';
import type { ChainHead } from '../chain.js';
import { signHead } from '../checkpoints/head.js';
import type { HeadsView } from '../checkpoints/heads.js';
import { isStoredLevel } from '../checkpoints/stored-tree.js';
import { NO_STREAM } from '../envelope.js';
import type { LedgerKeys } from '../keys/keys.js';
import type { AppendChain, Read, Receipt } from '../ledger.js';
import type { DraftWrite } from './draft.js';
import { type RequestFingerprint, type FirstUse, replayReceipt } from './receipts.js';

export interface DraftAppend {
  writes: DraftWrite[];
  reads: readonly Read[];
  fingerprint?: RequestFingerprint;
  chain?: AppendChain;
}

export type AppendOutcome = (Receipt & { replayed: boolean }) | Problem;

function revisionConflict(stream: string, expected: number, actual: number): Problem {
  const message = `${stream} is at revision ${actual}, not ${expected}. Read it again and retry.`;
  return new Problem('conflict', 'revision-conflict', message, { stream, expected, actual });
}

const brokenChain = (): Problem =>
  new Problem(
    'conflict',
    'revision-conflict',
    'An append that this one follows did not land. Read again and retry.',
  );

const roleExpired = (): Problem =>
  new Problem(
    'conflict',
    'account-changed',
    'A role of this account has just expired. Send the request again.',
  );

/** Lays appends out after a head, one by one, as the group that one commit would add. No I/O. */
export class GroupBuilder {
  readonly frontier: Frontier;
  readonly moved = new Map<string, ChainHead>();
  readonly #events: StoredEvent[] = [];
  readonly #nodes: TreeNode[] = [];
  readonly #receipts: StoredReceipt[] = [];
  readonly #firstUses = new Map<string, FirstUse>();
  readonly #broken = new Set<AppendChain>();

  constructor(
    private readonly keys: LedgerKeys,
    private readonly view: HeadsView,
    private readonly recordedAt: string,
  ) {
    this.frontier = view.head.frontier.copy();
  }

  /**
   * Adds an append, and returns its receipt or its refusal. A refusal adds nothing. `earlier` is the stored first
   * use of the append's idempotency key.
   */
  add(append: DraftAppend, earlier?: FirstUse): AppendOutcome {
    const { chain } = append;
    if (chain && (chain.broken || this.#broken.has(chain))) return brokenChain();
    const outcome = this.#add(append, earlier);
    if (chain && (outcome instanceof Problem || outcome.replayed)) this.#broken.add(chain);
    return outcome;
  }

  #add(append: DraftAppend, earlier?: FirstUse): AppendOutcome {
    const { fingerprint } = append;
    const id = fingerprint?.id.toString('binary') ?? '';
    const first = earlier ?? this.#firstUses.get(id);
    if (fingerprint && first) {
      const receipt = replayReceipt(fingerprint, first);
      return receipt instanceof Problem ? receipt : { ...receipt, replayed: true };
    }
    const refusal = this.#refusal(append);
    if (refusal) return refusal;

    let last: ChainHead | undefined;
    for (const write of append.writes) last = this.#write(write) ?? last;
    const { stream, revision, position, leaf } = last!;
    const receipt = { stream, revision, position, leaf, replayed: false };
    if (fingerprint) {
      this.#receipts.push({ id: fingerprint.id, mac: fingerprint.mac, position });
      this.#firstUses.set(id, { receipt, mac: fingerprint.mac });
    }
    return receipt;
  }

  /**
   * Returns the group, or undefined if no append added an event. `firstLeaf` is absent only for a ledger's first
   * group.
   */
  group(firstLeaf?: Buffer): Group | undefined {
    const [first] = this.#events;
    if (!first) return undefined;
    return {
      after: this.view.head.mac,
      head: signHead(this.keys, firstLeaf ?? first.leaf, this.frontier),
      events: this.#events,
      nodes: this.#nodes,
      receipts: this.#receipts,
    };
  }

  #last(stream: string): ChainHead | undefined {
    return this.moved.get(stream) ?? this.view.streams.get(stream);
  }

  /**
   * Returns the reason to refuse an append, if any. Every expected revision is that from before the append, even if
   * it writes to a stream twice.
   */
  #refusal({ reads, writes }: DraftAppend): Problem | undefined {
    for (const { stream, revision, until } of reads) {
      if (until !== undefined && this.recordedAt >= until) return roleExpired();
      const actual = this.#last(stream)?.revision ?? NO_STREAM;
      if (actual !== revision) return revisionConflict(stream, revision, actual);
    }
    const scopes = new Map<string, string>();
    for (const { stream, scope, expected } of writes) {
      const last = this.#last(stream);
      const actual = last?.revision ?? NO_STREAM;
      if (expected !== 'any' && expected !== actual) return revisionConflict(stream, expected, actual);
      if ((last?.scope ?? scopes.get(stream) ?? scope) !== scope) {
        const message = `${stream} belongs to another scope, and a stream's scope never changes.`;
        return new Problem('conflict', 'scope-mismatch', message, { stream });
      }
      scopes.set(stream, scope);
    }
    return undefined;
  }

  #write({ stream, scope, events }: DraftWrite): ChainHead | undefined {
    if (events.length === 0) return undefined;
    let last = this.#last(stream);
    for (const event of events) {
      const position = this.frontier.size;
      const revision = (last?.revision ?? NO_STREAM) + 1;
      const envelope = event.encode({
        position,
        revision,
        previous: last?.leaf ?? null,
        recordedAt: this.recordedAt,
      });
      const leaf = leafHash(envelope);
      this.frontier.append(leaf, this.#keepNode);
      this.#events.push({ position, stream, revision, leaf, envelope, salt: event.salt, body: event.body });
      last = { stream, revision, position, scope, leaf: leaf.toString('base64') };
    }
    this.moved.set(stream, last!);
    return last;
  }

  readonly #keepNode = (node: TreeNode): void => {
    if (isStoredLevel(node.level)) this.#nodes.push(node);
  };
}
