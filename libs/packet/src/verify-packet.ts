import { noticesOf } from '@palimpsest/ledger';
import {
  parseCheckpoint,
  parseVerifierKeys,
  type SignedCheckpoint,
  type VerifierKey,
} from '@palimpsest/tlog';
import type { Archive } from './archive/archive.js';
import { openArchive } from './archive/open-archive.js';
import { Bag } from './bag/bag.js';
import { checkBag } from './bag/check-bag.js';
import { Findings, parsePacketFile } from './findings.js';
import { CHECKPOINT, COSIGNATURES, RESULTS, SIGNATURE, TABLE, TIMESTAMPS } from './layout.js';
import { checkPacketFormat } from './signature.js';
import { SignatureChecker, signatureLimits } from './signatures.js';
import { timeLimits, TimestampChecker } from './timestamps/check-timestamps.js';
import {
  type Counts,
  gapLimits,
  REAPPLIED_NOT_CHECKED,
  type Trust,
  VERDICTS_NOT_RECOMPUTED,
  type Verification,
} from './verification.js';
import { checkGraphs } from './verify/check-graphs.js';
import { checkRecord, type PacketRecord } from './verify/check-record.js';
import { checkResults } from './verify/check-results.js';
import { checkCheckpointSignature, checkPacketSignature } from './verify/check-signatures.js';
import { checkSince } from './verify/check-since.js';
import {
  checkWitnesses,
  parseCosignatures,
  parseWitnessPolicy,
  type Witnessed,
  witnessLimits,
  type WitnessPolicy,
  type WitnessTrust,
} from './verify/check-witnesses.js';
import { chooseKey } from './verify/choose-key.js';
import { readTimestamps } from './verify/read-timestamps.js';

export interface PacketOptions extends Trust, WitnessTrust {
  onProgress?: (done: number, total: number) => void;
}

export interface PacketVerification extends Verification {
  /** The cosignatures that cover the export. They are checked only if the verifier was given witnesses to trust. */
  witnessed?: Witnessed[];
  /** The packet's details, as the packet itself states them. */
  packet?: { id: string; exportedAt: string; scope: string; redacted: boolean; streams: number };
}

interface Checking {
  key: VerifierKey[] | undefined;
  authority: TimestampChecker | undefined;
  /** How many timestamps the packet holds. */
  carried: number;
  policy: WitnessPolicy | undefined;
  /** How many cosigned checkpoints the packet holds, and those that count. */
  cosignatures: { carried: number; witnessed?: Witnessed[] };
  passedOver: readonly string[];
  since: SignedCheckpoint | undefined;
  counts: Counts;
  signatures: SignatureChecker;
  findings: Findings;
  onProgress: PacketOptions['onProgress'];
}

/**
 * Checks a packet from its own bytes, with no database or network. Whatever is wrong with it is a finding.
 * Throws only if `source` cannot be opened, or if a key, checkpoint or fingerprint that was given is malformed.
 */
export async function verifyPacket(
  source: string | Uint8Array,
  options: PacketOptions = {},
): Promise<PacketVerification> {
  const checking: Checking = {
    key: options.key === undefined ? undefined : parseVerifierKeys(options.key),
    authority: options.tsaCa === undefined ? undefined : await TimestampChecker.trusting(options.tsaCa),
    carried: 0,
    policy: parseWitnessPolicy(options),
    cosignatures: { carried: 0 },
    passedOver: [],
    since: options.since === undefined ? undefined : parseCheckpoint(options.since),
    counts: { events: 0, withheld: 0, erased: 0, missing: 0 },
    signatures: new SignatureChecker(options),
    findings: new Findings(),
    onProgress: options.onProgress,
  };
  const archive = await checking.findings.attempt(() => openArchive(source));
  const record =
    archive &&
    (await checking.findings.attempt(() => check(archive, checking)).finally(() => archive.close()));
  return toVerification(checking, record);
}

const STEPS = 11;

