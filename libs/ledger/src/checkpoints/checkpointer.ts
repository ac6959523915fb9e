import { hasCode } from '@palimpsest/problem';
import { damaged, type LogStore, type StoredCheckpoint } from '@palimpsest/store';
import {
  isCheckpointSignedBy,
  parseCheckpoint,
  signCheckpoint,
  type SignedCheckpoint,
  type Signer,
  type VerifierKey,
} from '@palimpsest/tlog';
import { Mutex } from 'async-mutex';
import type { CheckedSuccession } from '../read/checked-succession.js';
import { claimHome } from '../keys/home.js';
import type { LedgerKeys } from '../keys/keys.js';
import { Restrictions, type Span } from '../keys/restrictions.js';
import type { Succession } from '../keys/succession.js';
import { forked, keyRotated, ledgerMoved, rolledBack, superseded } from '../problems.js';
import { indexChange } from './stream-index.js';
import { sharedRuns } from '../shared-runs.js';
import { type Head, macKeyStart } from './head.js';
import type { Heads } from './heads.js';
import { signSeal } from './seal.js';
import { isPrefix } from './stored-tree.js';

const SIGN_AFTER_MS = 1000;

/** Parses a checkpoint. Returns undefined if the note is not one, or if `key` did not sign it. */
export function openCheckpoint(note: string, key: VerifierKey): SignedCheckpoint | undefined {
  try {
    const checkpoint = parseCheckpoint(note);
    return isCheckpointSignedBy(checkpoint, key) ? checkpoint : undefined;
  } catch {
    return undefined;
  }
}

export function openStoredCheckpoint(
  stored: Omit<StoredCheckpoint, 'seal'> | undefined,
  succession: Succession,
): SignedCheckpoint | undefined {
  const checkpoint = stored && openCheckpoint(stored.note, succession.keyAt(stored.size));
  if (checkpoint?.size === stored?.size) return checkpoint;
  throw damaged('checkpoint-altered', "The store's newest checkpoint was not signed with the ledger's key");
}

interface Signable {
  head: Head;
  /** The key in force. */
  key: VerifierKey;
  stored?: SignedCheckpoint;
  outside?: SignedCheckpoint;
}

/** Signs heads, and only those that extend everything signed before. */
export class Checkpointer {
  readonly #mutex = new Mutex();
  readonly #restrictions: Restrictions;
  #newest: SignedCheckpoint | undefined;
  /** The timer runs from an append until the checkpoint that will sign it falls due. */
  #timer: NodeJS.Timeout | undefined;
  #following: NodeJS.Timeout | undefined;
  #hasUnsignedEvents = false;
  /** The latest run of events that this process appended with no restriction among them. */
  #unrestricted: Span | undefined;

  constructor(
    private readonly store: LogStore,
    private readonly keys: LedgerKeys,
    private readonly heads: Heads,
    private readonly succession: CheckedSuccession,
  ) {
    this.#restrictions = new Restrictions(keys);
  }

  /**
   * Throws if appended events could not be signed. The costly checks are repeated only after each checkpoint that falls
   * due.
   */
  async allowAppend(): Promise<void> {
    this.store.checkInPlace?.();
    this.keys.checkInPlace();
    if (this.#timer) return;
    const { head, key } = await this.checkSignable();
    if (head.frozen) throw ledgerMoved();
    this.signerOf(key);
    await this.keys.checkWritable();
    if (!this.store.readOnly) await claimHome(this.keys, this.store);
  }

  /**
   * Servers on other machines have keys folders of their own. So that each knows what the others signed,
   * each copies the store's newest checkpoint to its folder, whether or not it appends.
   */
  followOtherMachines(): void {
    const follow = sharedRuns(() => this.#mutex.runExclusive(() => this.#keepStored()));
    // A failure reaches the next append, which runs the same checks.
    this.#following = setInterval(() => void follow().catch(() => undefined), SIGN_AFTER_MS).unref();
  }

  async #keepStored(): Promise<void> {
    if (!this.#following) return;
    const { stored, outside } = await this.checkSignable();
    if (stored?.origin !== this.keys.origin || stored.size <= (outside?.size ?? 0)) return;
    await this.keys.replaceCheckpoint(async () => {
      const now = await this.checkSignable();
      if (now.outside && now.outside.size > stored.size) return now.outside;
      await this.#keepRestrictions(now, stored.size);
      return stored;
    });
  }

  /** Copies to the keys folder the restrictions that its next checkpoint, of `size` events, adds. */
  #keepRestrictions({ outside, stored }: Signable, size: number): Promise<void> {
    const from = (outside ?? stored)?.size ?? 0;
    return this.#restrictions.keep(
      this.store.log,
      this.succession.known,
      { from, to: size },
      this.#unrestricted,
    );
  }

