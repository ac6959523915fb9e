// Only one store of a ledger may take writes. So the target's head is frozen while it fills, the source's is
// frozen before the last events are copied, and the target's is thawed only once the copy has been verified.
import { Problem, type ProblemCode } from '@palimpsest/problem';
import {
  damaged,
  type Group,
  isEmpty,
  type LogStore,
  openStore,
  type StoreLocation,
  storeName,
} from '@palimpsest/store';
import { Frontier } from '@palimpsest/tlog';
import { auditLog } from '../audit/audit.js';
import { type Head, readHead, signHead } from '../checkpoints/head.js';
import { isPrefix } from '../checkpoints/stored-tree.js';
import { claimHome, homeAt } from '../keys/home.js';
import type { LedgerKeys } from '../keys/keys.js';
import { openLedger, type OpenOptions } from '../open.js';
import { type LedgerParts, StoredLedger } from '../stored-ledger.js';
import { copyEvents } from './copy-events.js';
import { copyTables } from './copy-tables.js';

export interface MigrateOptions {
  /** Tables that are rebuilt from the log, and so are not copied. */
  derived?: readonly string[];
  onProgress?: (done: number, total: number) => void;
}

export interface Migration {
  origin: string;
  size: number;
  /** The root hash, in base64. */
  root: string;
  from: string;
  to: string;
}

const cannot = (code: ProblemCode, message: string): Problem => new Problem('precondition', code, message);

class Migrator {
  readonly #source: LogStore;

  constructor(
    private readonly parts: LedgerParts,
    private readonly keys: LedgerKeys,
    private readonly target: LogStore,
    private readonly options: MigrateOptions,
  ) {
    this.#source = parts.store;
  }

  /** Runs the migration, and returns the head that the target then has. */
  async run(targetName: string): Promise<Head> {
    const source = await this.#headOf(this.#source);
    const arrived = (await isEmpty(this.target.log))
      ? undefined
      : await this.#checkResumable(source, targetName);
    // A target that is no longer frozen is complete. Only the note in the keys folder remains to be written.
    if (arrived && !arrived.frozen) return arrived;
    await claimHome(this.keys, this.#source);
    await this.#copyEvents();
    await this.#setFrozen(this.#source, true);
    try {
      await this.#ledgerOn(this.#source).checkpoint();
      await this.#copyEvents();
      await copyTables(this.#source, this.target, this.options.derived ?? []);
      await this.#verify();
    } catch (error) {
      // A source that was frozen already may have a live successor elsewhere.
      if (!source.frozen) await this.#setFrozen(this.#source, false).catch(() => undefined);
      throw error;
    }
    await this.#setFrozen(this.target, false);
    return this.#headOf(this.target);
  }

  /**
   * Returns the target's head if the copy can resume from it, and otherwise throws. That holds for what an
   * unfinished migration left, and for what the ledger left behind when it moved away.
   */
  async #checkResumable(source: Head, name: string): Promise<Head> {
    const head = readHead(await this.target.log.head(), this.parts.firstLeaf, this.keys);
    const isIdle =
      head && (head.frozen ? head.size <= source.size : source.frozen && head.size === source.size);
    const isSame =
      this.target.file === this.#source.file &&
      this.target.server?.identity === this.#source.server?.identity;
    if (isIdle && !isSame && (await isPrefix(this.#source.log, head, source))) return head;
    throw cannot('target-in-use', `${name} already holds a ledger. Migrate to an empty store.`);
  }

  async #headOf(store: LogStore): Promise<Head> {
    const head = readHead(await store.log.head(), this.parts.firstLeaf, this.keys);
    if (head) return head;
    throw damaged('head-altered', "The log's head was changed without the ledger's key");
  }

  async #copyEvents(): Promise<void> {
    const start = (await this.target.log.head()) && (await this.#headOf(this.target));
    const tree = start?.frontier.copy() ?? new Frontier();
    await copyEvents(this.#source, this.target, {
      tree,
      after: start?.mac ?? null,
      end: await this.#headOf(this.#source),
      sign: () => signHead(this.keys, this.parts.firstLeaf, tree, true),
      onProgress: this.options.onProgress,
    });
  }

  /**
   * Freezes or thaws a store's head. The change is made as an append, so it falls cleanly between those of running
   * servers.
   */
  async #setFrozen(store: LogStore, frozen: boolean): Promise<void> {
    const plan = async (): Promise<Group> => {
      const { mac, frontier } = await this.#headOf(store);
      const head = signHead(this.keys, this.parts.firstLeaf, frontier, frozen);
      return { after: mac, head, events: [], nodes: [], receipts: [] };
    };
    await store.append(await plan(), plan);
  }

  async #verify(): Promise<void> {
    const { root, findings } = await auditLog(this.#ledgerOn(this.target));
    if (findings.length === 0 && root.equals((await this.#headOf(this.#source)).root)) return;
    const why = findings[0]?.message.slice(0, -1) ?? 'Its root differs';
    throw damaged(
      findings[0]?.code ?? 'forked',
      `The copy does not verify, so the ledger stays where it was. ${why}`,
    );
  }

  #ledgerOn(store: LogStore): StoredLedger {
    return new StoredLedger({ ...this.parts, store, audit: true });
  }
}

/**
 * Moves a ledger to another store, with its origin, keys and every hash. Servers may run meanwhile: near the
 * end the source refuses appends, and stays readable. If it is cut short, the same call finishes it.
 */
export async function migrateLedger(
  from: OpenOptions,
  to: StoreLocation,
  options: MigrateOptions = {},
): Promise<Migration> {
  const names = { from: storeName(from), to: storeName(to) };
  const ledger = (await openLedger(from)) as StoredLedger;
  let target: LogStore | undefined;
  try {
    const { keys, keysFolder } = ledger.parts;
    if (!keys)
      throw cannot(
        'no-key',
        `Migrating needs the ledger's keys, which are not in ${keysFolder}. Name their folder with --keys.`,
      );
    await ledger.checkpoint();
    target = (await openStore(to, true))!;
    const { size, root } = await new Migrator(ledger.parts, keys, target, options).run(names.to);
    await keys.replaceHome(homeAt(keys, target));
    return { origin: ledger.origin, size, root: root.toString('base64'), ...names };
  } finally {
    await Promise.all([ledger.close(), target?.close()]);
  }
}
