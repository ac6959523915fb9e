import { audit, Palimpsest } from '@palimpsest/client';
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { connect, createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { build } from 'rolldown';
import { expect, onTestFinished, test, vi } from 'vitest';
import { isGates } from '../e2e/client/gating.js';
import { all, textOf } from '../e2e/client/support.js';
import { startClaudeDouble } from '../support/claude/server.js';
import { BIN, scratchCli } from '../support/cli.js';
import { fixtureStore } from '../support/postgres-schemas.js';
import { findPython } from '../support/python.js';
import { serverProcess } from '../support/server-process.js';
import { prepareLedger } from './load.js';
import { chances, isLongRun, ROUNDS } from './rounds.js';

const python = findPython('anthropic');
const KILLS = isLongRun ? ROUNDS : 200;
/** Each is drawn in proportion to how often it stands here. Those that are slow to start stand least. */
const VICTIMS = [
  'server',
  'app',
  'app',
  'app',
  'recording',
  'recording',
  'recording',
  'gating',
  'gating',
  'gating',
];
/** A kill comes as Claude gets a turn or a request of the gate's, or amid the traffic with the ledger and proxies. */
const MOMENTS = ['turn', 'turn', 'gate', 'bytes', 'bytes'];
const PATHS = ['audit', 'spooled', 'gate', 'recording', 'gating', 'managed', ...(python ? ['python'] : [])];

/** Gives a process one address through all its lives. `onBytes` is told of whatever passes, in either direction. */
async function fixedAddress(urlNow, onBytes) {
  const server = createServer((near) => {
    const far = connect(Number(new URL(urlNow()).port), '127.0.0.1');
    for (const [from, to] of [
      [near, far],
      [far, near],
    ])
      from
        .setNoDelay()
        .on('data', onBytes)
        .on('error', () => to.destroy())
        .on('close', () => to.end())
        .pipe(to);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

/** A process that can be killed and started again. One that serves prints its URL first. */
function mortal(argsNow, env, { serves = true } = {}) {
  let child, exit;
  const self = {
    url: '',
    async start() {
      child = spawn(process.execPath, argsNow(), { env, stdio: ['ignore', 'pipe', 'ignore'] });
      exit = once(child, 'close');
      if (serves) self.url = JSON.parse((await once(createInterface(child.stdout), 'line'))[0]).url;
    },
    signal: (name) => child.kill(name),
    async kill() {
      child?.kill('SIGKILL');
      return (await exit)?.[0];
    },
  };
  onTestFinished(self.kill);
  return self;
}

/** Starts the Python app, which starts again by itself after each SIGKILL. */
async function pythonApp(claude, env) {
  const script = fileURLToPath(new URL('calling_app.py', import.meta.url));
  const options = { env: { ...env, PYTHONPATH: 'clients/python/src' }, stdio: ['pipe', 'pipe', 'ignore'] };
  const child = spawn(python, [script, claude], options);
  const exit = once(child, 'close');
  const end = () => (child.stdin.end(), exit);
  onTestFinished(end);
  await once(child.stdout, 'data');
  return { signal: (name) => child.stdin.write(`${name}\n`), end };
}

/** Returns, for each call that the ledger has opened, its conversation, its last turn, and how it stands. */
async function callsIn(ledger) {
  const events = (await all(ledger.events({ bodies: true }))).map(({ envelope, body }) => ({
    ...envelope,
    body,
  }));
  const at = new Map(events.map((event) => [`${event.stream}/${event.revision}`, event]));
  const closed = new Set(events.map(({ stream, meta }) => `${stream}/${meta?.closes}`));
  const gaps = new Set();
  for await (const { id, gaps: count } of ledger.conversations())
    for (const { revision } of count > 0 ? (await ledger.gaps(id)).gaps : []) gaps.add(`${id}/${revision}`);
  return events
    .filter(({ type }) => type === 'exchange.opened')
    .map(({ stream, revision, meta, body }) => {
      const last = body.messages?.at(-1) ?? at.get(`${stream}/${meta.sent?.spans.at(-1)?.[1]}`)?.body.message;
      const key = `${stream}/${revision}`;
      return {
        conversation: at.get(`${stream}/0`).body.name,
        turn: meta.issued === undefined ? last && textOf(last) : undefined,
        isAnswered: closed.has(key),
        isGap: gaps.has(key),
        late: meta.late,
      };
    });
}

test(
  `every request that Claude gets is answered or a gap, though the apps, the proxies and the server are killed ${KILLS} times`,
  { timeout: KILLS * 10_000 },
  async () => {
    const cli = scratchCli();
    Object.assign(cli.env, { PALIMPSEST_STORE: await fixtureStore(), XDG_DATA_HOME: cli.path('home') });
    const tokens = await prepareLedger(cli);
    const traffic = new EventEmitter();
    const onBytes = () => traffic.emit('bytes');
    const claude = await startClaudeDouble({
      hold: (request) => void traffic.emit(isGates({ request }) ? 'gate' : 'turn'),
    });
    onTestFinished(() => claude.close());
    const server = await serverProcess(cli).start();
    const connection = { url: await fixedAddress(() => server.url, onBytes), token: tokens.app };
    const env = { ...cli.env, PALIMPSEST_URL: connection.url, PALIMPSEST_TOKEN: tokens.app };
    const proxy = (...more) =>
      mortal(() => [BIN, 'proxy', '--json', '--port', '0', '--upstream', claude.url, ...more], env);
    const [recording, gating] = [proxy(), proxy('--gate')];
    await Promise.all([recording.start(), gating.start()]);
    const proxies = {
      recording: await fixedAddress(() => recording.url, onBytes),
      gating: await fixedAddress(() => gating.url, onBytes),
    };
    // One file with all its packages starts much sooner.
    const [input, file] = [fileURLToPath(new URL('calling-app.ts', import.meta.url)), cli.path('app.mjs')];
    await build({
      input,
      platform: 'node',
      tsconfig: 'tsconfig.json',
      output: { file, codeSplitting: false },
    });
    const settings = { ledger: connection, claude: claude.url, proxies, spool: cli.path('spool') };
    let life = 0;
    const app = mortal(() => [file, JSON.stringify({ ...settings, life: life++ })], env, { serves: false });
    const other = python && (await pythonApp(claude.url, env));
    await app.start();
    const signalApps = (name) => [app, other].forEach((each) => each?.signal(name));

    const victims = { server, app, recording, gating };
    const draws = chances(2 * KILLS);
    for (let round = 0; round < KILLS; round++) {
      const name = VICTIMS[Math.floor(draws[2 * round] * 0.999 * VICTIMS.length)];
      const draw = Math.floor(draws[2 * round + 1] * 1000);
      const moment = MOMENTS[draw % MOMENTS.length];
      const steps = moment === 'gate' ? 1 : 1 + (draw % 7);
      for (let step = 0; step < steps; step++) await once(traffic, moment);
      if (name === 'app') other?.signal('SIGKILL');
      expect(await victims[name].kill(), name).toBeNull();
      // The apps meet the outage, and are then paused, so that they do not take the processor from the start.
      if (name !== 'app') await once(traffic, 'turn').then(() => signalApps('SIGSTOP'));
      await victims[name].start();
      signalApps('SIGCONT');
    }
    await Promise.all([app, recording, gating].map(({ kill }) => kill()));
    await other?.end();
    vi.stubEnv('XDG_DATA_HOME', cli.env.XDG_DATA_HOME);
    for (const spool of [undefined, settings.spool]) await audit({ ...connection, spool }).close();

    const calls = await callsIn(new Palimpsest({ url: server.url, token: tokens.inspector }));
    expect(calls.filter(({ isAnswered, isGap }) => isAnswered === isGap)).toEqual([]);
    const byTurn = new Map(calls.map((call) => [call.turn, call]));
    const turns = claude.requests
      .filter((sent) => !isGates(sent))
      .map(({ request }) => textOf(request.messages.at(-1)));
    expect(turns.filter((turn) => !byTurn.has(turn))).toEqual([]);

    // The gate sends one request again after a crash, so each of its sendings needs a call of its own.
    const gatesOwn = calls.filter(({ turn }) => turn === undefined).map(({ conversation }) => conversation);
    const asked = claude.requests.filter(isGates).map(({ body }) => /Call (\S+) \d\./.exec(body)?.[1]);
    for (const conversation of asked) {
      const index = gatesOwn.indexOf(conversation);
      expect(index, `a request of the gate's in ${conversation}`).not.toBe(-1);
      gatesOwn.splice(index, 1);
    }

    for (const path of PATHS) {
      const own = turns.filter((turn) => turn.startsWith(`Call ${path}-`)).map((turn) => byTurn.get(turn));
      expect(
        own.some(({ isAnswered }) => isAnswered),
        `${path} has answers`,
      ).toBe(true);
    }
    const cutShort = turns.filter((turn) => byTurn.get(turn).isGap).length;
    expect([asked.length, cutShort, calls.filter(({ late }) => late).length]).not.toContain(0);
    await server.kill('SIGTERM');
    expect(cli.json('verify')).toMatchObject({
      ok: true,
      gaps: { length: calls.filter(({ isGap }) => isGap).length },
    });
    if (isLongRun) console.log({ turns: turns.length, gatesOwn: asked.length, cutShort });
  },
);
