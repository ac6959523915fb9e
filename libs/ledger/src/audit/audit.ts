import { hasCode } from '@palimpsest/problem';
import {
  type Frontier,
  parseCheckpoint,
  parseVerifierKeys,
  type SignedCheckpoint,
  type VerifierKey,
} from '@palimpsest/tlog';
import type { IntegrityFinding } from '../chain.js';
import { type Head, readHead } from '../checkpoints/head.js';
import type { Envelope, EventRef } from '../envelope.js';
import type { Succession } from '../keys/succession.js';
import type { Ledger } from '../ledger.js';
import { type Notice, noticesOf } from '../notices.js';
import { superseded } from '../problems.js';
import { StoredLedger } from '../stored-ledger.js';
import { eventFinding, AuditFindings } from './findings.js';
import { SignedHistory } from './signed-history.js';
import { readSigners } from './signers.js';
import { EventChecker } from './event-checker.js';

export interface AuditOptions {
  /** The verifier keys to trust. The default is those in the keys folder, if that is here. */
  key?: string;
  /** A signed checkpoint kept from earlier, which the log must extend. */
  since?: string;
  /** Treats the store as a copy that may be older, so that checkpoints beyond its end are not held against it. */
  asCopy?: boolean;
  /** Called with every well-formed envelope in order, before the audit knows whether it is genuine. */
  onEvent?: (envelope: Envelope, leaf: Buffer, body: Buffer | null) => void;
  /**
   * Called at the end for each absent body that the log marks as erased. Returns whether that erasure kept the
   * rules.
   */
  isLawful?: (event: EventRef) => boolean;
  onProgress?: (done: number, total: number) => void;
}

export interface LogAudit {
  /** The size and root are those of the events as the audit found them. */
  size: number;
  root: Buffer;
  /** True if nothing was found wrong, and a key from outside the store vouches for every event. */
  trusted: boolean;
  findings: IntegrityFinding[];
  /** The numbers of absent bodies with a tombstone (`erased`) and without one (`missing`). */
  erased: number;
  missing: number;
  notices: Notice[];
  /** What this audit cannot show, as sentences. */
  notEstablished: string[];
}

/** Reads a head for the audit. The key that the log names is at hand, so a head that claims a later key is false. */
const readHeadOrNothing: typeof readHead = (...given) => {
  try {
    return readHead(...given);
  } catch (error) {
    if (hasCode(error, 'key-rotated')) return undefined;
    throw error;
  }
};

/** Reads the checkpoints before the head, so that appends meanwhile never look like a rollback. */
async function readAnchors(
  { parts, headKeys }: StoredLedger,
  trusted: readonly VerifierKey[],
  { since, asCopy }: { since?: SignedCheckpoint; asCopy?: boolean },
  findings: AuditFindings,
) {
  const {
    store: { log },
    keys,
    firstLeaf,
  } = parts;
  const outside = await findings.reading(() => keys?.newestCheckpoint());
  const newest = await findings.reading(() => log.newestCheckpoint());
  const signers = await readSigners(parts, trusted, findings);
  const history = new SignedHistory(
    log.checkpoints(newest?.size ?? 0)[Symbol.asyncIterator](),
    signers,
    findings,
  );
  await findings.reading(() => log.checkFormat());
  const head = readHeadOrNothing(await findings.reading(() => log.head()), firstLeaf, headKeys);
  const applies = ({ size }: SignedCheckpoint) => !asCopy || size <= (head?.size ?? Infinity);
  const successor = asCopy ? undefined : await findings.reading(() => keys?.successor());
  if (successor) findings.add({ code: 'rolled-back', message: superseded(keys!.origin, successor).message });
  if (outside && applies(outside)) history.expect({ ...outside, name: 'the checkpoint in the keys folder' });
  if (head && headKeys)
    history.expect({ size: head.size, root: head.root, name: "the log's authenticated head" });
  const fault = since && applies(since) && expectSince(since, signers, history);
  if (fault) findings.add(fault);
  return { history, head, signers, hasOutside: outside !== undefined };
}

function expectSince(
  since: SignedCheckpoint,
  signers: Succession | undefined,
  history: SignedHistory,
): IntegrityFinding | undefined {
  if (!signers?.hasSigned(since)) {
    const message =
      "The checkpoint given with --since is another ledger's, or was not signed with any key that this one names.";
    return { code: 'since-untrusted', message };
  }
  const loss = signers.lossIn(since);
  if (!loss && since.size > 0)
    history.expect({ ...since, name: 'the checkpoint given with --since', independent: true });
  return loss;
}

