import { BUILDER_VERSION } from '@palimpsest/claude';
import { approveRun, startConversation } from '@palimpsest/gate';
import { RawJson } from '@palimpsest/json';
import { adjudicateRun, decideRun, planRun, readCard, reviewDelta } from '@palimpsest/qualification';
import { withdrawSignature } from '@palimpsest/review';
import { operator } from '@palimpsest/runtime';
import { describe, expect, test } from 'vitest';
import { assistant, gateFixture, user } from '../../support/gate.js';
import { doubleOf, oneTrial, runSuite, starter } from './fixture.js';
import { DEFECTS, FAITHFUL, REWORDING } from './model.js';

const reason = 'For the test.';

/** A contract that accepts unattended, but only under a qualified configuration. */
async function scene(model = FAITHFUL, { platform = 'test-double' } = {}) {
  const [gate, double] = [await gateFixture({ policy: null }), await doubleOf(model)];
  const suite = await starter((trial) => oneTrial(trial) || trial.case === 'cancelled-action');
  suite.configuration = { ...suite.configuration, platform };
  const policy = { ...suite.contract.policy, signatures: [], requireQualifiedConfiguration: true };
  suite.contract = { ...suite.contract, risk: 'low', policy };
  await gate.approve(suite.contract);
  const { workspace, owner } = gate;
  const approve = async (plan = suite, options = {}) =>
    approveRun(workspace, owner, (await planRun(workspace, plan, double.url, options)).run.stream, {});
  return {
    gate,
    suite,
    double,
    approve,
    run: async (plan = suite, options = {}) => (await runSuite(workspace, plan, double, options)).card,
    decide: ({ run, release }, decision = 'release', signer = owner) =>
      decideRun(workspace, signer, run, { decision, reason, digest: release.digest }),
    withdraw: (stream, revision, signer = owner) =>
      withdrawSignature(workspace, signer, { stream, revision, reason }),
    /** What the gate asks for once a production compaction has passed every verdict. */
    async production(configuration = suite.configuration) {
      const { id } = await startConversation(workspace, gate.app, {
        contract: suite.contract.id,
        configuration,
      });
      await gate.append(id, user('Take in case PV-1042.'), assistant('Done.'));
      await gate.facts(id, { field: 'caseId', value: 'PV-1042' });
      return (await gate.judged(id, { summary: 'Case PV-1042 was taken in.' })).next.kind;
    },
  };
}

const refusal = (promise) =>
  promise.then(
    () => 'accepted',
    ({ code }) => code,
  );

