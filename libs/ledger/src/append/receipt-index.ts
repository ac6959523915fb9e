// The table of receipts only says where to look: the log itself shows which event each idempotency key led to.
import { insertRows, type LogReader, RECEIPT_ID_BYTES, type StoredReceipt } from '@palimpsest/store';
import type { IntegrityFinding } from '../chain.js';
import type { Envelope } from '../envelope.js';
import type { Ledger } from '../ledger.js';
import type { Notice } from '../notices.js';
import type { StoredLedger } from '../stored-ledger.js';
import { fingerprintIn } from './receipts.js';

const LISTED = 10;
/** Ids are kept in blocks of this many positions, so that a stretch of the log with no keys takes no memory. */
const BLOCK = 4096;
/** A position's slot holds its id, and then 1 while that has yet to be met in the table. */
const SLOT_BYTES = RECEIPT_ID_BYTES + 1;

/** Collects the idempotency keys that an audit meets, so that a sound table is checked in one pass over it. */
export class SeenKeys {
  readonly #blocks: (Buffer | undefined)[] = [];
  #unmet = 0;
  /** The position after the last key. */
  end = 0;

  see({ idempotency, position }: Envelope): void {
    if (idempotency === undefined) return;
    const block = (this.#blocks[Math.floor(position / BLOCK)] ??= Buffer.alloc(BLOCK * SLOT_BYTES));
    const slot = (position % BLOCK) * SLOT_BYTES;
    block.write(idempotency, slot, RECEIPT_ID_BYTES, 'base64');
    block[slot + RECEIPT_ID_BYTES] = 1;
    this.#unmet++;
    this.end = position + 1;
  }

  /** Reports whether each key has a row that names its event. */
  async areAllIn(log: LogReader): Promise<boolean> {
    for await (const { ids, positions } of log.allReceipts()) {
      for (const [row, position] of positions.entries()) {
        const block = this.#blocks[Math.floor(position / BLOCK)];
        const [slot, id] = [(position % BLOCK) * SLOT_BYTES, row * SLOT_BYTES];
        if (!Number.isInteger(position) || block?.[slot + RECEIPT_ID_BYTES] !== 1) continue;
        let same = 0;
        while (same < RECEIPT_ID_BYTES && block[slot + same] === ids[id + same]) same++;
        if (same < RECEIPT_ID_BYTES) continue;
        block[slot + RECEIPT_ID_BYTES] = 0;
        this.#unmet--;
      }
    }
    return this.#unmet === 0;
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

async function* mismatches(log: LogReader, to?: number): AsyncIterable<Mismatch[]> {
  for await (const page of receiptsDue(log, 0, to ?? (await log.size()))) {
    const stored = await log.receipts(page.map(({ id }) => id));
    const found = page
      .map((due, at) => ({ due, stored: stored[at] }))
      .filter(({ due, stored }) => stored?.position !== due.position);
    if (found.length > 0) yield found;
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
  seen?: SeenKeys,
): Promise<{ findings: IntegrityFinding[]; notices: Notice[] }> {
  const { log } = (ledger as StoredLedger).parts.store;
  const [findings, notices]: [IntegrityFinding[], Notice[]] = [[], []];
  if (await seen?.areAllIn(log)) return { findings, notices };
  for await (const page of mismatches(log, seen?.end)) {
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
