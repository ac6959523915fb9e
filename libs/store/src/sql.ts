export type SqlValue = string | number | Buffer | null;

/**
 * SQL written once for SQLite and PostgreSQL: `?` placeholders, and the column types TEXT, BIGINT
 * (read as a number) and BYTEA. PostgreSQL's TEXT refuses U+0000, so store users' text as JSON.
 */
export interface Queries {
  all<Row>(statement: string, values?: readonly SqlValue[]): Promise<Row[]>;
  /** Resolves to the number of rows changed. */
  run(statement: string, values?: readonly SqlValue[]): Promise<number>;
}

export interface Sql extends Queries {
  /**
   * Runs `work` in one transaction, one at a time for each `lock` across all processes.
   * `work` uses only the queries that it is given, and waits for nothing else.
   */
  transaction<T>(lock: string, work: (queries: Queries) => Promise<T>): Promise<T>;
}
