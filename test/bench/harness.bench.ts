import { LISTED_PRICES } from '@palimpsest/claude';
import { openWorkspace } from '@palimpsest/operations';
import { planRun, qualify, readSuite } from '@palimpsest/qualification';
import { bodyOf, operator, storedEvents } from '@palimpsest/runtime';
import { join } from 'node:path';
import { buildCard } from '../../libs/qualification/src/card/build.js';
import { figuresOf } from '../../libs/qualification/src/card/figures.js';
import { readRecord } from '../../libs/qualification/src/score/record.js';
import { scoreProbes } from '../../libs/qualification/src/score/score.js';
import { answering, directEndpoint } from '../e2e/qualify/model.js';
import { inScratchFolder } from './command.js';
import { atMost, compareTimes, type Result, timed } from './measure.js';

/** One answer in ten is wrong, and most of the rest are right in other words, so the oracle must compare them. */
function unevenModel() {
  let asked = 0;
  return answering((_question, answer) => {
    if (++asked % 10 === 0) return asked % 20 === 0 ? null : 'LOT-9';
    return typeof answer === 'string'
      ? answer.replace(' mg', 'mg').replace('2026-03-03', '3 March 2026')
      : answer;
  });
}

/** A run of this many probes: twelve real trials, and copies of their events. */
async function recordedRun(workspace, probes: number) {
  const { suite } = await readSuite('suites/pharmacovigilance-intake/suite.yaml');
  const real = { ...suite, drills: [], cases: suite.cases.slice(0, 1), trials: suite.trials.slice(0, 12) };
  const endpoint = directEndpoint(unevenModel());
  const { url } = endpoint;
  const sample = await planRun(workspace, real, url, {});
  await qualify(workspace, sample, endpoint);

  const copies = Math.ceil(probes / (12 * 2 * real.cases[0].labels.length));
  const trials = Array.from({ length: copies }, (_, copy) =>
    real.trials.map((trial) => ({ ...trial, length: 12 + copy })),
  ).flat();
  const { run } = await planRun(workspace, { ...real, trials }, url, {});
  const events = [];
  for await (const page of storedEvents(workspace.ledger, sample.run.stream).events({}))
    events.push(...page.filter(({ envelope }) => envelope.meta?.trial !== undefined));
  await workspace.streams.transact(run, operator, (transaction) => {
    transaction.record({ type: 'run.started', meta: {}, body: {} });
    for (let copy = 0; copy < copies; copy++) {
      for (const event of events) {
        const { type, outcome, meta, relies } = event.envelope;
        transaction.record({
          type,
          outcome,
          relies,
          meta: { ...meta, trial: copy * 12 + meta.trial },
          body: bodyOf(event),
        });
      }
    }
  });
  return run.stream;
}

export async function run({ quick }: { quick: boolean }): Promise<Result[]> {
  const results: Result[] = [];
  for (const probes of quick ? [10_000] : [10_000, 100_000]) {
    await inScratchFolder(async (folder) => {
      const workspace = await openWorkspace({
        data: join(folder, 'data'),
        keys: join(folder, 'keys'),
        create: {},
      });
      const { ledger } = workspace;
      const stream = await recordedRun(workspace, probes);
      const read = async () => {
        for await (const page of ledger.readStream(stream)) for (const { body } of page) JSON.parse(body);
      };
      const standing = {
        run: stream,
        endpoint: 'unnamed',
        marks: {},
        contract: {},
        release: {},
        earlierRuns: [],
      };
      const ways = {
        Score: (record) => figuresOf(record, scoreProbes(record)),
        'Score and price': (record) => buildCard(record, standing, LISTED_PRICES),
      };
      for (const [name, work] of Object.entries(ways)) {
        const { ratio, detail } = await compareTimes(
          5,
          'cpu',
          () => timed(async () => work(await readRecord(ledger, stream))),
          () => timed(read),
        );
        results.push(atMost(`${name} ${probes} recorded probes / read and parse them`, ratio, 3, detail));
      }
      await workspace.close();
    });
  }
  return results;
}
