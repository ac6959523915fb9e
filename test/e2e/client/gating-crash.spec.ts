/**
 * These kill the real command many times.
 * @module-tag slow
 */
import { messagePrint } from '@palimpsest/claude';
import { RawJson } from '@palimpsest/json';
import fc from 'fast-check';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { expectPinned, gatingFixture, isGates, OPENING, spawnGatingProxy, SUMMARY } from './gating.js';
import { ask, said, user } from './support.js';

const SEED = Number(process.env.PALIMPSEST_FUZZ_SEED ?? 1);
const FALSE_SUMMARY = `${SUMMARY} The report was approved.`;

/** Forwards to `target`. `atStep` is called before and after each POST, and ends the request if it returns true. */
async function stepThrough(target, atStep) {
  const server = createServer(async (incoming, outgoing) => {
    const {
      method,
      url,
      headers: { host, connection, ...headers },
    } = incoming;
    const body = method === 'POST' ? await buffer(incoming).catch(() => null) : undefined;
    if (body === null || (body && atStep())) return void outgoing.destroy();
    const response = await fetch(target + url, { method, headers, body });
    const bytes = Buffer.from(await response.arrayBuffer());
    if (body && atStep()) return void outgoing.destroy();
    outgoing.writeHead(response.status, { 'content-type': response.headers.get('content-type') }).end(bytes);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** An app that sends each call until it is answered, behind a proxy that is killed after seeded numbers of steps. */
async function crashing(seed, ...options) {
  const summaries = [FALSE_SUMMARY];
  const unvalidated = [];
  const fixture = await gatingFixture({
    policy: { maxAttempts: 20 },
    summarise: () => summaries.shift() ?? SUMMARY,
    async hold(request) {
      const sent = JSON.stringify(request.messages);
      if (isGates({ request }) || !sent.includes(SUMMARY)) return;
      const commits = await fixture.events('compaction.committed');
      if (sent.includes(FALSE_SUMMARY) || commits.length === 0) unvalidated.push(sent);
    },
  });
  const gaps = fc.sample(fc.noBias(fc.integer({ min: 1, max: 14 })), { seed, numRuns: 1000 });
  let [proxy, kills] = [undefined, 0];
  function atStep() {
    if (!proxy || --gaps[kills] > 0) return false;
    proxy.child.kill('SIGKILL');
    [proxy, kills] = [undefined, kills + 1];
    return true;
  }
  const connection = { ...fixture.connection, url: await stepThrough(fixture.connection.url, atStep) };
  const claude = { url: await stepThrough(fixture.claude.url, atStep) };
  const turns = [];
  async function say(history, text) {
    history.push(user(text));
    for (let reply; !reply;) {
      const { url } = (proxy ??= await spawnGatingProxy(
        { connection, claude },
        '--contract',
        'intake',
        ...options,
      ));
      const defaultHeaders = { 'palimpsest-conversation': 'c' };
      const anthropic = fixture.claude.client({ baseURL: url, defaultHeaders });
      const answered = anthropic.messages.create(ask(history));
      reply = await answered.catch((error) => (proxy ? Promise.reject(error) : undefined));
      if (reply) history.push(said(reply));
    }
    turns.push(...history.slice(-2));
  }
  async function expectNothingLost() {
    gaps.fill(Infinity);
    expect(kills).toBeGreaterThan(4);
    expect(unvalidated).toEqual([]);
    expect((await fixture.ledger.turns('c')).prints).toEqual(
      turns.map((turn) => messagePrint(RawJson.of(turn))),
    );
    expectPinned(fixture.lastSent());
    await fixture.expectSound();
  }
  /** Leaves the proxy's remaining steps to its compaction, for as long as that takes any. */
  async function idle() {
    for (let before; proxy && before !== gaps[kills]; await sleep(1000)) before = gaps[kills];
  }
  /** Ends the kills, so that a compaction can commit. */
  const relent = () => gaps.fill(Infinity);
  return { ...fixture, say, idle, relent, expectNothingLost };
}

it('loses no turn and sends no unvalidated summary, while it compacts in the background', async () => {
  const { say, idle, relent, events, expectNothingLost } = await crashing(
    SEED,
    '--compact-at',
    '1500',
    '--keep',
    '0',
  );
  const history = [];
  for (const text of [...OPENING, 'All is quiet. '.repeat(600)]) await say(history, text);
  while ((await events('compaction.committed')).length === 0) {
    expect(history.length).toBeLessThan(120);
    await say(history, `Turn ${history.length}.`);
    await idle();
    // A reply that is lost to a kill forks the branch, which makes the open compaction stale.
    if (history.length >= 60) relent();
  }
  await say(history, 'Last');
  await expectNothingLost();
}, 300_000);

it("loses no turn and sends no unvalidated summary, while it checks the app's own", async () => {
  const { say, expectNothingLost } = await crashing(SEED + 1);
  let history = [];
  for (const text of [...OPENING, 'Recent']) await say(history, text);
  for (const summary of [FALSE_SUMMARY, SUMMARY]) {
    history = [user(summary), ...history.slice(-2)];
    for (const text of ['Next', 'And on']) await say(history, `${text}, after ${summary.length}.`);
  }
  await expectNothingLost();
}, 300_000);
