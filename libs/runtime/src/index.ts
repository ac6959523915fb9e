export {
  authorize,
  type Caller,
  checkExpected,
  type Grant,
  grantsIn,
  may,
  operator,
  requireAnywhere,
  scopeFor,
  scopesOf,
  system,
} from './caller.js';
export { type KnownErasure, KnownErasures, storeOf } from './erasures/known.js';
export { readTombstone, type TombstoneView } from './erasures/tombstone.js';
export { fetchBytes } from './fetch-bytes.js';
export { checkName, checkReason, checkScope, checkText, MAX_NAME_LENGTH } from './input-checks.js';
export { damageIn, findingsShownTo, type IntegrityResult } from './integrity.js';
export { mapInSeries } from './map-in-series.js';
export { partialPath, removeAbandoned } from './partial-path.js';
export { fallsIn, parsePeriod, type Period } from './period.js';
export { type Permission, PERMISSIONS } from './permissions.js';
export { Channel, serveParent } from './processes/channel.js';
export { Child, workStopped } from './processes/child.js';
export type {
  ActionRow,
  Attempt,
  Check,
  Deviation,
  Dispute,
  Dossier,
  DossierConfiguration,
  DossierDifference,
  DossierPin,
  DossierSignature,
  DossierVerdict,
  Downstream,
  FactResult,
  FactRow,
  Moment,
  Passage,
  Reading,
  SourceLineage,
} from './records/dossier-model.js';
export { type Named, Records, type Stored } from './records/records.js';
export { type Change, checkSeen, type Seen } from './seen.js';
export { restoreObstacle, unreviewedRestore } from './restore-review.js';
export { selectReadable } from './select-readable.js';
export { importedStream, keyOf, namedStream, newStream } from './stream-ids.js';
export {
  bodyAt,
  bodyOf,
  eventAt,
  eventsAt,
  eventAtPosition,
  type EventSource,
  readAhead,
  type Recorded,
  storedEvents,
} from './streams/event-source.js';
export { readOnce, recall, recallBody, type RecalledEvent, recallEvent } from './streams/recall.js';
export { retryOnConflict } from './streams/retry.js';
export type { Target } from './streams/streams.js';
export { type Fold, refusalOf, toNewEvent, Transaction } from './streams/transaction.js';
export { openAuthority } from './timestamps/authority.js';
export {
  provenTimestamps,
  takeTimestamp,
  takeTimestampIfDue,
  timestampsCovering,
} from './timestamps/timestamps.js';
export {
  gatherCosignatures,
  parseWitnessAddress,
  readWitnesses,
  setWitnesses,
  updateWitness,
  type WitnessStatus,
} from './witnesses/witnesses.js';
export { httpUrl, isLoopbackName, secureUrl } from './urls.js';
export { type LedgerLocation, Workspace, type WorkspaceOptions } from './workspace.js';
export { Room } from './room.js';
export { Yielder } from './yielder.js';
