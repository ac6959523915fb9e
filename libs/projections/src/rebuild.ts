import { PackedMap } from '@palimpsest/json';
import type { Ledger } from '@palimpsest/ledger';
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

/** The tables rebuilt in memory. Most rows are final, and with `sums` those are added to a digest and not kept. */
export class Rebuild implements Rows {
  readonly #tables = new Map<Table<Row>, PackedMap<Row>>();
  position = 0;
  /** The table that is being compared. Its new rows are all kept, since the comparison may have passed their ids. */
  compared: Table<Row> | undefined;

  constructor(
    private readonly ledger: Ledger,
    readonly sums?: RowSums,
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
    return Promise.resolve(this.of(table).get(id) as R | undefined);
  }

  put<R extends Row>(table: Table<R>, row: R): void {
    if (this.sums && table !== this.compared && table.isFinal?.(row.id))
      this.sums.add(table, row.id, textOf(table, row), 1);
    else this.of(table).set(row.id, row);
  }

  async reach(position: number): Promise<void> {
    if (position <= this.position) return;
    // Nothing is written, so each page is applied as it comes.
    for await (const events of projectedEvents(this.ledger, this.position, position, 1))
      await applyEvents(events, this);
    this.position = position;
  }
}
