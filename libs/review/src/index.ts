export {
  type BranchMessage,
  type BranchPage,
  branchPageOf,
  readBranchPage,
  readMarked,
  readMessage,
} from './branch-page.js';
export { buildDossier, conversationName } from './dossier.js';
export { ConversationOutline } from './outline.js';
export { pageOfItem } from './item-page.js';
export { readWaiting } from './queue-item.js';
export { excerpt, truncate } from './passages.js';
export { checkTrailPins } from './trail-pins.js';
export { claimItem, readQueue, releaseItem } from './queue.js';
export { dossierAt, readDossier, reviewAcceptance, type ReviewInput } from './read-dossier.js';
export { searchConversations } from './search.js';
export { doubtsSinceCommit } from './status.js';
export { trailCsv } from './trail-csv.js';
export { readTrailCoverage, readRangeToReview, reviewTrail, type TrailReviewInput } from './trail-review.js';
export { Trail, type TrailFilter } from './trail.js';
export type {
  Integrity,
  Queue,
  QueueItem,
  RangeToReview,
  TimedRange,
  TrailCoverage,
  TrailEntry,
  TrailPage,
  TrailReview,
} from './views.js';
export { type WithdrawalInput, withdrawSignature } from './withdraw-signature.js';
export { type FirstStart, readFirstStart } from './first-start.js';
