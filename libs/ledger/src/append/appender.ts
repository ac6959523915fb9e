import { Problem } from '@palimpsest/problem';
import type { LogStore, Replan } from '@palimpsest/store';
import { setImmediate } from 'node:timers/promises';
import type { Checkpointer } from '../checkpoints/checkpointer.js';
import { Head } from '../checkpoints/head.js';
import type { Heads } from '../checkpoints/heads.js';
import type { LedgerKeys } from '../keys/keys.js';
import { restricts } from '../keys/restrictions.js';
import type { Append, Receipt } from '../ledger.js';
import { ledgerMoved } from '../problems.js';
import { draftWrites } from './draft.js';
import { type DraftAppend, GroupBuilder } from './group-builder.js';
import { encodeFingerprint, firstUse, type FirstUse, fingerprintRequest } from './receipts.js';

/** A group stops growing at this many bytes, so that one commit never holds the lock for long. */
const GROUP_BYTES = 4 * 1024 * 1024;
const ENVELOPE_ALLOWANCE = 1024;

interface Queued extends DraftAppend {
  restricts: boolean;
  resolve(receipt: Receipt & { replayed: boolean }): void;
  reject(error: Error): void;
}

export interface AppenderParts {
  store: LogStore;
  keys: LedgerKeys;
  heads: Heads;
  checkpointer: Checkpointer;
  clock: () => Date;
  onCommit: () => void;
}

/** Group commit: whatever queued while one transaction ran goes into the next. */
export class Appender {
  readonly #queue: Queued[] = [];
  #draining: Promise<void> | undefined;

  constructor(private readonly parts: AppenderParts) {}

  append(append: Append): Promise<Receipt & { replayed: boolean }> {
    const { chain, reads = [] } = append;
    return new Promise((resolveAppend, rejectAppend) => {
      const resolve: Queued['resolve'] = (receipt) => {
        if (chain && receipt.replayed) chain.broken = true;
        resolveAppend(receipt);
      };
      const reject = (error: Error): void => {
        if (chain) chain.broken = true;
        rejectAppend(error);
      };
      const fingerprint = append.idempotency && fingerprintRequest(this.parts.keys, append.idempotency);
      const writes = draftWrites(append, fingerprint && encodeFingerprint(fingerprint));
      this.#queue.push({ writes, reads, chain, fingerprint, restricts: restricts(append), resolve, reject });
      this.#draining ??= this.#drain();
    });
  }

  /** Resolves once every append so far has its answer. */
  async settled(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    do {
      await setImmediate();
      await this.#settle(this.#queue.splice(0, this.#groupLength()));
    } while (this.#queue.length > 0);
    this.#draining = undefined;
  }

  #groupLength(): number {
    let bytes = 0;
    const last = this.#queue.findIndex(({ writes }) => {
      for (const { events } of writes)
        for (const { body } of events) bytes += body.length + ENVELOPE_ALLOWANCE;
      return bytes >= GROUP_BYTES;
    });
    return last < 0 ? this.#queue.length : last + 1;
  }

  async #settle(appends: Queued[]): Promise<void> {
    try {
      await this.#commit(appends);
    } catch (error) {
      // Nothing was written. A retry whose first event is damaged must not fail its neighbours.
      const alone = appends.length > 1 && error instanceof Problem && error.kind === 'integrity';
      for (const append of appends) {
        if (alone) await this.#settle([append]);
        else append.reject(error as Error);
      }
    }
  }

  async #commit(appends: Queued[]): Promise<void> {
    const { store, heads, checkpointer, onCommit } = this.parts;
    await checkpointer.allowAppend();
    // The usual group needs no read: the store refuses it if the head has moved or a key is taken.
    let planned = await this.#plan(appends, []);
    const hasRefusal = () => planned.outcomes.some((outcome) => outcome instanceof Problem);
    const replan: Replan = async (tail) => {
      if (tail) {
        await heads.accept(tail, heads.known);
        // What queued during the wait for the lock need not wait for it again.
        appends.push(...this.#queue.splice(0, this.#groupLength()));
        planned = await this.#plan(appends, []);
        if (!hasRefusal()) return planned.group;
      }
      await heads.current();
      planned = await this.#plan(appends);
      return planned.group;
    };
    if (hasRefusal()) await replan();
    if (planned.group) await store.append(planned.group, replan);

    const { builder, head, outcomes } = planned;
    // A repeat is acknowledged on what was read, with no commit of its own.
    if (!head && outcomes.some((outcome) => !(outcome instanceof Problem))) await store.awaitReplicas?.();
    if (head) {
      heads.advance(head, builder.moved.values());
      const added = { from: head.size - planned.group!.events.length, to: head.size };
      checkpointer.signSoon(appends.some((append) => append.restricts) ? undefined : added);
      onCommit();
    }
    outcomes.forEach((outcome, at) =>
      outcome instanceof Problem ? appends[at]!.reject(outcome) : appends[at]!.resolve(outcome),
    );
  }

  async #plan(appends: Queued[], assumed?: FirstUse[]) {
    const { keys, heads, clock } = this.parts;
    const names: string[] = [];
    for (const { reads, writes } of appends) {
      for (const { stream } of reads) names.push(stream);
      for (const { stream } of writes) names.push(stream);
    }
    // The heads are read before the receipts, so that a request which they already cover is seen as a repeat and not
    // as a conflict.
    const view = await heads.view(names);
    if (view.head.frozen) throw ledgerMoved();
    const builder = new GroupBuilder(keys, view, clock().toISOString());
    const earlier = assumed ?? (await this.#firstUses(appends));
    const outcomes = appends.map((append, at) => builder.add(append, earlier[at]));
    const group = builder.group(heads.firstLeaf);
    const head = group && new Head(builder.frontier, group.head.mac);
    if (head) heads.propose(head, builder.moved);
    return { builder, outcomes, group, head };
  }

  async #firstUses(appends: Queued[]): Promise<(FirstUse | undefined)[]> {
    const { store, heads } = this.parts;
    const stored = await store.log.receipts(
      appends.flatMap(({ fingerprint }) => (fingerprint ? [fingerprint.id] : [])),
    );
    const uses: (FirstUse | undefined)[] = [];
    let next = 0;
    for (const { fingerprint } of appends) {
      const receipt = fingerprint && stored[next++];
      uses.push(receipt && (await firstUse(store.log, heads, receipt)));
    }
    return uses;
  }
}
