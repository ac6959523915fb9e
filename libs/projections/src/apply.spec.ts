import { expect, test } from 'vitest';
import { converse, said } from '../../../test/support/conversations.js';
import { scratchLedger } from '../../../test/support/scratch-ledger.js';
import { projectedEvents } from './apply.js';

test('ends a batch once its documents are long, and gives each event once and in order', async () => {
  const ledger = await scratchLedger();
  const body = { name: 'scan.pdf', block: 'x'.repeat(6 * 1024 * 1024) };
  const scan = { type: 'evidence.recorded', meta: {}, body };
  await converse(ledger, 'one', { events: [scan, said('and'), scan, scan, scan, said('done')] });
  const batches = [];
  for await (const batch of projectedEvents(ledger, 0)) batches.push(batch);
  expect(batches.map((batch) => batch.filter(({ body }) => body?.includes('scan.pdf')).length)).toEqual([
    3, 1,
  ]);
  expect(batches.flat().map(({ envelope }) => envelope.position)).toEqual([
    ...Array(await ledger.size()).keys(),
  ]);
});
