// The table of receipts only says where to look: the log itself shows which event each idempotency key led to.
import { insertRows, type LogReader, type StoredReceipt } from '@palimpsest/store';
import type { IntegrityFinding } from '../chain.js';
import type { Envelope } from '../envelope.js';
import type { Ledger } from '../ledger.js';
import type { Notice } from '../notices.js';
import type { StoredLedger } from '../stored-ledger.js';
import { fingerprintIn } from './receipts.js';

const LISTED = 10;
/** Spans that are closer than this are merged, since reading across the gap costs less than another query. */
const NEAR = 256;

type Span = { from: number; to: number };

/**
 * Collects the spans of the log in which an audit met idempotency keys. An imported ledger has none, and need not be
 * read again.
 */
export class KeyedSpans {
  readonly all: Span[] = [];

  see({ idempotency, position }: Envelope): void {
    if (idempotency === undefined) return;
    const last = this.all.at(-1);
    if (last && position - last.to < NEAR) last.to = position + 1;
    else this.all.push({ from: position, to: position + 1 });
  }
}

type Mismatch = { due: StoredReceipt; stored?: StoredReceipt };

async function* receiptsDue(log: LogReader, from: number, to: number): AsyncIterable<StoredReceipt[]> {
  let position = from;
  for await (const page of log.texts({ from, to, bodies: false })) {
    const due: StoredReceipt[] = [];
    for (const { envelope } of page) {
      const fingerprint = fingerprintIn(envelope);
      if (fingerprint) due.push({ ...fingerprint, position });
      position++;
    }
    yield due;
  }
}

async function* mismatches(log: LogReader, spans?: readonly Span[]): AsyncIterable<Mismatch[]> {
  for (const { from, to } of spans ?? [{ from: 0, to: await log.size() }]) {
    for await (const page of receiptsDue(log, from, to)) {
      const stored = await log.receipts(page.map(({ id }) => id));
      const found = page
        .map((due, at) => ({ due, stored: stored[at] }))
        .filter(({ due, stored }) => stored?.position !== due.position);
      if (found.length > 0) yield found;
    }
  }
}

async function isGenuine(log: LogReader, { id, position }: StoredReceipt): Promise<boolean> {
  for await (const [due] of receiptsDue(log, position, position + 1)) return due?.id.equals(id) === true;
  return false;
}

/**
 * Compares the table of receipts with a log that has been audited. A request that was carried out twice stays a
 * notice for good.
 */
export async function checkReceipts(
  ledger: Ledger,
  keyed?: KeyedSpans,
): Promise<{ findings: IntegrityFinding[]; notices: Notice[] }> {
  const { log } = (ledger as StoredLedger).parts.store;
  const [findings, notices]: [IntegrityFinding[], Notice[]] = [[], []];
  for await (const page of mismatches(log, keyed?.all)) {
    for (const { due, stored } of page) {
      const { position } = due;
      const row = `The row of log_receipts for the idempotency key of event ${position}`;
      if (!stored) {
        const message = `${row} is missing, so a retry would be recorded again. \`palimpsest rebuild\` puts it back.`;
        findings.push({ code: 'receipt-missing', message, position });
      } else if (!(await isGenuine(log, stored))) {
        const message = `${row} names event ${stored.position}. Have the database's owner delete it, then run \`palimpsest rebuild\`.`;
        findings.push({ code: 'receipt-altered', message, position });
      } else if (notices.length < LISTED) {
        const [first, second] = [position, stored.position].sort((a, b) => a - b) as [number, number];
        const message = `Events ${first} and ${second} came of one idempotency key: its row of log_receipts was deleted between them.`;
        notices.push({ code: 'request-repeated', message, position: second });
      }
      if (findings.length === LISTED) return { findings, notices };
    }
  }
  return { findings, notices };
}

/** Restores the missing rows of the table of receipts from the log. */
export async function restoreReceipts(ledger: Ledger): Promise<void> {
  const { log, sql } = (ledger as StoredLedger).parts.store;
  for await (const page of mismatches(log)) {
    const rows = page.map(({ due: { id, position, mac } }) => [id, position, mac]);
    await insertRows(sql, 'log_receipts', rows, 'ON CONFLICT DO NOTHING');
  }
}
