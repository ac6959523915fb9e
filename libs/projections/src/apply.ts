import { typed } from '@palimpsest/domain';
import type { Ledger, LedgerEvent } from '@palimpsest/ledger';
import { Problem } from '@palimpsest/problem';
import { PROJECTIONS } from './all.js';
import type { Rows } from './projection.js';

const NEEDED_BODIES = new Set<string>(PROJECTIONS.flatMap(({ bodies }) => bodies));
/** Events are applied in batches, so that a busy stream's rows are written once per batch. */
const BATCH_EVENTS = 2048;
/** Evidence holds whole documents, so a batch also ends once its bodies are this long. */
const BATCH_CHARACTERS = 16 * 1024 * 1024;

const needsBody = ({ envelope }: LedgerEvent): boolean =>
  NEEDED_BODIES.has(envelope.type) || PROJECTIONS.some((each) => each.needsBody?.(typed(envelope)));

/** Yields the log's events in batches. Only the events whose bodies a projection reads come with a body. */
export async function* projectedEvents(
  ledger: Ledger,
  from: number,
  to?: number,
  batchEvents = BATCH_EVENTS,
): AsyncIterable<LedgerEvent[]> {
  const batch: LedgerEvent[] = [];
  let characters = 0;
  const take = () => {
    characters = 0;
    return batch.splice(0);
  };
  for await (const page of ledger.read({ from, to, bodies: false })) {
    const needed = page.filter(needsBody);
    for await (const bodies of ledger.readBodies(needed.map(({ envelope }) => envelope.position))) {
      const filled = needed.splice(0, bodies.length);
      for (const [at, body] of bodies.entries()) {
        filled[at]!.body = body;
        characters += body?.length ?? 0;
      }
      if (characters < BATCH_CHARACTERS) continue;
      // The page gives up these events, so that their bodies are freed with the batch.
      batch.push(...page.splice(0, page.indexOf(filled.at(-1)!) + 1));
      yield take();
    }
    batch.push(...page);
    if (batch.length >= batchEvents) yield take();
  }
  if (batch.length > 0) yield batch;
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
