import type { TreeNode } from '@palimpsest/tlog';
import { createHash } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { checkFormat, STORE_FORMAT } from './format.js';
import { LogBodies } from './log-bodies.js';
import { INLINE_BYTES, type LogQueries, logQueries, PAGE_BYTES, PAGE_ROWS } from './log-queries.js';
import type { Dialect } from './log-schema.js';
import { isShared, type Layout, layoutOf, parseLayout, SALT_BYTES, unpackBody } from './packed-body.js';
import { unpackEnvelope, unpackLines } from './packed-envelope.js';
import { type EventRow, rowsOf } from './page-blob.js';
import { among, type Reads } from './reads.js';
import type { SqlValue } from './sql.js';
import type {
  BodySizes,
  EventText,
  LogReader,
  ReceiptPage,
  StoredCheckpoint,
  StoredEvent,
  StoredHead,
  StoredReceipt,
  StoreRange,
  Tail,
} from './store.js';
import { RECEIPT_ID_BYTES } from './store.js';

/** An embedded database answers at once, so a long read must pause between pages to let appends run. */
const yieldToAppends = (): Promise<void> => setImmediate();

/** Unpacks a row that is at hand, unless that takes another row. */
const unpackAlone = (stored: Buffer | null, layout: Layout | undefined): Buffer | undefined =>
  stored && layout && !layout.attachments.some(isShared) ? unpackBody(stored, layout) : undefined;

/** Reads the log's tables in any SQL database. */
export class LogTables implements LogReader {
  readonly bodies: LogBodies;
  readonly isRemote: boolean;
  /** True once the store is known to name this release's format. Until then, each commit of events adds the name. */
  isUpgraded = false;
  readonly #rows: Reads['rows'];
  readonly #column: Reads['column'];
  readonly #queries: LogQueries;

  constructor(
    private readonly reads: Reads,
    dialect: Dialect,
  ) {
    this.#column = reads.column;
    this.#rows = reads.rows;
    this.isRemote = reads.isRemote;
    this.#queries = logQueries(dialect, reads.isRemote);
    this.bodies = new LogBodies(reads, dialect);
  }

  async checkFormat(): Promise<void> {
    const [found] = await this.#column<number>('SELECT coalesce(max(version), 0) FROM log_format', []);
    checkFormat('The store', found!, STORE_FORMAT);
    this.isUpgraded = found === STORE_FORMAT;
  }

  async size(): Promise<number> {
    return (await this.#column<number>('SELECT size FROM log_head', []))[0] ?? 0;
  }

  async head(): Promise<StoredHead | undefined> {
    return (await this.tail(Number.MAX_SAFE_INTEGER)).head;
  }

  /** A store can pass its own `rows` to read the tail inside a transaction. */
  async tail(from: number, rows = this.#rows): Promise<Tail> {
    const [row] = await rows<[string, number, Buffer, Buffer, Buffer | null]>(this.#queries.tail, [
      from,
      from,
    ]);
    if (!row) return { head: undefined, from };
    const [origin, size, frontier, mac, lines] = row;
    const envelopes = lines ? unpackLines(lines).filter(Boolean) : undefined;
    return {
      head: { origin, size, frontier, mac },
      from,
      envelopes: envelopes?.length === size - from ? envelopes : undefined,
    };
  }