  signerOf(key: VerifierKey): Signer {
    const signer = this.keys.signerOf(key);
    if (signer) return signer;
    throw keyRotated(this.keys.originFolder);
  }

  /** `unrestricted` gives the new events if none is a restriction, which saves reading them back. */
  signSoon(unrestricted?: Span): void {
    const last = this.#unrestricted;
    this.#unrestricted =
      unrestricted && last?.to === unrestricted.from
        ? { from: last.from, to: unrestricted.to }
        : unrestricted;
    this.#hasUnsignedEvents = true;
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      // A failure reaches the next append or `close`, which run the same checks.
      this.checkpoint().catch(() => undefined);
    }, SIGN_AFTER_MS).unref();
  }

  checkpoint(): Promise<SignedCheckpoint> {
    return this.#mutex.runExclusive(async () => {
      const hadUnsignedEvents = this.#hasUnsignedEvents;
      this.#hasUnsignedEvents = false;
      try {
        if (this.#newest?.size !== (await this.heads.current()).size) this.#newest = await this.#sign();
        return this.#newest;
      } catch (error) {
        this.#hasUnsignedEvents ||= hadUnsignedEvents;
        this.#stopTimer();
        throw error;
      }
    });
  }

  async close(): Promise<void> {
    this.#stopTimer();
    clearInterval(this.#following);
    this.#following = undefined;
    if (await this.#mutex.runExclusive(() => this.#hasUnsignedEvents)) await this.checkpoint();
  }

  #stopTimer(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  async #sign(): Promise<SignedCheckpoint> {
    const { store, keys } = this;
    const { head, stored, outside } = await this.checkSignable();
    if (stored?.size === head.size && outside?.size === head.size) return stored;
    let signer!: Signer;
    // The checkpoint is stored beside the keys before anyone sees it, so a copy of the data folder cannot sign a
    // rival.
    const checkpoint = await keys.replaceCheckpoint(async () => {
      const signable = await this.checkSignable();
      const { head: now, key } = signable;
      await store.awaitReplicas?.();
      signer = this.signerOf(key);
      await this.#keepRestrictions(signable, now.size);
      return signCheckpoint({ origin: keys.origin, size: now.size, root: now.root }, signer);
    });
    const seal = await signSeal(store.log, stored?.size ?? 0, checkpoint.size, signer);
    const index = await indexChange(store.log, keys, (size) => this.heads.movedSince(size));
    await store.addCheckpoint({ size: checkpoint.size, note: checkpoint.note, seal }, index);
    return checkpoint;
  }

  /** Returns the present head and its key. Throws unless the head extends every known checkpoint. */
  async checkSignable(): Promise<Signable> {
    // Checkpoints are read before the head, which another process may move on meanwhile.
    const { keys } = this;
    const { log } = this.store;
    const [outside, successor] = [keys.newestCheckpoint(), keys.successor()];
    if (successor) throw superseded(keys.origin, successor);
    const [newest, disputes] = await Promise.all([log.newestCheckpoint(), log.disputes(), log.checkFormat()]);
    try {
      const { head, succession } = await this.succession.current();
      // This process may not have known of the rotation when it took the head.
      const change = succession.changes.at(-1);
      if (macKeyStart(head.mac!) !== (change?.type === 'ledger.key-rotated' ? change.position + 1 : 0))
        throw damaged('head-altered', "The log's head was written with a key that has been retired");
      const stored = openStoredCheckpoint(newest, succession);
      // A dispute may be signed by a key whose rotation the store has lost.
      const own = disputes.length > 0 ? [...succession.keys, ...keys.knownKeys()] : [];
      const disputed = own
        .filter(({ name }) => name === keys.origin)
        .flatMap((key) => disputes.map((note) => openCheckpoint(note, key)));
      for (const signed of [outside, stored, ...disputed]) {
        if (!signed) continue;
        if (signed.size > head.size) throw rolledBack(head.size, signed.size);
        if (!(await isPrefix(log, signed, head))) throw forked(signed.size);
      }
      return { head, key: succession.current, stored, outside };
    } catch (error) {
      if (outside && (hasCode(error, 'rolled-back') || hasCode(error, 'forked')))
        await this.#dispute(outside);
      throw error;
    }
  }

  /** Shows this machine's checkpoint to servers whose own are too old to notice what the store has lost. */
  async #dispute({ note }: SignedCheckpoint): Promise<void> {
    if (!this.store.server) return;
    // The refusal matters more than a store that will not take the note.
    await this.store.sql
      .run('INSERT INTO log_disputes VALUES (?) ON CONFLICT DO NOTHING', [note])
      .catch(() => 0);
  }
}
