import {
  adjudicate,
  approveContract,
  commitCompaction,
  decide,
  proposeContract,
  readCompaction,
  recordAttempt,
  recordProbeAnswer,
  takeSnapshot,
} from '@palimpsest/gate';
import { authenticate, createAccount, findAccount, grantRole, revokeRole } from '@palimpsest/identity';
import { RawJson } from '@palimpsest/json';
import { readDossier, reviewAcceptance, reviewTrail, withdrawSignature } from '@palimpsest/review';
import { operator } from '@palimpsest/runtime';
import { callerOf } from '../../../libs/identity/src/credentials/authenticate.js';
import { answerProbes, scriptedSummary } from '../../support/scripted.js';
import { rootUpTo } from '../../../libs/review/src/trail-pins.js';
import { contractWith } from '../../support/gate.js';
import { PASSWORD, scratchServer } from '../../support/server.js';

/** The case that holds each planted answer. NEAR holds what must stay out of them, and so does CASE in another scope. */
export const CASE = 'PV-1042';
export const NEAR = 'PV-10420';
export const MODEL = 'claude-sonnet-5-5';
export const FORMULA = '=HYPERLINK("x")';

export const user = (content) => ({ role: 'user', content });
const assistant = (content) => ({ role: 'assistant', content });
const block = (content) => ({ type: 'compaction', content, signature: `signed ${content}` });
const letter = (title) => ({
  type: 'document',
  title,
  source: { type: 'text', media_type: 'text/plain', data: 'Seen.' },
});
const faithful = (id, dose = '5 mg') => `Case ${id}: the dose is ${dose}.`;
const OVERLOADED = {
  status: 529,
  response: RawJson.of({ type: 'error', error: { type: 'overloaded_error' } }),
};