describe('a release', { timeout: 60_000 }, () => {
  test('lets the gate accept unattended for exactly its configuration, until it is withdrawn', async () => {
    const { gate, suite, approve, run, decide, withdraw, production } = await scene();
    await approve();
    const card = await run();
    expect(await production()).toBe('wait');
    expect(await refusal(decide(card, 'release', gate.reviewer))).toBe('role-required');
    expect(await refusal(decide({ ...card, release: { digest: '0' } }))).toBe('record-changed');
    const { revision } = await decide(card);
    expect(await production()).toBe('commit');
    for (const change of [
      { model: 'claude-haiku-5-5' },
      { platform: undefined },
      { system: RawJson.of('Other.') },
      { tools: undefined },
    ])
      expect(await production({ ...suite.configuration, ...change })).toBe('wait');
    await withdraw(card.run, revision);
    expect(await production()).toBe('wait');
    expect(await gate.violations()).toEqual([]);

    const without = (type) => gate.violations((envelope) => (envelope.type === type ? undefined : envelope));
    expect(await without('run.approved')).toContain('run.decided: criteria-not-approved');
    expect(await without('run.decided')).toContain('compaction.opened: not-qualified');
    const otherConfiguration = (envelope) =>
      envelope.meta?.configurationKey
        ? { ...envelope, meta: { ...envelope.meta, configurationKey: '0' } }
        : envelope;
    expect(await gate.violations(otherConfiguration)).toContain('compaction.opened: not-qualified');
  });

  test('ends with a later refusal, or a new contract version', async () => {
    const { gate, suite, approve, run, decide, production } = await scene();
    await approve();
    await decide(await run());
    const { run: later, release } = await run();
    const { revision } = await decide({ run: later, release }, 'refuse');
    expect(await production()).toBe('wait');
    await withdrawSignature(gate.workspace, gate.owner, { stream: later, revision, reason });
    expect(await production()).toBe('commit');
    await gate.approve({ ...suite.contract, intendedUse: 'Wider use.' });
    expect(await production()).toBe('wait');
  });

  test('needs thresholds that were approved before the run, and exactly those', async () => {
    const { gate, suite, approve, run, decide } = await scene();
    await approve();
    const card = await run({ ...suite, thresholds: { ...suite.thresholds, recall: 0.5 } });
    expect(await refusal(approveRun(gate.workspace, gate.owner, card.run, {}))).toBe('run-started');
    expect(await refusal(decide(card))).toBe('criteria-not-approved');
  });

  test.each([
    ['criteria-not-met', DEFECTS.resolvesUnknown, {}],
    ['endpoint-not-named', FAITHFUL, { platform: 'anthropic' }],
  ])('is refused: %s', async (code, model, options) => {
    const { approve, run, decide } = await scene(model, options);
    await approve();
    expect(await refusal(decide(await run()))).toBe(code);
  });

  test('waits for a person where an answer cannot be compared, and falls with their judgement', async () => {
    const { gate, approve, run, decide, withdraw, production } = await scene(REWORDING);
    await approve();
    const card = await run();
    expect(card).toMatchObject({
      outcome: 'failed',
      misses: [{ compacted: { id: 't1:reactions', result: 'undecided' } }],
    });
    const judge = (probes) =>
      adjudicateRun(gate.workspace, gate.reviewer, card.run, { probes, judgement: 'equivalent', reason });
    expect(await refusal(judge(['t1:lot']))).toBe('invalid-field');
    const { revision } = await judge(['t1:reactions']);
    const judged = await readCard(gate.workspace, operator, card.run);
    expect(judged.rows.find(({ row }) => row === 'facts')).toMatchObject({
      adjudicated: 1,
      compacted: { share: 1 },
    });
    await decide(judged);
    expect(await production()).toBe('commit');
    await withdraw(card.run, revision, gate.reviewer);
    expect(await production()).toBe('wait');
    expect((await readCard(gate.workspace, operator, card.run)).outcome).toBe('failed');
    expect(await gate.violations()).toEqual([]);
  });

  test('no one waives an exact answer', async () => {
    const { gate, run } = await scene(DEFECTS.cannotFind);
    const input = { probes: ['t1:lot'], judgement: 'equivalent', reason };
    expect(await refusal(adjudicateRun(gate.workspace, gate.reviewer, (await run()).run, input))).toBe(
      'not-waivable',
    );
  });

  test('a delta review runs only the cases that a change touches, and keeps the rest', async () => {
    const { gate, suite, double, approve, run, decide } = await scene();
    await approve();
    const first = await run();
    await decide(first);
    const review = (plan) =>
      reviewDelta(
        gate.workspace,
        { ...plan, endpoint: double.url, builder: BUILDER_VERSION },
        { scope: 'default' },
      );
    const reprompted = { ...suite, configuration: { ...suite.configuration, system: RawJson.of('Other.') } };
    expect(await review(reprompted)).toMatchObject({
      covered: false,
      kept: [],
      differences: [{ what: 'system' }],
    });
    const reworded = (change) => review({ ...suite, contract: { ...suite.contract, ...change } });
    expect(await reworded({ title: 'Another title' })).toMatchObject({ covered: false, rerun: [] });
    // The checker's prompts give the intended use.
    expect(await reworded({ intendedUse: 'Wider use.' })).toMatchObject({ covered: false, kept: [] });

    const changed = { ...suite, cases: [suite.cases[0], { ...suite.cases[1], tools: {} }] };
    expect(await review(changed)).toMatchObject({
      covered: true,
      kept: ['corrected-case'],
      rerun: [{ case: 'cancelled-action' }],
    });
    const paid = double.requests.length;
    const second = await run(changed, { since: first.run });
    expect(second).toMatchObject({
      outcome: 'passed',
      trials: { ended: 2, carried: 1 },
      measures: first.measures,
    });
    expect(JSON.stringify(double.requests.slice(paid))).not.toContain('004417');
    const carried = async (type) => (await gate.envelopes(type)).filter(({ meta }) => meta.carried).length;
    expect(await carried('run.asked')).toBeGreaterThan(0);
    expect(await carried('run.asked')).toBe(await carried('run.answered'));
    expect(await gate.violations()).toEqual([]);
  });
});
