import type { TreeNode } from '@palimpsest/tlog';
import { setImmediate } from 'node:timers/promises';
import { checkFormat, STORE_FORMAT } from './format.js';
import { type Dialect, HAS_BODY, placeholders } from './log-schema.js';
import { packed, unpack } from './packed-rows.js';
import type { SqlValue } from './sql.js';
import type {
  BodySizes,
  EventText,
  LogReader,
  StoredCheckpoint,
  StoredEvent,
  StoredHead,
  StoredReceipt,
  StoreRange,
  Tail,
} from './store.js';

/** Queries on what is committed. */
export interface Reads {
  /** Returns each row as an array. */
  rows: <Row extends unknown[]>(statement: string, values: readonly SqlValue[]) => Promise<Row[]>;
  /** Returns the values of a query's one column. */
  column: <Value>(statement: string, values: readonly SqlValue[]) => Promise<Value[]>;
  isRemote: boolean;
}

const PAGE_ROWS = 256;
const PAGE_BYTES = 4 * 1024 * 1024;
/** A longer body is fetched by itself, so that no query brings more than a page's bytes of bodies. */
const INLINE_BYTES = PAGE_BYTES / PAGE_ROWS;
const IS_INLINE = `${HAS_BODY} AND octet_length(body) <= ${INLINE_BYTES}`;

/** An embedded database answers at once, so a long read must pause between pages to let appends run. */
const yieldToAppends = (): Promise<void> => setImmediate();

type Row<Content, Rest extends unknown[]> = [
  cursor: number,
  position: number,
  bodyBytes: number | null,
  body: Content | null,
  envelope: Content,
  ...Rest,
];
type BytesRow = Row<Buffer, [salt: Buffer | null, stream: string, revision: number, leaf: Buffer]>;

const toEvent = ([, position, , body, envelope, salt, stream, revision, leaf]: BytesRow): StoredEvent => ({
  position,
  envelope,
  salt: body && salt,
  body,
  stream,
  revision,
  leaf,
});

function queries(dialect: Dialect, isRemote: boolean) {
  const bytes = (column: string) => dialect.asBytes(column);
  const text = (column: string) => dialect.asText(column);
  const select = (cursor: string, as: typeof bytes, bodies: boolean) => {
    const body = `CASE WHEN ${HAS_BODY} THEN octet_length(body) END, CASE WHEN ${IS_INLINE} THEN ${as('body')} END`;
    const rest =
      as === bytes ? `, ${bodies ? bytes('salt') : 'NULL'}, stream, revision, ${bytes('leaf')}` : '';
    return `SELECT ${cursor}, position, ${bodies ? body : 'NULL, NULL'}, ${as('envelope')}${rest}
      FROM log_events ${bodies ? 'LEFT JOIN log_bodies USING (position)' : ''}`;
  };
  const paged = (cursor: string, as: typeof bytes, filter = '') => {
    const tail = `WHERE ${filter} ${cursor} >= ? AND ${cursor} < ? ORDER BY log_events.${cursor} LIMIT ${PAGE_ROWS}`;
    const isPacked = !isRemote && as === bytes;
    const page = (bodies: boolean) => {
      const rows = `${select(cursor, as, bodies)} ${tail}`;
      return isPacked ? packed(rows) : rows;
    };
    return {
      isPacked,
      withBodies: page(true),
      withoutBodies: page(false),
      oneBody: `SELECT ${as('body')} FROM log_bodies WHERE position = ? AND ${HAS_BODY}`,
    };
  };
  return {
    events: paged('position', bytes),
    texts: paged('position', text),
    streamEvents: paged('revision', bytes, 'stream = ? AND'),
    envelopes: `SELECT string_agg(${text('envelope')}, '\n') FROM
      (SELECT envelope FROM log_events WHERE position >= ? AND position < ? ORDER BY position) AS page`,
    shortBodies: `SELECT ${text('body')} FROM log_bodies
      WHERE position >= ? AND position < ? AND ${IS_INLINE} ORDER BY position`,
    tail: `SELECT origin, size, ${bytes('frontier')}, ${bytes('mac')}, CASE WHEN size - ? BETWEEN 1 AND ${PAGE_ROWS} THEN
      (SELECT string_agg(${text('envelope')}, '\n' ORDER BY position) FROM log_events WHERE position >= ? AND position < size)
      END FROM log_head`,
    leaves: `SELECT position, ${bytes('leaf')} FROM log_events WHERE position >= ? AND position < ? ORDER BY 1`,
    nodes: `SELECT number, ${bytes('hash')} FROM log_nodes WHERE level = ? AND number >= ? AND number < ? ORDER BY 1`,
    receipts: `SELECT id, position, ${bytes('mac')} FROM log_receipts WHERE id`,
  };
}

type Queries = ReturnType<typeof queries>;

/** Reads the log's tables in any SQL database. */
export class LogTables implements LogReader {
  readonly #rows: Reads['rows'];
  readonly #column: Reads['column'];
  readonly isRemote: boolean;
  readonly #queries: Queries;

  constructor({ rows, column, isRemote }: Reads, dialect: Dialect) {
    this.#column = column;
    this.#rows = rows;
    this.isRemote = isRemote;
    this.#queries = queries(dialect, isRemote);
  }

  async checkFormat(): Promise<void> {
    const [found] = await this.#column<number>('SELECT coalesce(max(version), 0) FROM log_format', []);
    checkFormat('The store', found!, STORE_FORMAT);
  }

