import { checkContract, formatAnswer } from '@palimpsest/checks';
import { recordAppEvent } from '@palimpsest/events';
import {
  appendMessages,
  approveContract,
  commitCompaction,
  proposeContract,
  recordAction,
  recordAttempt,
  recordFacts,
  recordProbeAnswer,
  startConversation,
  takeSnapshot,
} from '@palimpsest/gate';
import { authenticate, createAccount, createToken, findAccount, setPassword } from '@palimpsest/identity';
import { RawJson } from '@palimpsest/json';
import { openWorkspace } from '@palimpsest/operations';
import { bodyAt, operator, storedEvents } from '@palimpsest/runtime';
import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { startServer } from '../../../apps/server/src/server.js';
import { callerOf } from '../../../libs/identity/src/credentials/authenticate.js';
import { literalAnswer } from '../../support/scripted.js';
import { MODEL, prose, replyOf, times, turn, turns } from './content.js';

export const PASSWORD = 'a password for benchmarks only';
/** The case, and the name, of the conversation that grows with the world. */
export const LONG = 'PV-1042';
const PEOPLE = { reviewer: 'reviewer', owner: 'validation-owner', 'second-owner': 'application-owner' };
const POLICIES = { unattended: [], signed: ['reviewer'] };

export const raw = (value) => RawJson.of(value);

/** An app's calls, straight to the library. */
const libraryApp = (workspace, app) => ({
  start: (body) => startConversation(workspace, app, body),
  messages: (id, { messages }) => appendMessages(workspace, app, id, { messages: messages.map(raw) }),
  facts: (id, { facts }) => recordFacts(workspace, app, id, { facts: facts.map(raw) }),
  actions: (id, body) => recordAction(workspace, app, id, body),
  compactions: (id, body) => takeSnapshot(workspace, app, id, body),
  attempts: (id, body) => recordAttempt(workspace, app, id, { ...body, response: raw(body.response) }),
  probes: (id, body) => recordProbeAnswer(workspace, app, id, { ...body, response: raw(body.response) }),
  commit: (id) => commitCompaction(workspace, app, id),
  events: (name, body) => recordAppEvent(workspace, app, name, { ...body, data: raw(body.data) }),
});

/** The same calls over HTTP. */
function httpApp(call) {
  const under = (kind, ...steps) =>
    steps.map((step) => [step, (id, body = {}) => call(`/v1/${kind}/${id}/${step}`, body)]);
  return Object.fromEntries([
    ['start', (body) => call('/v1/conversations', body)],
    ...under('conversations', 'messages', 'facts', 'actions', 'compactions'),
    ...under('compactions', 'attempts', 'probes', 'commit'),
    ...under('streams', 'events'),
  ]);
}

