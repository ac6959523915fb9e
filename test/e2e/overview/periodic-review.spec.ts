import { draftReview, exportReview, listReviews, readReview, signReview } from '@palimpsest/overview';
import { withdrawSignature } from '@palimpsest/review';
import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { LOSSY } from '../../support/gate.js';
import { hasPoppler, pagesOf } from '../../support/pdf.js';
import { scene } from '../retention/scene.js';

const days = { from: '2026-03-01', to: '2026-03-09' };
const statement = 'One summary lost the case number. <b>Followed up.</b>';

/** A day with one pass and one failure, which has ended. */
async function yesterday() {
  const gate = await scene();
  const conversation = await gate.start();
  await gate.judged(conversation);
  await gate.judged(await gate.start(), { summary: LOSSY });
  gate.advance(86_400);
  return Object.assign(gate, {
    conversation,
    draft: (query = days) => draftReview(gate.workspace, gate.reviewer.caller, query),
    signOver: (
      { digest, revision: seen, overview: { from, to, figures } },
      signer = gate.reviewer,
      more = {},
    ) =>
      signReview(gate.workspace, signer, {
        from,
        to,
        digest,
        seen,
        figures,
        conclusion: 'issues-found',
        statement,
        ...more,
      }),
  });
}

test('a review keeps the figures that were signed, whatever is erased afterwards', async () => {
  const gate = await yesterday();
  const draft = await gate.draft();
  // Work after the period is no change to it.
  await gate.judged(await gate.start());
  const { id, overview, since } = await gate.signOver(draft);
  expect([overview, since]).toEqual([draft.overview, []]);
  expect(overview.figures).toMatchObject({ firstPassed: 1, firstFailed: 1 });
  expect((await gate.verify()).findings).toEqual([]);

  await gate.erase({ conversations: [gate.conversation] });
  const later = await readReview(gate.workspace, gate.owner.caller, id);
  expect(later.overview).toEqual(draft.overview);
});

test('a signature is refused if the figures moved, or a colleague reviewed the period, after the reading', async () => {
  const gate = await yesterday();
  const draft = await gate.draft();
  gate.advance(-86_400);
  await gate.judged(await gate.start());
  gate.advance(86_400);
  await expect(gate.signOver(draft)).rejects.toMatchObject({
    code: 'record-changed',
    message: expect.stringContaining('Passed: 1, now 2.'),
  });
  expect(await gate.envelopes('overview.pinned')).toEqual([]);

  const [same, other] = [await gate.draft(), await gate.draft({ from: '2026-02-01', to: '2026-02-28' })];
  const { id } = await gate.signOver(same, gate.owner);
  await expect(gate.signOver(same)).rejects.toThrow(/Periodic review signed by owner/);
  await gate.signOver(other);

  gate.advance(-86_400);
  await gate.judged(await gate.start());
  expect((await readReview(gate.workspace, gate.owner.caller, id)).since).toContain('Passed: 2, now 3');
});

test('only a period that has ended is reviewed, with a statement, by a reviewer of its scope', async () => {
  const gate = await yesterday();
  const draft = await gate.draft();
  await expect(gate.draft({ to: '2026-03-10' })).rejects.toThrow(/has ended/);
  await expect(gate.signOver(draft, gate.reviewer, { statement: ' ' })).rejects.toThrow(/statement/);
  await expect(gate.signOver(draft, gate.second)).rejects.toMatchObject({ code: 'role-required' });
  await expect(gate.draft({ ...days, scope: '*' })).rejects.toMatchObject({ code: 'role-required' });
  const { id } = await gate.signOver(draft);
  const outsider = await gate.service('inspector', 'outsider', 'elsewhere');
  expect(await listReviews(gate.workspace, outsider)).toEqual([]);
  await expect(readReview(gate.workspace, outsider, id)).rejects.toMatchObject({ code: 'no-stream' });
  const moved = (event) =>
    event.type === 'overview.reviewed' ? { ...event, meta: { ...event.meta, pin: 5 } } : event;
  expect(await gate.violations(moved)).toEqual(['overview.reviewed: record-changed']);
});

test.skipIf(!hasPoppler)(
  'the PDF shows the figures, the signature and its withdrawal',
  { tags: ['slow'] },
  async () => {
    const gate = await yesterday();
    const { id, signature } = await gate.signOver(await gate.draft());
    const text = async () => {
      const input = await buffer(await exportReview(gate.workspace, gate.owner.caller, id));
      return pagesOf(input).join(' ');
    };
    const signed = await text();
    for (const part of [
      '1 Mar 2026 to 9 Mar 2026',
      '1 of 2 (50%)',
      statement,
      'reviewer, as reviewer',
      'Europe/Warsaw',
      'Case id: 1',
      'By app',
    ])
      expect(signed).toContain(part);
    expect(signed).not.toContain('WITHDRAWN');
    await withdrawSignature(gate.workspace, gate.reviewer, { ...signature, reason: 'The wrong period.' });
    expect(await text()).toMatch(/SIGNATURE WITHDRAWN[^]*The wrong period\./);
    expect((await gate.envelopes('content.read')).map(({ meta }) => meta.view)).toContain(
      'periodic-review-pdf',
    );
  },
);