async function check(archive: Archive, checking: Checking) {
  const { key: trusted, since, counts, signatures, findings, onProgress } = checking;
  const bag = Bag.within(archive, findings);
  checking.passedOver = bag.passedOver;
  // An unreadable signature is ignored here, because the signature check reports it.
  checkPacketFormat(await bag.text(SIGNATURE).catch(() => ''));
  let done = 0;
  const step = <T>(work: () => T | Promise<T>) =>
    findings.attempt(work).finally(() => onProgress?.(++done, STEPS));

  const checkpoint = await step(() => readCheckpoint(bag));
  const record =
    checkpoint &&
    (await step(() =>
      checkRecord(bag, { checkpoint, sinceSize: since?.size, counts, signatures }, findings),
    ));
  const isSound = findings.none;
  const key = chooseKey(trusted, record?.succession, checkpoint, findings);
  await step(() => checkPacketSignature(bag, key, record?.contents.format, findings));
  await step(() => checkBag(bag, findings));
  if (checkpoint && key) await step(() => checkCheckpointSignature(checkpoint, key));
  if (record && isSound)
    await step(() => checkGraphs(bag, checkpoint, record.exported.meta.mapping, findings));
  const results = isSound && !findings.concern(RESULTS) && record?.results;
  if (results) await step(() => checkResults(bag, results));
  if (record && isSound)
    await step(async () => (await signatures.finish()).forEach((finding) => findings.take(finding)));
  if (record && since) await step(() => checkSince(since, record.proofs, record.succession));
  if (record && findings.none) await step(() => checkTimestamps(bag, checkpoint, checking));
  if (record && findings.none) await step(() => checkCosignatures(bag, checkpoint, record, checking));
  return record;
}

async function checkTimestamps(bag: Bag, checkpoint: SignedCheckpoint, checking: Checking): Promise<void> {
  const { authority, findings } = checking;
  const timestamps = await readTimestamps(bag);
  checking.carried = timestamps.length;
  for (const timestamp of timestamps) await authority?.add(timestamp, checkpoint, { file: TIMESTAMPS });
  for (const finding of authority?.finish() ?? []) findings.take(finding);
}

async function checkCosignatures(
  bag: Bag,
  checkpoint: SignedCheckpoint,
  { exported, succession }: PacketRecord,
  { key, policy, cosignatures, findings }: Checking,
): Promise<void> {
  // Packets of release 0.1.0 lack this file.
  const carried = bag.files.has(COSIGNATURES) ? parseCosignatures(await bag.text(COSIGNATURES)) : [];
  cosignatures.carried = carried.length;
  const packet = { checkpoint, exportedAt: exported.position, succession, trusted: key };
  if (policy) cosignatures.witnessed = checkWitnesses(carried, policy, packet, findings);
}

async function readCheckpoint(bag: Bag): Promise<SignedCheckpoint> {
  const note = await bag.text(CHECKPOINT);
  return parsePacketFile(CHECKPOINT, () => parseCheckpoint(note));
}

function toVerification(
  {
    key,
    since,
    authority,
    carried,
    cosignatures,
    passedOver,
    counts,
    signatures: people,
    findings,
  }: Checking,
  record: PacketRecord | undefined,
): PacketVerification {
  const ok = findings.none;
  const timestamps = ok ? authority?.timestamps : undefined;
  const witnessed = ok ? cosignatures.witnessed : undefined;
  const signatures = ok ? people.signatures : undefined;
  const notEstablished = [
    !ok && 'That all else is sound: a finding ends the checks that depend on it.',
    ...gapLimits(record?.gaps),
    !key && 'Who signed the packet: its key was taken from the packet itself. Give a trusted key with --key.',
    'That this is the latest state: events after the export, such as a withdrawn signature, are not in it.',
    'That nothing else bears on the case: the ledger chose and pinned these streams, and the rest are unseen.',
    !witnessed &&
      (since
        ? 'That the holder of the signing key has not rewritten events after the checkpoint given with --since.'
        : 'That the holder of the signing key has not rewritten the log. Give an earlier checkpoint with --since.'),
    ...witnessLimits(witnessed, cosignatures.carried, record?.succession),
    passedOver.length > 0 &&
      `What the files that macOS adds hold, such as ${passedOver[0]}: no one signed them, and they were not read.`,
    counts.withheld > 0 && 'What the withheld events say: only their envelopes were checked.',
    counts.erased > 0 && 'What the erased events said: only their envelopes and tombstones were checked.',
    ...signatureLimits(signatures),
    record?.anyReapplied === true && REAPPLIED_NOT_CHECKED,
    `That the files for people, such as ${TABLE}, agree with the events: they are signed, but were not made again.` +
      (ok && record?.results ? ` ${RESULTS}, which the report is drawn from, was.` : ''),
    VERDICTS_NOT_RECOMPUTED,
    ...timeLimits(timestamps, carried),
  ].filter((limit) => limit !== false);
  const result = { ok, trusted: ok && key !== undefined, findings: findings.list, counts, notEstablished };
  if (!record) return result;
  const { genesis, proofs, contents, exported } = record;
  const { origin, development, sample } = genesis;
  return {
    ...result,
    gaps: record.gaps,
    notices: noticesOf(record.succession),
    signatures,
    timestamps,
    witnessed,
    ledger: { origin, size: proofs.size, development, sample },
    packet: {
      id: exported.stream,
      exportedAt: exported.recordedAt,
      scope: exported.scope,
      redacted: contents.redacted,
      streams: contents.streams.length,
    },
  };
}