const callAs =
  (url, token) =>
  async (path, body?, type = 'application/json') => {
    const response = await fetch(url + path, {
      method: body === undefined ? 'GET' : 'POST',
      headers: { authorization: `Bearer ${token}`, ...(body && { 'content-type': type }) },
      body: Buffer.isBuffer(body) ? body : JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${path} gave ${response.status}: ${await response.text()}`);
    const isJson = /^application\/json/.test(response.headers.get('content-type'));
    return isJson ? response.json() : response.arrayBuffer();
  };

export async function act(app, id) {
  const key = randomUUID();
  await app.actions(id, { key, tool: 'file_note', authorization: { by: 'policy' } });
  for (const state of ['issued', 'completed', 'committed']) await app.actions(id, { key, state });
}

/** Gives the conversation's stream. */
export async function openCase(app, name, contract, length = 1) {
  const configuration = { model: MODEL };
  const { stream } = await app.start({ id: name, subjects: [name], contract, configuration });
  await app.messages(stream, { messages: [...turn(`Take in ${name}. The dose is 5 mg.`), ...turns(length)] });
  await app.facts(stream, {
    facts: Object.entries({ caseId: name, dose: '5 mg' }).map(([field, value]) => ({ field, value })),
  });
  return stream;
}

/** The gate's whole loop: to the commit or, under the contract `signed`, until it waits for a person. */
export async function compact({ workspace }, app, id, name) {
  const answer = (block, reason) => ({ status: 200, response: replyOf(block, reason) });
  const content = `Case ${name}: the dose is 5 mg. ${prose(10).replace(/(lot|on) [^.]*\d\.|\d+ kg\./g, 'too.')}`;
  let view = await app.compactions(id, { keep: 0 });
  while (view.next.request) {
    const { kind, purpose, issued } = view.next;
    if (kind === 'summary') {
      view = await app.attempts(
        view.id,
        answer({ type: 'compaction', content, signature: 'x' }, 'compaction'),
      );
    } else if (purpose === 'recall') {
      const { value } = await bodyAt(storedEvents(workspace.ledger, view.conversation), issued);
      const text = formatAnswer(value.probe, ({ expected }) => expected);
      view = await app.probes(view.id, answer({ type: 'text', text }, 'end_turn'));
    } else view = await app.probes(view.id, literalAnswer(view.next));
  }
  if (view.next.kind === 'commit') return app.commit(view.id);
  if (view.review) return view;
  throw new Error(`The gate stopped: ${JSON.stringify(view.verdicts)}`);
}

/** Twenty messages, an action, an app's event and a compaction. */
export async function round(world, app, id, name) {
  await app.messages(id, { messages: turns(5) });
  await act(app, id);
  await app.events('audit', { type: 'filed', data: { note: prose(1) }, subjects: [name] });
  return compact(world, app, id, name);
}

/** A case of so many rounds. Gives its stream, and its last compaction. */
export async function longCase(world, name, rounds) {
  const id = await openCase(world.library, name, 'unattended');
  let last;
  for (let done = 0; done < rounds; done++) last = await round(world, world.library, id, name);
  return { id, last };
}

async function enrol(workspace) {
  for (const [username, role] of Object.entries(PEOPLE)) {
    await createAccount(workspace, operator, { username, grants: [{ role }] });
    await setPassword(workspace, operator, username, PASSWORD);
  }
  /** A person who has just given their password, which is slow by design. */
  return async (name) => {
    const caller = callerOf(await findAccount(workspace, name), new Date());
    return { caller, name, method: 'password', zone: 'UTC' };
  };
}

/** A served ledger in which one conversation's length, and the number of other cases, grow with `size`. */
export async function buildWorld(folder: string, size: number) {
  mkdirSync(folder, { recursive: true });
  const location = { data: join(folder, 'data'), keys: join(folder, 'keys') };
  const workspace = await openWorkspace({ ...location, create: {} });
  const signer = await enrol(workspace);
  const { token } = await createToken(workspace, operator, { role: 'app', name: 'app' });
  const app = await authenticate(workspace, token);
  for (const [id, signatures] of Object.entries(POLICIES)) {
    const fields = { caseId: { type: 'identifier' }, dose: { type: 'quantity' } };
    const terms = { id, workflow: 'Intake', intendedUse: 'Benchmarks', risk: 'low', fields };
    const contract = checkContract({ ...terms, policy: { signatures } });
    await approveContract(
      workspace,
      await signer('owner'),
      id,
      await proposeContract(workspace, app, { contract }),
    );
  }

  const library = libraryApp(workspace, app);
  const world = { folder, size, location, workspace, signer, token, library };
  const waiting = async (name) => compact(world, library, await openCase(library, name, 'signed'), name);
  const [{ id, last }] = await Promise.all([
    longCase(world, LONG, 1 + size),
    ...times(1 + 2 * size, (n) => waiting(`PV-${200_000 + n}`)),
  ]);
  await workspace.projections.catchUp();

  const consoleFolder = resolve('dist/console');
  const server = await startServer(workspace, { consoleFolder, verifyMinutes: 0, log() {} });
  const as = {};
  for (const [user, role] of Object.entries(PEOPLE))
    as[user] = callAs(server.url, (await createToken(workspace, operator, { role, name: user, user })).token);
  as.monitor = callAs(
    server.url,
    (await createToken(workspace, operator, { role: 'monitor', name: 'monitor' })).token,
  );
  // This starts the server's background process.
  await as.reviewer(`/v1/questions/touched?subject=${LONG}`);
  return Object.assign(world, {
    id,
    last,
    url: server.url,
    as,
    http: httpApp(callAs(server.url, token)),
    /** A new name in the world's folder. */
    path: (extension = '') => join(folder, randomUUID() + extension),
    close: () => server.close().then(() => workspace.close()),
  });
}
