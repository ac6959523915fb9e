import type { EventType, TypedEnvelope } from '@palimpsest/domain';
import type { SqlValue } from '@palimpsest/ledger';

export interface Row {
  id: string;
}

/** The schema for code that treats every table alike, and so knows only that each has an id. */
export type AnyTables = Record<string, Row>;

/** A table that can be dropped and rebuilt from the log. Its key is `id`. */
export interface Table<R extends Row> {
  name: string;
  columns: { [Column in Exclude<keyof R, 'id'>]: 'TEXT' | 'BIGINT' };
  indexes: string[];
  /** Returns whether a row is written once and never read back. The verifier need not keep such a row. */
  isFinal?: (id: string) => boolean;
  /**
   * Returns the stream whose events alone read and write a row, if there is one. The verifier need not keep such a row
   * after that stream's last event. An event that looks for the row must find it by an id whose first part, up to any
   * slash, is the stream, or else write it if it is missing.
   */
  ownerOf?(row: R): string | undefined;
}

/** Returns a row's id, followed by its other columns in the table's order. */
export function valuesOf({ columns }: Table<Row>, row: Row): SqlValue[] {
  const values: SqlValue[] = [row.id];
  for (const column in columns) values.push((row as Row & Record<string, SqlValue>)[column] ?? null);
  return values;
}

/** A projection's view of its rows, as the events applied so far have left them. */
export interface Rows {
  get<R extends Row>(table: Table<R>, id: string): Promise<R | undefined>;
  put<R extends Row>(table: Table<R>, row: R): void;
}

export interface Projection {
  /** Raise the version when `apply` changes, so that the tables are rebuilt. */
  version: number | string;
  tables: Table<Row>[];
  /** The event types whose bodies the projection reads. */
  bodies: EventType[];
  /** Chooses further events whose bodies it reads, by more than their type. */
  needsBody?: (event: TypedEnvelope) => boolean;
  /** Updates the rows for one event. `body` is null if it was erased, or if no projection reads it. */
  apply(event: TypedEnvelope, body: string | null, rows: Rows): Promise<void> | void;
}

/** Users' text is stored as JSON, since PostgreSQL refuses U+0000 and UTF-8 cannot hold half an emoji. */
export const toColumn = (text: string | undefined): string | null =>
  text === undefined ? null : JSON.stringify(text);
export const fromColumn = (column: string | null): string | null => column && (JSON.parse(column) as string);

/** Normalises text for a search, since people type a case number in any letter case and paste it with spaces. */
export const searchKey = (text: string): string =>
  JSON.stringify(text.trim().toLowerCase()).slice(1, -1).slice(0, 500);

export const parseBody = <Body>(body: string | null): Partial<Body> =>
  body ? (JSON.parse(body) as Body) : {};
