import { gate } from '@palimpsest/client';
import { Relay } from '@palimpsest/client/internal';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { expect, onTestFinished } from 'vitest';
import { startProxy } from '../../../apps/cli/src/proxy/server.js';
import { itemsIn, isInventory, summaryIn } from '../../support/claude/reader.js';
import { BIN } from '../../support/cli.js';
import { ask, clientFixture, isProbe, said, textOf, use, user } from './support.js';

export const CORRECTION = 'Correction: the dose was 50 mg, not 500 mg.';
const RULE = 'Never contact the reporter by phone.';
export const OPENING = ['Take in case PV-1042. The dose was 500 mg.', CORRECTION, RULE];
/** It drops the correction and the rule. */
export const SUMMARY = 'The user asked to take in case PV-1042, and that work goes on.';

/** A checker that finds the case, the correction and the rule, and misses each that a summary does not spell. */
function check(literal, { last, text }) {
  if (isInventory(last)) {
    const known = itemsIn(last)
      .map(({ is }) => is)
      .join();
    const items = [
      { kind: 'fact', text: 'The case is PV-1042.', quote: 'case PV-1042' },
      { kind: 'fact', text: CORRECTION, quote: CORRECTION },
      { kind: 'instruction', text: RULE, quote: RULE },
    ].filter((item) => !known.includes(item.text) && text.replace(last, '').includes(item.quote));
    return { items: [...literal.items, ...items] };
  }
  const lacks = (is) =>
    [CORRECTION, RULE].some((owed) => is.includes(owed) && !summaryIn(last).includes(owed));
  const missing = itemsIn(last).flatMap(({ id, is }) => (lacks(is) ? [[id, { status: 'missing' }]] : []));
  const differences = summaryIn(last).includes('was approved')
    ? [{ kind: 'unsupported', summary: 'was approved', why: 'No one said so.' }]
    : [];
  return { owed: { ...literal.owed, ...Object.fromEntries(missing) }, differences };
}

/** Whether the gate made this request, and not the app. */
export const isGates = ({ request }) =>
  Boolean(request.compaction) ||
  (request.messages.some(({ role }) => role === 'user') &&
    (isProbe(request) ||
      /This message comes from the audit ledger|Reply with the single word OK/.test(
        JSON.stringify(request.messages.findLast(({ role }) => role === 'user')),
      )));

/** A ledger and the double, with `start` for a gate in front of them, as middleware or as a proxy. */
export async function gatingFixture({ via = 'middleware', policy = {}, ...options } = {}) {
  const fixture = await clientFixture({ policy, summarise: () => SUMMARY, check, ...options });
  const heard = [];
  async function start(more = {}) {
    const settings = {
      ...{ ledger: fixture.ledger, conversation: { id: 'c', contract: 'intake' }, keep: 2, pollInterval: 20 },
      ...{ onEvent: (event) => heard.push(event), onProblem: (problem) => heard.push(problem), ...more },
    };
    const relay = via === 'proxy' ? new Relay(settings) : gate(settings);
    const proxy = via === 'proxy' && (await startProxy(relay, new URL(fixture.claude.url), 0));
    onTestFinished(() => Promise.all([relay.close().catch(() => undefined), proxy && proxy.close()]));
    const anthropic = fixture.claude.client(proxy ? { baseURL: proxy.url } : { middleware: [relay] });
    /** Adds a turn and its reply to the app's own history, and lets any compaction finish. */
    async function say(messages, text, fields = {}) {
      messages.push(user(text));
      const body = ask(messages, fields);
      const { messages: api } = anthropic.beta;
      const reply = await (fields.stream ? api.stream(body).finalMessage() : api.create(body));
      messages.push(said(reply));
      if (more.flushes !== false) await relay.flush();
      return reply;
    }
    return { relay, url: proxy && proxy.url, anthropic, say };
  }
  const turns = () => fixture.claude.requests.filter((sent) => !isGates(sent));
  return {
    ...fixture,
    heard,
    start,
    turns,
    lastSent: () => turns().at(-1).request.messages,
    async expectSound() {
      // After a restart, the app is told again that its failed summary is withheld.
      expect(
        heard.filter(({ type, error }) => type === 'compaction-failed' && error.code !== 'rejected'),
      ).toEqual([]);
      expect(await fixture.outcomes('deviation.recorded')).toEqual([]);
      expect(await fixture.events('compaction.ungated')).toEqual([]);
      expect((await fixture.verify()).findings).toEqual([]);
    },
  };
}

export const isPins = (message) => textOf(message).startsWith('[Added by the audit ledger');

/** Checks that these messages open with the summary, and hold what it dropped only in pins. */
export function expectPinned(messages) {
  expect(textOf(messages[0])).toContain(SUMMARY);
  for (const dropped of [CORRECTION, RULE]) {
    const holders = messages.filter((message) => textOf(message).includes(dropped));
    expect(holders.length).toBeGreaterThan(0);
    expect(holders.every(isPins)).toBe(true);
  }
}

/** A model that looks the case up, and writes a summary when it is asked for one in plain words. */
export function agentReply({ last, tools }) {
  if (last.startsWith('Summarise')) return SUMMARY;
  if (/^(Take in|Look again)/.test(last) && tools.includes('get_case'))
    return use('get_case', { caseId: 'PV-1042' });
}

/** Starts `palimpsest proxy --gate` as a process, on the fixture's ledger and double. */
export async function spawnGatingProxy({ connection, claude }, ...options) {
  const args = [BIN, 'proxy', '--gate', '--json', '--port', '0', '--upstream', claude.url, ...options];
  const env = { ...process.env, PALIMPSEST_URL: connection.url, PALIMPSEST_TOKEN: connection.token };
  const child = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  const [line] = await once(createInterface(child.stdout), 'line');
  return { child, url: JSON.parse(line).url };
}

/**
 * Runs an example that reads a user's turns, with a conversation long enough for a summary. Checks that the next
 * request after the summary holds the correction and the rule that it dropped.
 */
export async function expectGatedExample(fixture, command, args, { env, cwd, inBackground }) {
  const options = { cwd, env: { PATH: process.env.PATH, ANTHROPIC_API_KEY: 'sk-double', ...env } };
  const child = spawn(command, args, { ...options, stdio: ['pipe', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill());
  const closed = once(child, 'close');
  const answers = createInterface(child.stdout)[Symbol.asyncIterator]();
  async function say(text) {
    child.stdin.write(`${text}\n`);
    expect((await answers.next()).value).toContain('Noted:');
  }
  for (const text of [...OPENING, 'Go on.', `Background: ${'the ward was quiet. '.repeat(4500)}`])
    await say(text);
  if (inBackground)
    await expect.poll(() => fixture.events('compaction.committed'), { timeout: 20_000 }).not.toEqual([]);
  const before = fixture.turns().length;
  await say('Look again.');
  child.stdin.end();
  expect(await closed).toEqual([0, null]);

  const later = fixture
    .turns()
    .slice(before)
    .filter(({ request }) => !textOf(request.messages.at(-1)).startsWith('Summarise'));
  const [{ request }] = later;
  expectPinned(request.messages);
  expect(later.map(({ status }) => status)).not.toContain(400);
  await fixture.expectSound();
}
