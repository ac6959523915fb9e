import { placeholders } from './log-schema.js';
import type { SqlValue } from './sql.js';

/** Queries on what is committed. */
export interface Reads {
  /** Returns each row as an array. */
  rows: <Row extends unknown[]>(statement: string, values: readonly SqlValue[]) => Promise<Row[]>;
  /** Returns the values of a query's one column. */
  column: <Value>(statement: string, values: readonly SqlValue[]) => Promise<Value[]>;
  isRemote: boolean;
}

const KEYS_AT_ONCE = 256;

/**
 * Selects the rows whose key is among `keys`, as of one instant for up to 256. Each list is padded to a power of two,
 * so that a few prepared statements serve for every length.
 */
export async function among<Row extends unknown[]>(
  { rows }: Reads,
  select: string,
  keys: readonly SqlValue[],
): Promise<Row[]> {
  const found: Row[] = [];
  for (let from = 0; from < keys.length; from += KEYS_AT_ONCE) {
    const length = 2 ** Math.ceil(Math.log2(Math.min(keys.length - from, KEYS_AT_ONCE)));
    const padded = Array.from({ length }, (_, at) => keys[from + at] ?? keys[from]!);
    found.push(...(await rows<Row>(`${select} IN (${placeholders(padded)})`, padded)));
  }
  return found;
}
