import { PackedMap } from '@palimpsest/json';
import type { Ledger } from '@palimpsest/ledger';
import { Problem } from '@palimpsest/problem';
import { hash, randomBytes } from 'node:crypto';
import { applyEvents, projectedEvents } from './apply.js';
import { type Row, type Rows, type Table, valuesOf } from './projection.js';

const DIGEST_DIGITS = 13;
const MODULUS = 16 ** DIGEST_DIGITS;

/** Returns a row's columns as JSON, without its id. */
export const textOf = (table: Table<Row>, row: Row): string => JSON.stringify(valuesOf(table, row).slice(1));

function rowOf({ columns }: Table<Row>, id: string, text: string): Row {
  const values = JSON.parse(text) as unknown[];
  const row: Row & Record<string, unknown> = { id };
  Object.keys(columns).forEach((column, at) => (row[column] = values[at]));
  return row;
}

/** A digest of each table's rows that ignores their order. The key is random, so no one can forge matching rows. */
export class RowSums {
  readonly #key = randomBytes(16).toString('hex');
  readonly #sums = new Map<Table<Row>, number>();

  add(table: Table<Row>, id: string, text: string, sign: 1 | -1): void {
    const digest = hash('sha256', `${this.#key}${id}\n${text}`, 'hex');
    const sum = (this.#sums.get(table) ?? 0) + sign * parseInt(digest.slice(0, DIGEST_DIGITS), 16);
    this.#sums.set(table, sum % MODULUS);
  }

  cancelOut(table: Table<Row>): boolean {
    return !this.#sums.get(table);
  }
}

/** Thrown if a row is wanted after its stream was taken to have ended. */
export class StreamResumed extends Problem {
  constructor() {
    super('conflict', 'revision-conflict', 'A stream went on while the projections were compared.');
  }
}

/**
 * The tables rebuilt in memory. Most rows are final, and with `sums` those are added to a digest and not kept. So are
 * a stream's own rows, once its event at one of the positions in `ends` has been applied.
 */
export class Rebuild implements Rows {
  readonly #tables = new Map<Table<Row>, PackedMap<Row>>();
  readonly #owned = new Map<string, [Table<Row>, string][]>();
  readonly #ended = new Set<string>();
  position = 0;
  /** The table that is being compared. Its new rows are all kept, since the comparison may have passed their ids. */
  compared: Table<Row> | undefined;

  constructor(
    private readonly ledger: Ledger,
    readonly sums?: RowSums,
    private readonly ends?: ReadonlySet<number>,
  ) {}

  of(table: Table<Row>): PackedMap<Row> {
    let rows = this.#tables.get(table);
    if (rows) return rows;
    rows = new PackedMap(
      (row) => textOf(table, row),
      (text, id) => rowOf(table, id, text),
    );
    this.#tables.set(table, rows);
    return rows;
  }

  get<R extends Row>(table: Table<R>, id: string): Promise<R | undefined> {
    const row = this.of(table).get(id) as R | undefined;
    if (!row && table.ownerOf && this.#ended.has(id.split('/', 1)[0]!)) throw new StreamResumed();
    return Promise.resolve(row);
  }

  put<R extends Row>(table: Table<R>, row: R): void {
    if (this.sums && table !== this.compared && table.isFinal?.(row.id))
      return this.sums.add(table, row.id, textOf(table, row), 1);
    const rows = this.of(table);
    const { size } = rows;
    rows.set(row.id, row);
    const owner = this.ends && rows.size > size ? table.ownerOf?.(row) : undefined;
    if (owner === undefined) return;
    if (this.#ended.has(owner)) throw new StreamResumed();
    if (!this.#owned.get(owner)?.push([table, row.id])) this.#owned.set(owner, [[table, row.id]]);
  }

  async reach(position: number): Promise<void> {
    if (position <= this.position) return;
    // Nothing is written, so each page is applied as it comes.
    for await (const events of projectedEvents(this.ledger, this.position, position, 1)) {
      await applyEvents(events, this);
      if (this.compared) continue;
      for (const { envelope } of events)
        if (this.ends?.has(envelope.position)) this.#release(envelope.stream);
    }
    this.position = position;
  }

  #release(stream: string): void {
    for (const [table, id] of this.#owned.get(stream) ?? []) {
      const rows = this.of(table);
      this.sums!.add(table, id, rows.textOf(id)!, 1);
      rows.delete(id);
    }
    if (this.#owned.delete(stream)) this.#ended.add(stream);
  }
}
