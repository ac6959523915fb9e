export {
  type AddCheckpoint,
  formatAddCheckpoint,
  HANDOVERS_HEADER,
  MAX_HANDOVERS_SENT,
  parseAddCheckpoint,
  SIZE_MEDIA_TYPE,
} from './add-checkpoint.js';
export {
  isCheckpointSignedBy,
  parseCheckpoint,
  signCheckpoint,
  type SignedCheckpoint,
} from './checkpoint.js';
export {
  checkWitnessKeys,
  cosign,
  cosignedAt,
  cosigner,
  MAX_WITNESSES,
  parseWitnessKey,
} from './cosignature.js';
export { decodeBase64, decodeCount, decodeHash, restoreLineEnds } from './encoding.js';
export { followHandovers, type Handover, HANDOVER_PURPOSE, openHandover, signHandover } from './handover.js';
export { EMPTY_ROOT, HASH_BYTES, leafHash, nodeHash, sha256Hex } from './hash.js';
export {
  ed25519Signer,
  isSignedBy,
  type Note,
  parseNote,
  parseVerifierKey,
  parseVerifierKeys,
  signatureLine,
  signaturesOf,
  type Signer,
  signNote,
  type VerifierKey,
} from './note.js';
export {
  checkConsistency,
  checkInclusion,
  proveConsistency,
  proveInclusion,
  type ReadNodes,
  type TreeHead,
} from './proof.js';
export { formatTlogProof, parseTlogProof } from './tlog-proof.js';
export { Frontier, joinSubtrees, type NodeId, subtrees, type TreeNode } from './tree.js';
