export {
  account,
  type AccountState,
  type AccountToken,
  awaitsConfirmation,
  barredFromConfirming,
  credentialOf,
  expiredBy,
  grantsAt,
  hasExpired,
  holdsRole,
  isSuspended,
  needsSecondPerson,
  type RoleGrant,
  signsWith,
} from './access/account.js';
export { assertionFault, challengeOf, signedBodyDigest } from './access/assertion.js';
export {
  fingerprintOf,
  methodViolation,
  parseFingerprint,
  type Passkey,
  passkeyAt,
  passkeysInForce,
} from './access/passkey.js';
export { whoseSignature } from './access/signature-words.js';
export { asksForPasskey, contractOver } from './contract/passkeys.js';
export { endsSetup } from './access/setup.js';
export type {
  Failure,
  GrantTerms,
  Method,
  PasskeyTerms,
  Purpose,
  SessionTerms,
  UsedChallenge,
  UsedCode,
} from './access/events.js';
export {
  ACTION_AUTHORIZERS,
  ADMINS,
  CONFIRMERS,
  CONTRACT_AUTHORS,
  FACT_KEEPERS,
  INTEGRITY_CHECKERS,
  READERS,
  RECORDERS,
  RECOVERERS,
  type Role,
  ROLES,
  SIGNING_ROLES,
  TOKEN_ISSUERS,
} from './access/roles.js';
export { signInPolicy } from './access/sign-in-policy.js';
export {
  CHALLENGE_SECONDS,
  isGuess,
  isLocked,
  LOCKOUT_MINUTES,
  MAX_FAILURES,
  signIns,
  type SignInState,
} from './access/sign-ins.js';
export {
  type Assertion,
  type Meaning,
  reviewDigest,
  type ShownSignature,
  shownSignature,
  type Signature,
  signatureOf,
  type SignatureText,
  type SigningTime,
  signingTimeOf,
  zonedTime,
} from './access/signature.js';
export { type Action, advanceViolation, isAmendable, isInDoubt, reopenViolation } from './action/action.js';
export { deciderOf, NO_RATIONALE } from './action/decider.js';
export type { ActionEvents, ActionState, Authority } from './action/events.js';
export type { Aggregate, Violation } from './aggregate.js';
export { type Check, heldBy, isCheck, type Ungated } from './check/check.js';
export { CHECK_RESULTS, type CheckEvents, type CheckResult } from './check/events.js';
export { nextCheckDuty } from './check/progress.js';
export { holdViolation, standingCheck } from './check/rules.js';
export { factsFor, readUpTo } from './compaction/examination.js';
export {
  commitViolation,
  endedViolation,
  expectedCommit,
  type GateState,
  gateState,
} from './compaction/commit.js';
export {
  awaitedRequest,
  awaitedRequests,
  type Candidate,
  candidateAttempts,
  checksOf,
  type Compaction,
  type Examination,
  hasEnded,
  inventoriesOf,
  isCrossCheck,
  isRecall,
  isSummary,
  liveCandidate,
  type Request,
  type Verdict,
} from './compaction/compaction.js';
export {
  type Answer,
  type CompactionEvents,
  type ControlKind,
  type Judgement,
  JUDGEMENTS,
  type ProbePurpose,
  type RecoveryCause,
  type Remedy,
  type RequestKind,
  type SourcePart,
  VERDICT_KINDS,
  type VerdictKind,
  type VerdictOutcome,
  waives,
} from './compaction/events.js';
export { evolveCompaction, voidVerdicts } from './compaction/evolve.js';
export { mayRepair } from './compaction/meaning.js';
export { budgetIsSpent, type Duty, nextDuty } from './compaction/progress.js';
export { reviewingRoles, snapshotViolation } from './compaction/rules.js';
export {
  awaitsAdjudication,
  failures,
  isSampled,
  missingRoles,
  serverVerdict,
  signaturesOf,
  type Standing,
  standing,
  standings,
  underReview,
} from './compaction/verdicts.js';
export {
  contract,
  type ContractState,
  POLICY_WITHOUT_CONTRACT,
  sameVersion,
  versionInForce,
} from './contract/contract.js';
export type { ContractEvents, GatePolicy } from './contract/events.js';
export { conversation } from './conversation.js';
export {
  type Branch,
  cutOf,
  emptyBranch,
  holds,
  prefixOf,
  select,
  type Span,
  spansAfter,
  tailOf,
  unsummarised,
} from './conversation/branch.js';
export type {
  ConversationEvents,
  ConversationSource,
  ImportMark,
  Marks,
  OriginalRequest,
} from './conversation/events.js';
export {
  callClosedBy,
  evolveGaps,
  type Gap,
  describeGap,
  type GapKind,
  gapsOf,
  lastCallWith,
  opensGap,
  type StreamGap,
  type WithGaps,
} from './conversation/gaps.js';
export { erasedViolation } from './retention/erased.js';
export {
  awaitingPins,
  type ConversationState,
  type Replacement,
  type Fact,
  type FactVersion,
  initialConversation,
  isOwed,
  openCompaction,
} from './conversation/state.js';
export { counted, describe, describesBody, spaced } from './describe.js';
export {
  type Body,
  type Draft,
  type Events,
  type EventType,
  type Occurrence,
  RULES_VERSION,
  typed,
  type TypedEnvelope,
} from './event.js';
export {
  checkId,
  compactionId,
  DEFAULT_SCOPE,
  EVERY_SCOPE,
  isStreamId,
  kindOf,
  OPERATOR,
  parseCheckId,
  parseCompactionId,
  streamId,
  type StreamKind,
  SYSTEM,
} from './ids.js';
export {
  durationText,
  EXPIRY_FORMS,
  parseDuration,
  parseExpiry,
  timeAfter,
  whyNoDuration,
} from './input/duration.js';
export { hasText, NEEDS_TEXT } from './input/text.js';
export type { NegativeOutcome } from './model/events.js';
export { malformed, Replay } from './replay.js';
export { erasure, type ErasureState, signedRevisions } from './retention/erasure.js';
export {
  type ErasureItem,
  type ErasureRoots,
  type Mention,
  RECORD_CLASSES,
  type RecordClass,
  type Search,
} from './retention/events.js';
export {
  CUSTODIANS,
  endOf,
  FOREVER,
  HOLDERS,
  periodsFor,
  schedule,
  type ScheduleState,
} from './retention/schedule.js';
export { revisionsIn, sizeOf, spansOf, without } from './retention/spans.js';
export { Tombstones } from './retention/tombstones.js';
export { acceptanceUnderReview, LATER_REVIEWERS } from './review/acceptance.js';
export { claim } from './review/claim.js';
export { type Conclusion, CONCLUSIONS, type PositionRange } from './review/events.js';
export { trail, type TrailState, unreviewedRanges, unsignedPins } from './review/trail.js';
export {
  type EndpointKind,
  looksLikeRun,
  type RunEvents,
  type RunOutcome,
  type Side,
  SIDES,
} from './run/events.js';
export {
  callKey,
  concerns,
  isFinished,
  releases,
  releaseViolations,
  run,
  RUN_ADJUDICATORS,
  type RunState,
} from './run/run.js';
export { governingVersion } from './run/trial.js';
export { type Reapplied, reappliedOf } from './reapplied.js';
export { aggregateOf } from './streams.js';
