import { openWorkspace } from '@palimpsest/operations';
import { join } from 'node:path';
import { appendTo, converse, said } from '../support/conversations.js';

const CONVERSATIONS = 20;

export const foldersIn = (root) => ({ data: join(root, 'data'), keys: join(root, 'keys') });

/** Messages of 1 KB that compress about as prose does. The case's conversations alternate with another's. */
export async function fillLedger(root, events) {
  const workspace = await openWorkspace({ ...foldersIn(root), create: {} });
  const { ledger } = workspace;
  let seed = 1;
  const word = () => (((seed = (seed * 48271) % 2147483647) % 3000) * 7919).toString(36);
  const turn = () => Array.from({ length: 5 }, () => said(Array.from({ length: 170 }, word).join(' ')));
  const other = await converse(ledger, 'other');
  const streams = [];
  for (let n = 0; n < CONVERSATIONS; n++) streams.push(await converse(ledger, `${n}`, { subject: 'CASE-1' }));
  for (let done = 0; done < events; done += 5 * CONVERSATIONS) {
    await Promise.all(
      streams.flatMap((stream) => [appendTo(ledger, stream, turn()), appendTo(ledger, other, [said('')])]),
    );
  }
  await workspace.projections.catchUp();
  await workspace.close();
}
