import { Replay, type TypedEnvelope } from '@palimpsest/domain';
import {
  auditLog,
  checkReceipts,
  type IntegrityFinding,
  type Ledger,
  openLedger,
  SeenKeys,
} from '@palimpsest/ledger';
import {
  Findings,
  gapLimits,
  REAPPLIED_NOT_CHECKED,
  ruleFinding,
  SignatureChecker,
  signatureLimits,
  timeLimits,
  TimestampChecker,
  type Trust,
  VERDICTS_NOT_RECOMPUTED,
  type Verification,
} from '@palimpsest/packet';
import { Problem } from '@palimpsest/problem';
import { checkErasures, wasErasedSince } from '@palimpsest/retention';
import { checkTrailPins } from '@palimpsest/review';
import { type LedgerLocation, provenTimestamps } from '@palimpsest/runtime';
import { beginProjectionCheck } from './check-projections.js';

/**
 * Returns the `--heap-growing-percent` that keeps the verification of a large ledger within its memory figure.
 * The flag holds for a whole process, so the process's owner sets it.
 */
export const heapGrowthToVerify = (events: number): number | undefined =>
  events >= 250_000 ? 25 : undefined;

export interface LedgerOptions extends Trust {
  /** Skips the check of the projections. */
  logOnly?: boolean;
  /** Verifies a copy that may be older: later checkpoints and unfinished erasures do not count against it. */
  asCopy?: boolean;
  onProgress?: (done: number, total: number) => void;
}

/** Audits the log from its bytes, replays the gate's rules over it, and compares the projections with a rebuild. */
export async function verifyLedger(
  location: LedgerLocation,
  options: LedgerOptions = {},
): Promise<Verification> {
  const { data, keys, store } = location;
  let ledger: Ledger;
  try {
    ledger = await openLedger({ data, keys, store, audit: true });
  } catch (error) {
    if (!(error instanceof Problem) || error.kind !== 'integrity') throw error;
    return {
      ok: false,
      trusted: false,
      findings: [{ code: error.code, message: error.message }],
      counts: { events: 0, withheld: 0, erased: 0, missing: 0 },
      notEstablished: ['Anything about the events: the store could not be opened.'],
    };
  }
  return checkUntilSettled(ledger, { data, keys, store }, options).finally(() => ledger.close());
}

async function checkUntilSettled(ledger: Ledger, location: LedgerLocation, options: LedgerOptions) {
  for (;;) {
    const projections = options.logOnly ? undefined : await beginProjectionCheck(ledger, location);
    const result = await check(ledger, options, projections?.findings).finally(projections?.stop);
    const { counts, findings } = result;
    const seemsErased = counts.missing > 0 || findings[0]?.code === 'projection-differs';
    if (!seemsErased || !(await wasErasedSince(ledger, counts.events))) return result;
  }
}

async function check(
  ledger: Ledger,
  options: LedgerOptions,
  checkProjections?: () => Promise<IntegrityFinding[]>,
): Promise<Verification> {
  const { key, since, onProgress } = options;
  const [replay, violations] = [new Replay(ledger.marks), new Findings()];
  const authority = options.tsaCa === undefined ? undefined : await TimestampChecker.trusting(options.tsaCa);
  const keyed = new SeenKeys();
  const people = new SignatureChecker(options);
  let carried = 0;
  const pins: TypedEnvelope<'trail.pinned'>[] = [];
  const audit = await auditLog(ledger, {
    key,
    since,
    asCopy: options.asCopy,
    onProgress,
    isLawful: (event) => replay.tombstones.covers(event),
    onEvent(envelope, hash, body) {
      const leaf = hash.toString('base64');
      const violation = replay.apply(envelope, leaf);
      if (violation) violations.take(ruleFinding(envelope, violation));
      else people.see(envelope, leaf, body);
      keyed.see(envelope);
      if (envelope.type === 'checkpoint.timestamped') carried++;
      if (envelope.type === 'trail.pinned') pins.push(envelope as TypedEnvelope<'trail.pinned'>);
    },
  });
  // Past the first bad event, honest ones would seem to break the rules.
  const soundBelow = Math.min(
    ...audit.findings
      .filter(({ code }) => code !== 'body-missing')
      .map(({ position = Infinity }) => position),
  );
  const findings = [
    ...violations.list.filter(({ position = 0 }) => position < soundBelow),
    ...audit.findings,
  ];
  // A store that cannot be read explains whatever else was found.
  findings.sort((a, b) => Number(b.code === 'store-damaged') - Number(a.code === 'store-damaged'));
  if (findings.length === 0) findings.push(...(await people.finish()));
  if (findings.length === 0 && !options.asCopy)
    findings.push(...checkErasures(replay.tombstones, audit.erased));
  if (findings.length === 0) findings.push(...(await checkTrailPins(ledger, pins)));
  if (authority && findings.length === 0) {
    for await (const [timestamp, position] of provenTimestamps(ledger, audit.size))
      await authority.add(timestamp, audit, { position });
    findings.push(...authority.finish());
  }
  const compares = checkProjections !== undefined && findings.length === 0;
  const receipts = compares ? await checkReceipts(ledger, keyed) : undefined;
  if (receipts) findings.push(...receipts.findings, ...(await checkProjections!()));

  const ok = findings.length === 0;
  const { gaps } = replay;
  const timestamps = ok ? authority?.timestamps : undefined;
  const signatures = ok ? people.signatures : undefined;
  return {
    ok,
    trusted: ok && audit.trusted,
    findings,
    counts: { events: audit.size, withheld: 0, erased: audit.erased, missing: audit.missing },
    notEstablished: [
      ...gapLimits(gaps),
      ...audit.notEstablished,
      ...signatureLimits(signatures),
      ...timeLimits(timestamps, carried),
      ...(compares ? [] : ['That lists and searches agree with the log: the projections were not compared.']),
      ...(replay.anyReapplied ? [REAPPLIED_NOT_CHECKED] : []),
      VERDICTS_NOT_RECOMPUTED,
    ],
    gaps,
    notices: [...audit.notices, ...(receipts?.notices ?? [])],
    signatures,
    timestamps,
    ledger: { origin: ledger.origin, size: audit.size, ...ledger.marks },
  };
}