/** Returns what is wrong with where the log ends, given that the events before that are as they were signed. */
function checkEnd(
  tree: Frontier,
  { furthest, vouched }: SignedHistory,
  head: Head | undefined,
  hasKey: boolean,
): IntegrityFinding | undefined {
  const { size } = tree;
  if (furthest && furthest.size > size) {
    const message = `The log ends after ${size} events, but ${furthest.name} covers ${furthest.size}. Those from ${size} on were removed, or the store was put back to an older copy.`;
    return { code: 'rolled-back', message, position: size };
  }
  if (vouched < size) {
    if (hasKey) return eventFinding('event-added', vouched);
    const message = `No signed checkpoint covers the events from ${vouched} on. They were added without the key, or the ledger was in use in the last second before this copy or check. If so, run \`palimpsest checkpoint\` where its keys are and verify again.`;
    return { code: 'unsigned-events', message, position: vouched };
  }
  if (head?.size === size && head.root.equals(tree.root())) return undefined;
  return {
    code: 'head-altered',
    message: "The log's head is missing, or was changed without the ledger's key.",
  };
}

function whatIsNotEstablished(known: {
  signer: boolean;
  outside: boolean;
  since: boolean;
  whole: boolean;
}): string[] {
  return [
    !known.signer &&
      'Who signed the log: its key was taken from the log itself. Give a trusted key with --key.',
    !known.outside &&
      'That this is the newest copy of the log: no checkpoint from its keys folder was at hand.',
    !known.since &&
      'That the holder of the signing key has not rewritten the log. Give an earlier checkpoint with --since.',
    known.since &&
      'That the holder of the signing key has not rewritten events after the checkpoint given with --since.',
    !known.whole && 'That the events after the first bad one are genuine.',
  ].filter((limit) => limit !== false);
}

/**
 * Recomputes the whole log from its bytes, and compares it with the index, the stored tree, the head and
 * every checkpoint. Holds one page and one head for each stream. Open the ledger with `audit: true`.
 */
export async function auditLog(ledger: Ledger, options: AuditOptions = {}): Promise<LogAudit> {
  if (!(ledger instanceof StoredLedger)) throw new TypeError('Only a ledger from openLedger can be audited');
  const { parts } = ledger;
  const { log } = parts.store;
  const given = options.key === undefined ? undefined : parseVerifierKeys(options.key);
  const since = options.since === undefined ? undefined : parseCheckpoint(options.since);

  const findings = new AuditFindings();
  const trusted = given ?? (await findings.reading(() => parts.keys?.knownKeys())) ?? [];
  const { history, head, signers, hasOutside } = await readAnchors(
    ledger,
    trusted,
    { ...options, since },
    findings,
  );
  const hasSoundEnd = head && (await findings.reading(() => log.countPastHead())) === 0;
  const to = hasSoundEnd ? head.size : Number.MAX_SAFE_INTEGER;

  const checker = new EventChecker(log, signers, head?.size ?? Infinity, history, findings, options.onEvent);
  const { tree } = checker;
  const pages = log.events({ from: Number.MIN_SAFE_INTEGER, to, bodies: true })[Symbol.asyncIterator]();
  for (;;) {
    const page = await findings.reading(() => pages.next());
    if (!page) findings.diverged = true;
    if (!page || page.done) break;
    await checker.page(page.value);
    options.onProgress?.(tree.size, Math.max(tree.size, head?.size ?? 0));
  }
  while (history.storedUpTo < Infinity) await history.advance();

  const end = checkEnd(tree, history, head, ledger.headKeys !== undefined);
  if (end) findings.diverge(end);
  const position = checker.treeAlteredAt;
  if (position !== undefined && position < history.vouched) {
    const message = `A stored tree hash over the events from ${position} on is missing or wrong, so proofs would fail.`;
    findings.add({ code: 'tree-altered', message, position });
  }

  const absent = checker.absentBodies.judge(findings, options.isLawful ?? (() => true));
  const found = findings.list();
  const signer = trusted.length > 0;
  return {
    size: tree.size,
    root: tree.root(),
    trusted: signer && found.length === 0,
    findings: found,
    ...absent,
    notices: noticesOf(signers),
    notEstablished: whatIsNotEstablished({
      signer,
      outside: hasOutside,
      since: since !== undefined,
      whole: !findings.diverged,
    }),
  };
}
