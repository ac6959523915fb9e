import type { Ledger } from '@palimpsest/ledger/ledger.js';
import { hash, randomBytes } from 'node:crypto';
import { applyEvents, projectedEvents } from './apply.js';
import { type Row, type Table, valuesOf } from './projection.js';
import { RowChanges } from './row-changes.js';

const DIGEST_DIGITS = 13;
const MODULUS = 16 ** DIGEST_DIGITS;

/** A digest of each table's rows, in any order. Its key is new each time, so no one can make other rows fit it. */
export class RowSums {
  readonly #key = randomBytes(16).toString('hex');
  readonly #sums = new Map<Table<Row>, number>();

  add(table: Table<Row>, row: Row, sign: 1 | -1): void {
    const digest = hash('sha256', this.#key + JSON.stringify(valuesOf(table, row)), 'hex');
    const sum = (this.#sums.get(table) ?? 0) + sign * parseInt(digest.slice(0, DIGEST_DIGITS), 16);
    this.#sums.set(table, sum % MODULUS);
  }

  cancelOut(table: Table<Row>): boolean {
    return !this.#sums.get(table);
  }
}

/** The tables made again in memory. With `sums`, final rows, which are most, are added up and not kept. */
export class Rebuild extends RowChanges {
  position = 0;
  /** The table that is being compared. Its new rows are all kept, since they may or may not be met. */
  compared: Table<Row> | undefined;

  constructor(
    private readonly ledger: Ledger,
    readonly sums?: RowSums,
  ) {
    super();
  }

  override put<R extends Row>(table: Table<R>, row: R): void {
    if (this.sums && table !== this.compared && table.isFinal?.(row.id)) this.sums.add(table, row, 1);
    else super.put(table, row);
  }

  async reach(position: number): Promise<void> {
    if (position <= this.position) return;
    for await (const events of projectedEvents(this.ledger, this.position, position))
      await applyEvents(events, this);
    this.position = position;
  }
}
