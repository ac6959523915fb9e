export { TABLES } from './all.js';
export {
  categoryOfAnswer,
  COST_CATEGORIES,
  type CostCategory,
  mayBeBilled,
  regionOfSession,
  UNKNOWN_MODEL,
  usageOfAnswer,
  usageOfReply,
  usageOfResponse,
  usageOfSession,
} from './calls.js';
export type { CompactionRow } from './compactions.js';
export { compareProjections } from './compare.js';
export { conversationRowOf, type ConversationRow } from './conversations.js';
export { forgetBodies, TABLES_WITH_TEXT } from './forget.js';
export { selectCasesNamed, selectNamed, selectUnder } from './lookups.js';
export { modelKey, modelNamed } from './overview/models.js';
export { AMOUNTS, COUNTS, type Measure, type Series, UNITS_A_DOLLAR } from './overview/tables.js';
export { fromColumn, parseBody, searchKey, toColumn } from './projection.js';
export { Projections, selectCaseStreams } from './projections.js';
export { ITEM_KINDS, type ItemKind, type QueueRow, type Risk, RISKS } from './queue.js';
export type { ProjectionSchema } from './schema.js';
export {
  CLOCK_TOLERANCE_SECONDS,
  delayOf,
  documentTerm,
  isSkewed,
  modelTerm,
  namedInPlan,
  type Term,
  termsOf,
} from './terms.js';
export { isQuiet, isTurn } from './timeline.js';
