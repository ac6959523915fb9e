export {
  type BodySizes,
  checkFormat,
  diskProblem,
  errorCode,
  eventAltered,
  type EventBytes,
  isEmpty,
  isFull,
  makeFolder,
  moveFile,
  openStore,
  prepareStore,
  type Queries,
  replaceFile,
  rewriteTables,
  type Sql,
  SQLITE_FILE,
  SqliteConnection,
  type SqlValue,
  storeName,
} from '@palimpsest/store';
export { MAX_BODY_BYTES } from './append/draft.js';
export { checkReceipts, restoreReceipts, SeenKeys } from './append/receipt-index.js';
export { toReceipt } from './append/receipts.js';
export { auditLog } from './audit/audit.js';
export { canonicalJson } from './canonical.js';
export {
  bodyDigest,
  ChainChecker,
  type ChainHead,
  checkBody,
  type IntegrityFinding,
  parseEnvelope,
} from './chain.js';
export {
  type Envelope,
  type EventHeader,
  type EventRef,
  LEDGER_STREAM,
  type LedgerEvent,
  NO_STREAM,
} from './envelope.js';
export { type Genesis, parseGenesis } from './genesis.js';
export { withFileLock } from './keys/file-lock.js';
export { isCopy, knowsEveryCheckpoint, takeHome } from './keys/home.js';
export { keysDamaged } from './keys/key-files.js';
export type { LostRestriction, RestrictionType } from './keys/restrictions.js';
export { type HandoverMeta, Succession } from './keys/succession.js';
export type {
  Append,
  AppendChain,
  Idempotency,
  Ledger,
  NewEvent,
  Receipt,
  StreamEvent,
  StreamRange,
  StreamSelection,
  StreamWrite,
} from './ledger.js';
export { writeBackup } from './migrate/backup.js';
export { type HandoverOptions, rotateKey, startOrigin } from './migrate/handover.js';
export { migrateLedger } from './migrate/migrate.js';
export { type Notice, noticesOf, noticesOfChange } from './notices.js';
export { openLedger, type OpenOptions } from './open.js';
export { readProven, readProvenStream } from './read/log-reader.js';
export { StoredLedger } from './stored-ledger.js';
