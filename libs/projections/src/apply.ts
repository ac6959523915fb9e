import { typed } from '@palimpsest/domain/event.js';
import type { LedgerEvent } from '@palimpsest/ledger/envelope.js';
import type { Ledger } from '@palimpsest/ledger/ledger.js';
import { Problem } from '@palimpsest/problem/problem.js';
import { PROJECTIONS } from './all.js';
import type { Rows } from './projection.js';

const NEEDED_BODIES = new Set<string>(PROJECTIONS.flatMap(({ bodies }) => bodies));
/** A busy stream's rows are written once for each batch. */
const BATCH_EVENTS = 2048;

/** Batches of envelopes, with only the few bodies that a projection reads. */
export async function* projectedEvents(
  ledger: Ledger,
  from: number,
  to?: number,
  batchEvents = BATCH_EVENTS,
): AsyncIterable<LedgerEvent[]> {
  let batch: LedgerEvent[] = [];
  for await (const page of ledger.read({ from, to, bodies: false })) {
    await addBodies(ledger, page);
    if (batch.push(...page) < batchEvents) continue;
    yield batch;
    batch = [];
  }
  if (batch.length > 0) yield batch;
}

const needsBody = (event: LedgerEvent | undefined) => event && NEEDED_BODIES.has(event.envelope.type);

/** Such events tend to come in runs, and each run is one read. */
async function addBodies(ledger: Ledger, page: LedgerEvent[]): Promise<void> {
  for (let at = 0; at < page.length; at++) {
    let length = 0;
    while (needsBody(page[at + length])) length++;
    if (length === 0) continue;
    const from = page[at]!.envelope.position;
    for await (const run of ledger.read({ from, to: from + length }))
      for (const { body } of run) page[at++]!.body = body;
  }
}

export async function applyEvents(events: readonly LedgerEvent[], rows: Rows): Promise<void> {
  for (const { envelope, body } of events) {
    try {
      for (const projection of PROJECTIONS) {
        const applying = projection.apply(typed(envelope), body, rows);
        if (applying) await applying;
      }
    } catch (error) {
      if (error instanceof Problem) throw error;
      const message = `The projections stopped at event ${envelope.position}: ${(error as Error).message}. Run "palimpsest verify".`;
      throw new Problem('integrity', 'projection-stopped', message, { position: envelope.position });
    }
  }
}