  async size(): Promise<number> {
    return (await this.#column<number>('SELECT size FROM log_head', []))[0] ?? 0;
  }

  async head(): Promise<StoredHead | undefined> {
    return (await this.tail(Number.MAX_SAFE_INTEGER)).head;
  }

  /** A store can pass its own `rows` to read the tail inside a transaction. */
  async tail(from: number, rows = this.#rows): Promise<Tail> {
    const [row] = await rows<[string, number, Buffer, Buffer, string | null]>(this.#queries.tail, [
      from,
      from,
    ]);
    if (!row) return { head: undefined, from };
    const [origin, size, frontier, mac, lines] = row;
    // Canonical JSON has no line breaks.
    const envelopes = lines?.split('\n').filter(Boolean);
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
    return this.#pages(this.#queries.events, [], range, toEvent);
  }

  /**
   * Reads events as text. Where no body is long or absent, the two tables line up, and are read much faster apart
   * than joined.
   */
  async *texts({ from, to, bodies }: StoreRange): AsyncIterable<EventText[]> {
    const read = (start: number) => {
      const range = [start, Math.min(start + PAGE_ROWS, to)];
      const both = Promise.all([
        this.#column<string | null>(this.#queries.envelopes, range),
        bodies ? this.#column<string>(this.#queries.shortBodies, range) : [],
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
      const envelopes = lines?.split('\n') ?? [];
      if (envelopes.length === end - from && (!bodies || short.length === end - from)) {
        yield envelopes.map((envelope, at) => ({ envelope, body: short[at] ?? null }));
      } else {
        const toText = (row: Row<string, []>) => ({ envelope: row[4], body: row[3] });
        yield* this.#pages(this.#queries.texts, [], { from, to: end, bodies }, toText);
      }
      if (end < to) await yieldToAppends();
    }
  }

  streamEvents(stream: string, range: StoreRange): AsyncIterable<StoredEvent[]> {
    const query = this.#queries.streamEvents;
    return this.#pages(query, [stream], range, (row: BytesRow) => {
      if (!range.defersLongBodies || (row[2] ?? 0) <= INLINE_BYTES) return toEvent(row);
      const fetchBody = async () => (await this.#withBody(row, query.oneBody))[3];
      return { ...toEvent(row), salt: row[5], fetchBody };
    });
  }

  async bodySizes({ stream, from, to }: Parameters<LogReader['bodySizes']>[0]): Promise<BodySizes> {
    const sizes = 'SELECT sum(octet_length(body)), max(octet_length(body)) FROM log_bodies';
    const [row] = await (stream === undefined
      ? this.#rows(`${sizes} WHERE position >= ? AND position < ?`, [from, to])
      : this.#rows(
          `${sizes} JOIN log_events USING (position) WHERE stream = ? AND revision >= ? AND revision < ?`,
          [stream, from, to],
        ));
    return { total: Number(row?.[0] ?? 0), largest: Number(row?.[1] ?? 0) };
  }

  async indexNodes(paths: readonly string[]): Promise<Map<string, string>> {
    const rows = await this.#among<[string, string]>('SELECT path, node FROM log_streams WHERE path', paths);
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
    for (let at = 0; at < ids.length; at += PAGE_ROWS) {
      const rows = await this.#among<[Buffer, number, Buffer]>(
        this.#queries.receipts,
        ids.slice(at, at + PAGE_ROWS),
      );
      for (const [id, position, mac] of rows) found.set(id.toString('binary'), { id, position, mac });
    }
    return ids.map((id) => found.get(id.toString('binary')));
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

  /**
   * Selects the rows whose key is among `keys`. The list is padded to a power of two, so that a few prepared
   * statements serve for every length.
   */
  async #among<R extends unknown[]>(select: string, keys: readonly SqlValue[]): Promise<R[]> {
    if (keys.length === 0) return [];
    const length = 2 ** Math.ceil(Math.log2(keys.length));
    const padded = Array.from({ length }, (_, at) => keys[at] ?? keys[0]!);
    return this.#rows<R>(`${select} IN (${placeholders(padded)})`, padded);
  }

  /**
   * Returns a copy of the row with its long body. The copy lets the body be freed with its page, and not with the
   * query's rows.
   */
  async #withBody<R extends Row<string | Buffer, unknown[]>>(row: R, statement: string): Promise<R> {
    const [found] = await this.#rows<[R[3]]>(statement, [row[1]]);
    return row.with(3, found?.[0] ?? null) as R;
  }

  async *#pages<R extends Row<string | Buffer, unknown[]>, Event>(
    query: Queries['events'],
    filter: SqlValue[],
    { from, to, bodies, defersLongBodies }: StoreRange,
    convert: (row: R) => Event,
  ): AsyncIterable<Event[]> {
    while (from < to) {
      const found = await this.#rows(bodies ? query.withBodies : query.withoutBodies, [...filter, from, to]);
      const rows = (query.isPacked ? unpack(found[0] as Parameters<typeof unpack>[0]) : found) as R[];
      let page: Event[] = [];
      let bytes = 0;
      for (const row of rows) {
        // Short bodies fit in a page by their number alone.
        const bodyBytes = defersLongBodies ? 0 : (row[2] ?? 0);
        if (page.length > 0 && bytes + bodyBytes > PAGE_BYTES) {
          yield page;
          page = [];
          bytes = 0;
        }
        page.push(convert(bodyBytes > INLINE_BYTES ? await this.#withBody(row, query.oneBody) : row));
        bytes += bodyBytes;
      }
      if (page.length > 0) yield page;
      if (rows.length < PAGE_ROWS) return;
      from = rows.at(-1)![0] + 1;
      await yieldToAppends();
    }
  }
}
