export { diskProblem, errorCode, isFull, makeFolder, moveFile, replaceFile, touch } from './disk.js';
export { checkFormat } from './format.js';
export { HAS_BODY, insertRows } from './log-schema.js';
export { openStore, type StoreLocation, storeName } from './open-store.js';
export { rewriteTables } from './postgres-rewrite.js';
export { prepareStore } from './postgres-schema.js';
export { damaged, eventAltered, ledgerClosed, UNREACHABLE } from './problems.js';
export { type Queries, type Sql, type SqlValue } from './sql.js';
export { SqliteConnection } from './sqlite-connection.js';
export { openSqliteStore, SQLITE_FILE } from './sqlite.js';
export {
  type BodySizes,
  type EventBytes,
  type Group,
  INDEX_ROOT,
  type IndexChange,
  isEmpty,
  type LogReader,
  type LogStore,
  RECEIPT_ID_BYTES,
  type Replan,
  type StoredCheckpoint,
  type StoredEvent,
  type StoredHead,
  type StoredReceipt,
  type StoreRange,
  type Tail,
} from './store.js';