/** A server whose ledger has, for each question, an answer and something that only looks like one. */
export async function plantedLedger(cleanUp) {
  let time = Date.parse('2026-03-09T09:00:00.000Z');
  const server = await scratchServer({ cleanUp, clock: () => new Date(time) });
  const { workspace } = server;
  const pass = (seconds) => void (time += seconds * 1000);
  const ago = (seconds) => new Date(time - seconds * 1000).toISOString();
  const app = await server.as('app', { name: 'intake-agent' });
  const agent = await authenticate(workspace, app.token);
  /** The positions of what was planted. */
  const at = {};
  async function latest(type) {
    let found;
    for await (const page of workspace.ledger.read({ bodies: false }))
      found = page.findLast(({ envelope }) => envelope.type === type)?.envelope ?? found;
    return found;
  }

  async function person(username, name, ...grants) {
    const { stream } = await createAccount(workspace, operator, { username, name, grants });
    return {
      caller: callerOf(await findAccount(workspace, stream), new Date(time)),
      name,
      method: 'password',
      zone: 'UTC',
    };
  }
  const owner = await person('owner', 'Sample Owner', { role: 'validation-owner' });
  const reviewer = await person(
    'reviewer',
    'Sample Reviewer',
    { role: 'reviewer' },
    { role: 'reviewer', scope: 'secret-study' },
  );

  async function approve(id, policy, reason) {
    const { digest } = await proposeContract(workspace, agent, {
      contract: contractWith(policy, { id }),
      reason,
    });
    return (await approveContract(workspace, owner, id, { digest })).position;
  }
  await approve('signed', { signatures: ['reviewer'], maxAttempts: 2 }, 'First.');
  at.approval = await approve('signed', { signatures: ['reviewer'], maxAttempts: 3 }, 'One more try.');
  await proposeContract(workspace, agent, {
    contract: contractWith({ maxAttempts: 4 }, { id: 'signed' }),
    reason: 'Never approved.',
  });
  await approve('sampled', { samplePercent: 100 });
  await approve('one-try', { maxAttempts: 1, signatures: ['reviewer'] });
  await approve('shadow', { mode: 'shadow' });

  async function start(id, subject, contract, { model = MODEL, client = app } = {}) {
    await client.ok('/v1/conversations', { id, subjects: [subject], contract, configuration: { model } });
    const post = (step, body) => client.ok(`/v1/conversations/${id}/${step}`, body);
    const say = (message, more) => post('messages', { messages: [message], ...more });
    return { id, post, say };
  }
  async function intake(id, subject, contract, options) {
    const chat = await start(id, subject, contract, options);
    const { revision: message } = await chat.say(user(`Take in case ${subject}. The dose is 5 mg.`));
    await chat.say(assistant('Done.'));
    await chat.post('facts', {
      facts: [
        { field: 'caseId', value: subject, message },
        { field: 'dose', value: '5 mg', message },
      ],
    });
    return chat;
  }
  const snapshot = async (chat, keep = 0) =>
    (await probe(await takeSnapshot(workspace, agent, chat.id, { keep, pins: false }))).id;
  const attempt = (id, summary) => recordAttempt(workspace, agent, id, scriptedSummary(summary));
  const probe = (view, valueOf) => answerProbes(workspace, agent, view, valueOf);
  const digestOf = async (id) => (await readCompaction(workspace, agent, id)).review.digest;
  const sign = async (id) =>
    decide(workspace, reviewer, id, { decision: 'approve', reason: 'Complete.', digest: await digestOf(id) });
  const commit = (id) => commitCompaction(workspace, agent, id);
  async function compact(chat, summary, valueOf) {
    const id = await snapshot(chat);
    await probe(await attempt(id, summary), valueOf);
    return id;
  }

  // Signed, at the third attempt. A probe errs, and a correction then voids the verdicts.
  const main = await intake('main', CASE, 'signed');

  await main.post('actions', { key: 'early', tool: 'lookup_product' });
  const attached = await main.say(user([letter('letter.pdf'), { type: 'text', text: 'The letter came.' }]));
  at.attached = attached.position;
  at.letter = (await main.post('evidence', { name: 'letter.pdf', message: attached.revision })).position;
  await main.post('evidence', { name: 'letter.pdf.bak', text: 'Never shown to the model.' });
  await main.say(assistant('Noted.'));
  const gated = await snapshot(main);
  at.kept = (await main.say(user([letter('later.pdf')]))).position;
  await recordAttempt(workspace, agent, gated, OVERLOADED);
  pass(5);
  await attempt(gated, 'A case was discussed; the dose is 5 mg.');
  const third = await attempt(
    gated,
    `${faithful(CASE)} Causality is possible. lookup_product is still to do.`,
  );
  await recordProbeAnswer(workspace, agent, gated, OVERLOADED);
  pass(5);
  await probe(await readCompaction(workspace, agent, third.id));
  await main.post('facts', { field: 'causality', value: 'possible', evidence: 'letter.pdf' });
  await probe(await readCompaction(workspace, agent, gated));
  await sign(gated);
  await commit(gated);
  await main.say(assistant('Submitting.'));
  const submit = { key: 'submit', tool: 'submit_report' };
  const intent = await main.post('actions', submit);
  at.submit = intent.position;
  await main.post('actions', {
    key: 'submit',
    authorization: { by: 'person', name: 'Sample Physician' },
    state: 'issued',
  });
  await main.post('actions', { key: 'early', authorization: { by: 'policy' }, state: 'issued' });
  await main.post('actions', { key: 'early', state: 'completed' });
  await main.say(user('Did it go?'));
  await main.post('rollback', { reason: 'To check the letter.' });
  await app.post('/v1/conversations/main/actions', { key: 'submit', state: 'issued' });
  await main.post('actions', { key: 'submit', state: 'intended', reconciled: true });
  at.again = (await main.post('actions', { key: 'submit', state: 'issued' })).position;
  const audit = (stream, body) => app.ok(`/v1/streams/${stream}/events`, { data: {}, ...body });
  const filed = await audit('gateway', { type: 'filed', subjects: [CASE], derivedFrom: [intent.position] });
  await audit('billing', {
    type: FORMULA,
    subjects: [CASE],
    derivedFrom: [filed.position],
    occurredAt: ago(-600),
  });
  await audit('gateway', { type: 'unrelated', subjects: [NEAR], occurredAt: ago(30) });

  // A wrong probe answer is waived, and the approval is later withdrawn. For NEAR, the same failure stands.
  const wrongDose = ({ field, expected }) => (field === 'dose' ? '50 mg' : expected);
  async function judge(chat, subject, judgement, reason) {
    const id = await compact(chat, faithful(subject), wrongDose);
    await adjudicate(workspace, reviewer, id, {
      kind: 'state',
      digest: await digestOf(id),
      judgements: [{ judgement, reason }],
    });
    return id;
  }
  await sign(
    await judge(await intake('waived', CASE, 'one-try'), CASE, 'label-wrong', 'The label is stale.'),
  );
  const approval = await latest('compaction.decided');
  await withdrawSignature(workspace, reviewer, { ...approval, reason: 'Signed in haste.' });
  await judge(await intake('upheld', CASE, 'one-try'), CASE, 'not-equivalent', 'Ten times the dose.');

  // Accepted unattended twice. Only the first has been reviewed.
  const sampled = await intake('sampled', CASE, 'sampled', { model: `${MODEL}-mini` });
  const unattended = await compact(sampled, faithful(CASE));
  await commit(unattended);
  const { sample } = await readDossier(workspace, reviewer.caller, unattended);
  await reviewAcceptance(workspace, reviewer, unattended, {
    digest: sample.digest,
    conclusion: 'no-issues',
    statement: 'Fine.',
  });
  await sampled.say(user('Go on.'));
  await commit(await compact(sampled, `${faithful(CASE)} Again.`));

  const shadow = await intake('shadow', CASE, 'shadow');
  await commit(await compact(shadow, 'Nothing of note.'));

  // A client's own compactions, four in a row. The lot is lost at the third.
  const own = await start('own', CASE);
  const exchange = (chat, messages, reply, more) =>
    chat.post('exchanges', {
      request: { model: MODEL, messages },
      status: 200,
      response: assistant(reply),
      ...more,
    });
  await exchange(own, [user('The lot is LOT-4471, given on 3 March 2026.')], 'Noted.');
  for (const [round, summary] of [
    'LOT-4471 on 2026-03-03.',
    'Lot lot-4471.',
    'Lots LOT-44710 and LOT-4471-B.',
    'A lot.',
  ].entries())
    await exchange(own, [assistant([block(summary)]), user(`Round ${round}.`)], 'Going on.');

  // A candidate is sent before it is accepted, while the ledger is away.
  const hasty = await intake('hasty', CASE, 'signed');
  const unjudged = await attempt(await snapshot(hasty), faithful(CASE));
  pass(600);
  await exchange(
    hasty,
    [
      assistant(
        [block(faithful(CASE))].map((each) => ({ ...each, signature: 'scripted-sample-not-from-claude' })),
      ),
      user('Next.'),
    ],
    'Yes.',
  );
  at.late = (await hasty.say(user('Sent late.'), { late: true, occurredAt: ago(300) })).position;
  await hasty.say(assistant('Slow clock.'), { occurredAt: ago(61) });
  await hasty.say(user('Close enough.'), { occurredAt: ago(60) });

  const near = await intake('near', NEAR, 'sampled');
  await near.post('evidence', {
    name: 'letter.pdf',
    message: (await near.say(user([letter('letter.pdf')]))).revision,
  });
  await near.say(assistant('Late here too.'), { late: true, occurredAt: ago(100) });
  await commit(await compact(near, faithful(NEAR)));
  const outsider = await server.as('app', { scope: 'secret-study', name: 'secret-agent' });
  await exchange(
    await start('secret', CASE, undefined, { client: outsider }),
    [assistant([block('Secret.')]), user('Hi.')],
    'Hi.',
  );

  const signer = await server.person('reviewer', { name: 'Sample Signer' });
  const hidden = await server.person('reviewer', { name: 'Secret Signer', scope: 'secret-study' });
  for (const { username } of [signer, hidden])
    await server.client().post('/v1/sessions', { username, password: 'a wrong password' });
  await server.client().ok('/v1/sessions', { username: signer.username, password: PASSWORD });

  async function review(from, to, statement) {
    const digest = await rootUpTo(workspace.ledger, to);
    await reviewTrail(workspace, reviewer, {
      scope: 'default',
      from,
      to,
      digest,
      conclusion: 'no-issues',
      statement,
    });
    return latest('trail.reviewed');
  }
  await review(0, at.submit, 'Read in full.');
  await withdrawSignature(workspace, reviewer, {
    ...(await review(at.submit + 1, at.late, 'Skimmed.')),
    reason: 'Only skimmed.',
  });

  await person('locum', 'Sample Locum', { role: 'inspector' });
  pass(86_400);
  await revokeRole(workspace, operator, 'locum', { role: 'inspector' });
  pass(86_400);
  await grantRole(workspace, operator, 'locum', { role: 'monitor' });

  // It has expired by now. Reading settles that before the server's own sweep can.
  await readCompaction(workspace, agent, unjudged.id);

  const inspector = await server.as('inspector');
  const ask = (name, parameters = {}, client = inspector) =>
    client.ok(`/v1/questions/${name}?${new URLSearchParams(parameters)}`);
  return { server, app, inspector, at, ask, gated, latest };
}

/** The cells of an answer's rows, in these columns. `position` is that of the row's evidence. */
export const table = ({ rows }, ...keys) =>
  rows.map(({ cells, evidence }) => keys.map((key) => (key === 'position' ? evidence.position : cells[key])));