  async countPastHead(): Promise<number> {
    const count =
      'SELECT count(*) FROM log_events WHERE position >= coalesce((SELECT size FROM log_head), 0)';
    return (await this.#column<number>(count, []))[0]!;
  }

  events(range: StoreRange): AsyncIterable<StoredEvent[]> {
    return this.#pages(this.#queries.events, [], range);
  }

  /**
   * Reads events as text. Until a body is packed, long or absent, the two tables line up, and are read much faster
   * apart than joined.
   */
  async *texts({ from, to, bodies }: StoreRange): AsyncIterable<EventText[]> {
    const read = (start: number) => {
      const range = [start, Math.min(start + PAGE_ROWS, to)];
      const both = Promise.all([
        this.#column<Buffer | null>(this.#queries.envelopes, range),
        bodies ? this.#column<string>(this.#queries.plainBodies, range) : [],
      ]);
      // A reader may stop before it comes to this page.
      both.catch(() => undefined);
      return both;
    };
    const pages: ReturnType<typeof read>[] = [];
    for (let asked = from; from < to; from += PAGE_ROWS) {
      for (; asked < to && pages.length < (this.isRemote ? 2 : 1); asked += PAGE_ROWS)
        pages.push(read(asked));
      const end = Math.min(from + PAGE_ROWS, to);
      const [[lines], short] = await pages.shift()!;
      const envelopes = lines ? unpackLines(lines) : [];
      if (envelopes.length !== end - from || (bodies && short.length !== end - from))
        return yield* asTexts(this.events({ from, to, bodies }));
      yield envelopes.map((envelope, at) => ({ envelope, body: short[at] ?? null }));
      if (end < to) await yieldToAppends();
    }
  }

  async *bodyTexts(positions: readonly number[]): AsyncIterable<(string | null)[]> {
    type Row = [position: number, plain: string | null, salt: Buffer | null, packed: Buffer | null];
    const rows = new Map<number, Row>();
    for (const row of await among<Row>(this.reads, this.#queries.bodyTexts, positions)) rows.set(row[0], row);
    let page: (string | null)[] = [];
    let characters = 0;
    for (const position of positions) {
      const row = rows.get(position);
      let text = row?.[1] ?? null;
      if (row && text === null) {
        const body = unpackAlone(row[3], layoutOf(row[2])) ?? (await this.bodies.read(position))?.body;
        text = body?.toString() ?? null;
      }
      page.push(text);
      if ((characters += text?.length ?? 0) < PAGE_BYTES) continue;
      yield page;
      [page, characters] = [[], 0];
    }
    if (page.length > 0) yield page;
  }

  streamEvents(stream: string, range: StoreRange): AsyncIterable<StoredEvent[]> {
    return this.#pages(this.#queries.streamEvents, [stream], range);
  }

  async digestStream(stream: string, from: number, to: number): Promise<string> {
    const hash = createHash('sha256');
    // An embedded database holds the thread for a whole query.
    for (const count = this.isRemote ? PAGE_ROWS : PAGE_ROWS / 4; from < to; from += count) {
      const range = [stream, from, Math.min(to, from + count)];
      const rows = await this.#eventRows(this.#queries.streamEvents.withBodies, range);
      const parts: Buffer[] = [];
      let outline = '';
      for (const [position, storedBytes, stored, salt, envelope, , revision, leaf] of rows) {
        outline += `\n${position} ${revision} ${storedBytes} ${salt?.length} ${envelope?.length} ${leaf?.length}`;
        for (const part of [stored, salt, envelope, leaf]) if (part) parts.push(part);
        if (storedBytes === null || (stored && !layoutOf(salt)?.attachments.some(isShared))) continue;
        const { body } = (await this.bodies.read(position)) ?? {};
        hash.update(`${position} ${body?.length} `).update(body ?? '');
        await yieldToAppends();
      }
      hash.update(`${rows.length}${outline}\n`).update(Buffer.concat(parts));
      if (from + count < to) await yieldToAppends();
    }
    return hash.digest('base64');
  }

  async *streamEnds(): AsyncIterable<number[]> {
    const page = `SELECT max(stream), string_agg(CAST(last AS TEXT), ',') FROM (SELECT stream, max(position) AS last
      FROM log_events WHERE stream > ? GROUP BY stream ORDER BY stream LIMIT 1024) AS page`;
    for (let after = ''; ; await yieldToAppends()) {
      const [row] = await this.#rows<[unknown, string]>(page, [after]);
      if (typeof row?.[0] !== 'string' || row[0] === after) return;
      yield row[1].split(',').map(Number);
      after = row[0];
    }
  }

  async bodySizes({ stream, from, to }: Parameters<LogReader['bodySizes']>[0]): Promise<BodySizes> {
    const { sizes } = this.#queries;
    type Sizes = [total: number | null, largest: number | null, layouts: Buffer | null];
    const [row] = await (stream === undefined
      ? this.#rows<Sizes>(`${sizes} WHERE position >= ? AND position < ?`, [from, to])
      : this.#rows<Sizes>(
          `${sizes} JOIN log_events USING (position) WHERE stream = ? AND revision >= ? AND revision < ?`,
          [stream, from, to],
        ));
    let [total, largest] = [Number(row?.[0] ?? 0), Number(row?.[1] ?? 0)];
    for (const layout of row?.[2]?.toString().split('\n') ?? []) {
      const size = parseLayout(layout)?.size ?? 0;
      [total, largest] = [total + size, Math.max(largest, size)];
    }
    return { total, largest };
  }

  async indexNodes(paths: readonly string[]): Promise<Map<string, string>> {
    const rows = await among<[string, string]>(
      this.reads,
      'SELECT path, node FROM log_streams WHERE path',
      paths,
    );
    return new Map(rows.map(([path, node]) => [path, String(node)]));
  }

  async nodes(level: number, from: number, to: number): Promise<TreeNode[]> {
    const rows = await (level === 0
      ? this.#rows<[number, Buffer]>(this.#queries.leaves, [from, to])
      : this.#rows<[number, Buffer]>(this.#queries.nodes, [level, from, to]));
    return rows.map(([index, hash]) => ({ level, index, hash }));
  }

  async receipts(ids: readonly Buffer[]): Promise<(StoredReceipt | undefined)[]> {
    const found = new Map<string, StoredReceipt>();
    const rows = await among<[Buffer, number, Buffer]>(this.reads, this.#queries.receipts, ids);
    for (const [id, position, mac] of rows) found.set(id.toString('binary'), { id, position, mac });
    return ids.map((id) => found.get(id.toString('binary')));
  }

  async *allReceipts(): AsyncIterable<ReceiptPage> {
    for (let last: Buffer = Buffer.alloc(0); ; await yieldToAppends()) {
      const [page] = await this.#rows<[Buffer | null, string]>(this.#queries.allReceipts, [last]);
      if (!page?.[0]) return;
      yield { ids: page[0], positions: page[1].split(',').map(Number) };
      last = page[0].subarray(-RECEIPT_ID_BYTES);
    }
  }

  async newestCheckpoint(): Promise<Omit<StoredCheckpoint, 'seal'> | undefined> {
    const newest = 'SELECT size, note FROM log_checkpoints ORDER BY size DESC LIMIT 1';
    const [row] = await this.#rows<[number, string]>(newest, []);
    return row && { size: row[0], note: String(row[1]) };
  }

  async *checkpoints(upTo: number): AsyncIterable<StoredCheckpoint> {
    const page =
      'SELECT size, note, seal FROM log_checkpoints WHERE size > ? AND size <= ? ORDER BY size LIMIT 16';
    for (let after = 0; ;) {
      const rows = await this.#rows<[number, string, string]>(page, [after, upTo]);
      if (rows.length === 0) return;
      for (const [size, note, seal] of rows) yield { size, note: String(note), seal: String(seal) };
      after = rows.at(-1)![0];
    }
  }

  async disputes(): Promise<string[]> {
    return (await this.#column<string>('SELECT note FROM log_disputes', [])).map(String);
  }

  async #eventRows(statement: string, values: SqlValue[]): Promise<EventRow[]> {
    const found = await this.#rows(statement, values);
    return this.isRemote ? (found as EventRow[]) : rowsOf(found[0] as Parameters<typeof rowsOf>[0]);
  }

  async *#pages(
    query: LogQueries['events'],
    filter: SqlValue[],
    { from, to, bodies, defersLongBodies }: StoreRange,
  ): AsyncIterable<StoredEvent[]> {
    while (from < to) {
      const rows = await this.#eventRows(bodies ? query.withBodies : query.withoutBodies, [
        ...filter,
        from,
        to,
      ]);
      let page: StoredEvent[] = [];
      let bytes = 0;
      for (const [position, storedBytes, stored, salt, packed, stream, revision, leaf] of rows) {
        const envelope = unpackEnvelope(packed);
        const event: StoredEvent = { position, envelope, salt: null, body: null, stream, revision, leaf };
        const layout = layoutOf(salt);
        const size = layout?.size ?? storedBytes ?? 0;
        const isDeferred = defersLongBodies && size > INLINE_BYTES;
        if (!isDeferred && page.length > 0 && bytes + size > PAGE_BYTES) {
          yield page;
          [page, bytes] = [[], 0];
        }
        if (storedBytes !== null) event.salt = layout ? salt!.subarray(0, SALT_BYTES) : salt;
        if (isDeferred) event.fetchBody = async () => (await this.bodies.read(position))?.body ?? null;
        else if (stored && !layout) event.body = stored;
        else if (storedBytes !== null) {
          event.body = unpackAlone(stored, layout) ?? (await this.bodies.read(position))?.body ?? null;
          if (!event.body) event.salt = null;
        }
        if (!isDeferred) bytes += size;
        page.push(event);
        from = event[query.cursor] + 1;
      }
      if (page.length > 0) yield page;
      if (rows.length < PAGE_ROWS) return;
      await yieldToAppends();
    }
  }
}

export async function* asTexts(pages: AsyncIterable<StoredEvent[]>): AsyncIterable<EventText[], void> {
  for await (const page of pages)
    yield page.map(({ envelope, body }) => ({
      envelope: envelope.toString(),
      body: body?.toString() ?? null,
    }));
}
