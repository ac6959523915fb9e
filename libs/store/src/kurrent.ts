// KurrentDB cannot erase one event's content, share a transaction with SQL, or take more than 1 MiB at once.
// So a group is first committed whole in SQL, and its envelopes then go to KurrentDB before it is acknowledged.
// Any process can finish what another began. With the next checkpoint, SQL gives up its copy of them.
import { Problem } from '@palimpsest/problem';
import { leafHash } from '@palimpsest/tlog';
import { damaged, eventAltered, outcomeUnknown } from './problems.js';
import { kurrentLog } from './kurrent-log.js';
import { KurrentStream } from './kurrent-stream.js';
import { retryWhileUnreachable } from './retry.js';
import type { KurrentAddress } from './store-url.js';
import {
  type Group,
  type IndexChange,
  isEmpty,
  type LogReader,
  type LogStore,
  type Replan,
  type StoredCheckpoint,
  type StoredEvent,
  type TableDefinition,
} from './store.js';

/** Half of the server's default limit on one append. */
const APPEND_BYTES = 512 * 1024;
const EVENT_OVERHEAD = 128;
const PAGE = 1024;

function firstAppend(events: readonly StoredEvent[]): readonly StoredEvent[] {
  let bytes = 0;
  const over = events.findIndex(({ envelope }) => (bytes += envelope.length + EVENT_OVERHEAD) > APPEND_BYTES);
  return over < 0 ? events : events.slice(0, Math.max(over, 1));
}

class KurrentStore implements LogStore {
  readonly log: LogReader;
  readonly sql;
  readonly readOnly;
  readonly file;
  readonly server;
  readonly checkInPlace;
  /** How many events the stream is known to hold; undefined at first and after a failure. */
  #length: number | undefined;

  constructor(
    private readonly beside: LogStore,
    private readonly stream: KurrentStream,
  ) {
    this.log = kurrentLog(beside.log, stream);
    this.sql = beside.sql;
    this.readOnly = beside.readOnly;
    this.file = beside.file;
    this.checkInPlace = beside.checkInPlace?.bind(beside);
    this.server = beside.server;
  }

  async append(group: Group, replan: Replan): Promise<void> {
    // While KurrentDB is away, appends are refused rather than piled up in SQL.
    if (this.#length === undefined) await this.#sendUpTo(await this.log.size());
    let committed: Group | undefined = group;
    await this.beside.append(group, async (tail) => (committed = await replan(tail)));
    if (!committed) return;
    await this.#sendUpTo(committed.head.size, committed.events).catch(() => {
      throw outcomeUnknown(this.stream.name);
    });
  }

  /**
   * Brings the stream up to `size` events. Every process sends the same bytes to the same revisions, so races and
   * repeats are harmless.
   */
  #sendUpTo(size: number, atHand: readonly StoredEvent[] = []): Promise<void> {
    return retryWhileUnreachable(async () => {
      let length = this.#length;
      this.#length = undefined;
      while ((length ??= await this.#checkedLength()) < size) {
        const offset: number = length - (atHand[0]?.position ?? Infinity);
        const events = firstAppend(offset >= 0 ? atHand.slice(offset) : await this.#page(length, size));
        // An envelope that SQL has cleared was in KurrentDB once. If it is not there now, it was lost.
        const isSendable =
          events[0]?.position === length && events.every(({ envelope }) => envelope.length > 0);
        if (!isSendable && (await this.#checkedLength()) <= length) throw eventAltered(length);
        length = isSendable && (await this.stream.append(events)) ? length + events.length : undefined;
      }
      this.#length = length;
    });
  }

  async #checkedLength(): Promise<number> {
    const last = await this.stream.last();
    if (!last) return 0;
    const [position, envelope] = last;
    const [leaf] = await this.log.nodes(0, position, position + 1);
    if (leaf?.hash.equals(leafHash(envelope))) return position + 1;
    const what = `The last event of ${this.stream.name} is not in the SQL database beside it: another program wrote to the stream, or that database is an older copy`;
    throw damaged(leaf ? 'forked' : 'rolled-back', what, { position });
  }

  async #page(from: number, to: number): Promise<StoredEvent[]> {
    for await (const page of this.beside.log.events({ from, to, bodies: false })) return page;
    return [];
  }

  async addCheckpoint(checkpoint: StoredCheckpoint, index: IndexChange): Promise<void> {
    await this.#sendUpTo(checkpoint.size);
    await this.#clearEnvelopes(checkpoint.size);
    await this.beside.addCheckpoint(checkpoint, index);
  }

  /** Clears envelopes from SQL, oldest first, each only once KurrentDB has given it back unchanged. */
  async #clearEnvelopes(size: number): Promise<void> {
    const cleared =
      'SELECT position FROM log_events WHERE octet_length(envelope) = 0 ORDER BY position DESC LIMIT 1';
    const [last] = await this.sql.all<{ position: number }>(cleared);
    for (let from = (last?.position ?? -1) + 1; from < size; from += PAGE) {
      const to = Math.min(from + PAGE, size);
      const held = await retryWhileUnreachable(() => this.stream.read(from, to));
      for (const { index, hash } of await this.log.nodes(0, from, to)) {
        if (!held.has(index) || !leafHash(held.get(index)!).equals(hash)) throw eventAltered(index);
      }
      const clear = 'UPDATE log_events SET envelope = ? WHERE position >= ? AND position < ?';
      await retryWhileUnreachable(() =>
        this.sql.transaction('hand-over', (queries) => queries.run(clear, [Buffer.alloc(0), from, to])),
      );
    }
  }

  async awaitReplicas(): Promise<void> {
    await this.beside.awaitReplicas?.();
  }

  eraseBodies(positions: readonly number[]): Promise<number> {
    return this.beside.eraseBodies(positions);
  }

  otherTables(): Promise<TableDefinition[]> {
    return this.beside.otherTables();
  }

  async close(): Promise<void> {
    await Promise.all([this.stream.close(), this.beside.close()]);
  }
}

/** Opens a store on KurrentDB. `openSql` opens the database that holds all but the envelopes. */
export async function openKurrentStore(
  address: KurrentAddress,
  openSql: (create: boolean) => Promise<LogStore | undefined>,
  create: boolean,
): Promise<LogStore | undefined> {
  const stream = new KurrentStream(address);
  let beside: LogStore | undefined;
  try {
    // The stream is read first, since it never runs ahead of SQL.
    const isTaken = await stream.last();
    beside = await openSql(create && !isTaken);
    // Tables that cannot be read are still a store: its first use says what is wrong.
    if (isTaken && (!beside || (await isEmpty(beside.log).catch(() => false)))) {
      const message = `${address.name} holds events whose SQL database is not here. Name that with --data, or with sql= in the URL. For a new ledger, choose another stream=.`;
      throw new Problem('precondition', 'stream-taken', message);
    }
  } catch (error) {
    await Promise.all([stream.close(), beside?.close()]);
    throw error;
  }
  if (beside) return new KurrentStore(beside, stream);
  await stream.close();
  return undefined;
}
