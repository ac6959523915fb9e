export {
  type Permission,
  PERMISSION_POLICIES,
  permissionOf,
  type PermissionPolicy,
} from './agents/permission.js';
export {
  agentRecord,
  eventRecord,
  objectRecord,
  sessionKey,
  type SessionRecord,
  sessionSource,
  threadSource,
  type ToolStep,
} from './agents/session-record.js';
export {
  policiesFor,
  type PolicyDifference,
  policyDifferences,
  toolPolicies,
  type ToolPolicy,
} from './agents/toolset.js';
export { align, overlap, sharedLength } from './align.js';
export {
  countBreakpoints,
  endingInBreakpoint,
  EPHEMERAL,
  MAX_BREAKPOINTS,
  withoutBreakpoints,
} from './breakpoints.js';
export { configurationPrint, messagePrint } from './compare.js';
export { droppedThinking, judgeControl } from './controls.js';
export { withoutCredentials } from './credentials.js';
export { chooseCut, hasThinking, historyProblems, holdsThinking, restate, thinkingProblems } from './cut.js';
export {
  asksForSummary,
  messagesOf,
  messagesSent,
  parseAnswer,
  parseExchange,
  previousMessageId,
} from './exchange.js';
export {
  answerText,
  blockProblems,
  classifyAttempt,
  isSetupFault,
  remedyFor,
  stopReasonOf,
  succeeded,
} from './failure.js';
export { isObject, isStrings, listAt, textAt, valueAt } from './fields.js';
export { type HistoryView, viewOf } from './history-view.js';
export { blockPrints, heldClue, leadClue } from './gated-clues.js';
export { isDistinctive, replyClue, summaryClue, UNNAMED_PREFIX } from './import/conversation-matcher.js';
export { findSourceFiles, readEntries } from './import/source.js';
export { instructionsToRestate, notOverridden } from './instructions.js';
export {
  type Block,
  blocksOf,
  checkMessage,
  compactionBlockOf,
  type Configuration,
  type Exchange,
  type Message,
  messageOf,
  type MessageView,
  rawBlocksOf,
  summaryText,
  textsOf,
  withBlocks,
} from './message.js';
export { tryParse } from './parse.js';
export { parsePrices } from './prices-file.js';
export { LISTED_PRICES } from './prices-listed.js';
export { charge, type Prices, type Tariff, tariffFor, Usd } from './prices.js';
export {
  entriesOf,
  inOneLine,
  isFromTool,
  isToolCall,
  isToolError,
  isToolResult,
  jsonIn,
  readableText,
  resultBlocksOf,
  textIn,
  wordsOf,
} from './readable.js';
export { pendingRequest, reconcile } from './reconcile.js';
export {
  ANSWER_TOKENS,
  betasFor,
  THINKING_CONTROLS_BETA,
  BUILDER_VERSION,
  type BuiltRequest,
  checkParameters,
  CONTROL_PROMPT,
  controlRequest,
  probeRequest,
  summaryRequest,
} from './request.js';
export { prepareForRequests, sourceRequest } from './source-request.js';
export { assembleStream } from './sse.js';
export type { SourceConversation, SourceEntry, Step } from './step.js';
export { summaryInstructions } from './summary-instructions.js';
export { openServerCalls, pairToolCalls } from './tool-calls.js';
export { billedUsage, type BilledUsage, promptTokens, TOKEN_KINDS, type Tokens } from './usage.js';
export { checkPlainSummary } from './plain-summary.js';
export { GrowingTranscript } from './import/growing-transcript.js';
