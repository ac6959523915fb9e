import { parseContract } from '@palimpsest/checks';
import { messageOf } from '@palimpsest/claude';
import { RULES_VERSION } from '@palimpsest/domain';
import { recordAppEvent } from '@palimpsest/events';
import { subjectStream } from '@palimpsest/gate';
import { askLedger, type QuestionParameters, questionNamed } from '@palimpsest/inspection';
import { SAMPLE_CASE, runSample } from '@palimpsest/jobs';
import { RawJson } from '@palimpsest/json';
import { NO_STREAM } from '@palimpsest/ledger';
import { openWorkspace } from '@palimpsest/operations';
import { namedStream, operator, type Workspace } from '@palimpsest/runtime';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { subjectRegistrations } from '../../libs/gate/src/conversations/subjects.js';
import { CONFIGURATION } from '../../libs/jobs/src/sample/case.js';
import { inScratchFolder, measureCommand } from './command.js';
import { atMost, compareTimes, median, type Result, timed } from './measure.js';

const SMALL = 10_000;
const MESSAGES_A_CASE = 93;
const CASES_AT_ONCE = 50;
const CONTRACT = 'contracts/pharmacovigilance-intake.yaml';
const MORE: Record<string, QuestionParameters> = { dependents: { model: CONFIGURATION.model } };

const event = (type: string, header: object, body: object = {}) => ({
  type,
  ...header,
  body: JSON.stringify(body),
});

/** A hundred events in the sample's own scope, with its model: a conversation, a compaction and an app's event. */
async function addCase({ ledger }: Workspace, number: number): Promise<void> {
  const name = `OTHER-${number}`;
  const subjects = [subjectStream(ledger, 'default', name)];
  const message = messageOf('user', `About ${name}.`).value;
  const covers = { summary: null, spans: [[3, MESSAGES_A_CASE + 2]], count: MESSAGES_A_CASE };
  const kept = { summary: null, spans: [], count: 0 };
  const events = [
    event('conversation.started', { meta: { source: 'api' } }, { name }),
    event('conversation.configured', { meta: { builder: 1 } }, { model: CONFIGURATION.model }),
    event('conversation.linked', { outcome: 'opened', meta: {}, subjects }, { names: [name] }),
    ...Array.from({ length: MESSAGES_A_CASE }, () =>
      event('message.appended', { meta: { role: 'user' } }, { message }),
    ),
    event(
      'compaction.ungated',
      { outcome: 'on-demand', meta: { covers, kept, summarised: true } },
      { message },
    ),
    event('message.appended', { meta: { role: 'user', late: true } }, { message }),
  ];
  const audit = event('app.recorded', { subjects }, { stream: 'audit', type: 'filed', data: {} });
  await ledger.append({
    actor: operator.actor,
    rules: RULES_VERSION,
    writes: [
      ...(await subjectRegistrations(ledger, 'default', [name])),
      { stream: namedStream(ledger, 'conv', 'default', name), scope: 'default', expected: NO_STREAM, events },
      {
        stream: namedStream(ledger, 'app', 'default', 'audit'),
        scope: 'default',
        expected: 'any',
        events: [audit],
      },
    ],
  });
}

/** The sample case lies in the middle of the others. */
async function ledgerOf(folder: string, size: number): Promise<Workspace> {
  const workspace = await openWorkspace({
    data: join(folder, 'data'),
    keys: join(folder, 'keys'),
    create: {},
  });
  let cases = 0;
  const fill = async (until: number) => {
    while ((await workspace.ledger.size()) < until)
      await Promise.all(Array.from({ length: CASES_AT_ONCE }, () => addCase(workspace, cases++)));
  };
  await fill(size / 2);
  const { conversation } = await runSample(
    workspace,
    parseContract(readFileSync(CONTRACT, 'utf8'), CONTRACT),
  );
  await recordAppEvent(workspace, operator, 'audit', {
    type: 'filed',
    data: RawJson.of({}),
    subjects: [SAMPLE_CASE],
    derivedFrom: [RawJson.of(conversation)],
  });
  await fill(size);
  await workspace.projections.catchUp();
  return workspace;
}

export const run = ({ quick }: { quick: boolean }): Promise<Result[]> =>
  inScratchFolder((folder) => measure(folder, quick));

async function measure(folder: string, quick: boolean): Promise<Result[]> {
  const size = quick ? 50_000 : 1_000_000;
  const small = await ledgerOf(join(folder, 'small'), SMALL);
  const large = await ledgerOf(join(folder, 'large'), size);
  const compare = (rounds: number, work: (workspace: Workspace) => Promise<unknown>) =>
    compareTimes(
      rounds,
      'wall',
      () => timed(() => work(large)),
      () => timed(() => work(small)),
    );
  const queryIn = (name: string) => async () => {
    const query = ['query', 'SELECT * { ?s a pal:Commit }', '--subject', SAMPLE_CASE];
    // The query runs in a further process, whose CPU time cannot be had.
    return { wall: 1000 * measureCommand(join(folder, name), ...query).seconds };
  };
  try {
    // A question takes about a millisecond, so the first would otherwise be timed on cold code.
    await compare(301, (workspace) =>
      askLedger(workspace, operator, questionNamed('touched'), { subject: SAMPLE_CASE }),
    );
    const questions = [];
    for (let number = 1; number <= 20; number++) {
      const { name } = questionNamed(String(number));
      const parameters = { subject: SAMPLE_CASE, ...MORE[name] };
      questions.push({
        name,
        ...(await compare(quick ? 61 : 301, (workspace) =>
          askLedger(workspace, operator, questionNamed(name), parameters),
        )),
      });
    }
    const worst = questions.reduce((one, other) => (other.ratio > one.ratio ? other : one));
    const sparql = await compareTimes(quick ? 3 : 5, 'wall', queryIn('large'), queryIn('small'));
    const sizes = `${size.toLocaleString('en')} events to ${SMALL.toLocaleString('en')}`;
    return [
      atMost(
        `A question about one case, ${sizes}: the worst of them`,
        worst.ratio,
        2,
        `${worst.name}: ${worst.detail}; the median is ${median(questions.map(({ ratio }) => ratio)).toFixed(2)}x`,
      ),
      atMost(`palimpsest query about one case, ${sizes}`, sparql.ratio, 2, sparql.detail),
    ];
  } finally {
    await Promise.all([small.close(), large.close()]);
  }
}
