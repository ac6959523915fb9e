export { extendRuns, formatContents, isLeftOut, type PinnedStream } from './contents.js';
export { csvRows, type CsvValue } from './csv.js';
export { Findings } from './findings.js';
export { PACKET_FORMAT, PAYLOAD_FILES } from './layout.js';
export { type ReadPacket, readPacket, readVerified } from './read-packet.js';
export { casesAskedFor, reliedOn } from './reliance.js';
export { ResultsTally } from './results/results-tally.js';
export {
  ATTENTION_FLAGS,
  type AttemptResult,
  type CompactionResult,
  type ConversationResult,
  type Ending,
  type Flag,
  type FlagCode,
  NOTE_FLAGS,
  type Results,
  type SignatureResult,
  type VerdictResult,
} from './results/results.js';
export {
  type CheckedSignature,
  parsePasskeyTrust,
  type PasskeyTrust,
  SignatureChecker,
  signatureLimits,
} from './signatures.js';
export {
  type ProvenTimestamp,
  timeLimits,
  type Timestamp,
  TimestampChecker,
} from './timestamps/check-timestamps.js';
export { type Attestation, checkToken, parseAuthorities, requestToken } from './timestamps/rfc3161.js';
export {
  REAPPLIED_NOT_CHECKED,
  ruleFinding,
  type Trust,
  VERDICTS_NOT_RECOMPUTED,
  gapLimits,
  type Verification,
} from './verification.js';
export { type PacketOptions, type PacketVerification, verifyPacket } from './verify-packet.js';
export {
  parseWitnessPolicy,
  type ProvenCosignature,
  type Witnessed,
  type WitnessTrust,
} from './verify/check-witnesses.js';
export { PacketWriter } from './write/packet-writer.js';
export type { PacketEvent, PacketSource } from './write/source.js';
