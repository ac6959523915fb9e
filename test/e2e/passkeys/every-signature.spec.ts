/** @module-tag slow */
import { verifyLedger } from '@palimpsest/operations';
import { expect, it } from 'vitest';
import { passkeyHolder } from '../../support/passkey.js';
import { PASSWORD as password, scratchServer } from '../../support/server.js';
import { DECISIONS } from '../decisions/scenes.js';
import { contractNamed, eventsOf, storyOf } from '../http/story.js';

const SIGNED_DECISIONS = [
  'rejecting a summary that a colleague approves',
  'adjudicating a summary',
  'reviewing an unattended acceptance',
  'reviewing an ungated summary',
  'reviewing the trail',
  'withdrawing a signature',
  "approving a run's plan",
  "adjudicating a run's answer",
  "deciding on a run's release",
  'setting a retention period',
  'releasing a hold',
];

it('a passkey gives every kind of signature', { timeout: 180_000 }, async () => {
  const server = await scratchServer({ verifyMinutes: 0 });
  const people = {};
  for (const role of ['reviewer', 'validation-owner', 'application-owner'])
    people[role] = [await passkeyHolder(server, role)];
  const [[reviewer], [owner], [custodian]] = Object.values(people);
  const app = await server.as('app');
  const story = storyOf(server, app);
  await story.approve(owner, contractNamed('unattended'));
  await story.approve(owner, contractNamed('signed', { signatures: ['reviewer'], requirePasskeys: true }));
  for (const name of SIGNED_DECISIONS) {
    const { as, scene } = DECISIONS[name];
    await people[as][0].ok(...(await scene({ server, people, app, story })).decide);
  }
  const { overview, digest: figures } = await reviewer.ok('/v1/overview/draft');
  const review = { conclusion: 'no-issues', statement: 'Nothing was amiss.', password };
  await reviewer.ok('/v1/overview/reviews', {
    ...review,
    from: overview.from,
    to: overview.to,
    digest: figures,
  });
  const conversations = [(await story.conversation()).split('/').at(-1)];
  const { id, digest } = await custodian.ok('/v1/erasures', { conversations, reason: 'For the test.' });
  for (const signer of [custodian, owner])
    await signer.ok(`/v1/erasures/${id}/signatures`, { digest, password });

  const passkeys = [reviewer, owner, custodian].map(({ passkey }) => passkey.fingerprint);
  const { findings, signatures } = await verifyLedger(server.folders, { passkeys, onlyPasskeys: true });
  expect(findings).toEqual([]);
  expect([...new Set(signatures.map(({ type }) => type))].sort().join(' ')).toBe(
    'acceptance.reviewed check.reviewed compaction.adjudicated compaction.decided contract.approved erasure.confirmed ' +
      'erasure.signed hold.released overview.reviewed retention.set run.adjudicated run.approved run.decided ' +
      'signature.withdrawn trail.reviewed',
  );
  for (const pin of ['trail.pinned', 'overview.pinned']) expect(await eventsOf(server, pin)).toHaveLength(1);
});
