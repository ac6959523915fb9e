export { answerCheck, checkCompaction, type CheckInput, takeInventory } from './checks/commands.js';
export { type CheckView, type OwedView, readCheck, readOwedPins } from './checks/view.js';
export { type AnswerInput, recordAttempt, recordProbeAnswer } from './compactions/answers.js';
export { commitCompaction, expireCompactions, recoverCompaction, renewBudget } from './compactions/commit.js';
export { type CompactionSummary, listCompactions } from './compactions/list.js';
export type { Next, NextRequest } from './compactions/next.js';
export { checkCompactionSeen } from './compactions/compaction-seen.js';
export { onCompaction, resolveCompaction } from './compactions/on-compaction.js';
export { onConversation } from './compactions/on-conversation.js';
export {
  adjudicate,
  type AdjudicationInput,
  decide,
  type DecisionInput,
  recordVerdict,
  type VerdictInput,
} from './compactions/review.js';
export { settleForReading } from './compactions/settle.js';
export { type SnapshotInput, takeSnapshot } from './compactions/snapshot.js';
export {
  type CandidateView,
  type CompactionView,
  readCompaction,
  type VerdictView,
} from './compactions/view.js';
export {
  approveContract,
  type ContractVersionView,
  type ContractView,
  listContracts,
  proposeContract,
  readContract,
  resolveContract,
} from './contracts/contracts.js';
export { contractFor, contractStream, conversationContract, usableContract } from './contracts/in-force.js';
export {
  type History,
  messageEnvelopes,
  readMessages,
  contentOf,
  branchMessages,
} from './conversations/branch-messages.js';
export { branchSizes, historySizes } from './conversations/sizes.js';
export { Screener } from './screening/screener.js';
export { type BranchView, historyOf, readBranch, streamBranch } from './conversations/branch.js';
export { configurationAt, configured, contextText } from './conversations/configuration.js';
export { erasedImports, refuseErased } from './conversations/erased.js';
export { type GapView, gapView, readGaps } from './conversations/gaps.js';
export {
  type CallInput,
  type CallReceipt,
  openCall,
  recordRefusal,
  type RefusalInput,
} from './recording/calls.js';
export { type HeadView, readHead } from './conversations/head.js';
export { type ConversationSummary, listConversations } from './conversations/list.js';
export {
  type ConversationTransaction,
  resolveConversation,
  type ConversationRef,
} from './conversations/resolve.js';
export { linkSubjects, subjectRegistrations, subjectStream } from './conversations/subjects.js';
export { readSummary } from './conversations/summary.js';
export {
  compactionNamedBy,
  readTimeline,
  readTimelinePage,
  type Timeline,
  type TimelineEntry,
  timelineOf,
} from './conversations/timeline.js';
export { type ActionInput, recordAction } from './recording/actions.js';
export { type EvidenceInput, recordEvidence, rehydrateEvidence } from './recording/evidence.js';
export { type ExchangeReceipt, recordExchange } from './recording/exchanges.js';
export { MAX_FACTS_A_CALL, recordFacts } from './recording/facts.js';
export { appendMessages, MAX_MESSAGES_A_CALL, type MessagesInput } from './recording/messages.js';
export { type FactReview, reviewFact } from './recording/review-fact.js';
export { rollBack, type RollbackInput, rollbackOf, type RollbackReceipt } from './recording/rollback.js';
export { type Suspended, suspendOpenWork } from './recording/suspend.js';
export {
  changeSubjects,
  configureConversation,
  startConversation,
  type StartInput,
} from './recording/start.js';
export { recordSteps } from './recording/steps.js';
export {
  approveRun,
  CONTRACT_NOT_IN_FORCE,
  contractStanding,
  readRunPlan,
  recordAdjudication,
  recordDecision,
  type RunDecisionInput,
} from './runs/decisions.js';
export { configurationKey } from './runs/qualified.js';
export { type CheckerReading, onlyOmits, replayCheck, type ReplayedCheck } from './replay/replayed-check.js';
export { listRuns, resolveRun, type RunRef, stateOf } from './runs/resolve.js';
export { trialConversation, trialStream } from './runs/trial-conversation.js';
export { type ActionView, listActions, describeActions } from './state/actions.js';
export { type EvidenceView, listEvidence, describeEvidence } from './state/evidence.js';
export { describeFacts, type FactView, factViews, listFacts } from './state/facts.js';
export { type Ending, listEndings } from './conversations/endings.js';
export { readTurns, type TurnsView } from './conversations/turns.js';
export { forkBranch, type ForkInput } from './recording/fork.js';
export { listLostValues } from './checks/lost-values.js';
export { candidateMessage } from './conversations/materials.js';
export { readingOf, isOmission } from './meaning/assessment.js';
export type { Charge } from './meaning/weigh.js';
export { keptBeside, screenBranch } from './compactions/screen-branch.js';
export { MAPPED_SOURCE } from './recording/mapped-facts.js';
