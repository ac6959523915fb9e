/**
 * The installed wheel, with the real `anthropic` SDK, a real server and the double.
 * @module-tag slow
 */
import { execFile } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { BETAS } from '../../support/claude/server.js';
import { findPython, installWheel } from '../../support/python.js';
import {
  agentReply,
  expectGatedExample,
  expectPinned,
  gatingFixture,
  isGates,
  OPENING,
} from '../client/gating.js';
import { CONTRACT, latch, MODEL, textOf } from '../client/support.js';

const python = findPython('anthropic', 'build', 'hatchling', 'pip');
let folder;

const environmentOf = ({ connection, claude }) => ({
  PYTHONPATH: join(folder, 'site'),
  PALIMPSEST_URL: connection.url,
  PALIMPSEST_TOKEN: connection.token,
  ANTHROPIC_BASE_URL: claude.url,
  ANTHROPIC_API_KEY: 'sk-double',
});

const PRELUDE = `
import asyncio, json, os
from decimal import Decimal
from urllib.request import urlopen
import anthropic
from palimpsest import AsyncLedger, Audit, Problem, conversation

ledger = AsyncLedger(retries=1)
audit = Audit(ledger)
client = anthropic.AsyncAnthropic(middleware=[audit])
user = lambda text: {"role": "user", "content": text}
ask = lambda messages, **more: dict(model="${MODEL}", max_tokens=1000, messages=messages, **more)

async def code_of(call):
    try:
        await call()
    except Problem as problem:
        return problem.code

async def main():`;

/** A relay to the ledger. `GET /set/STATE` makes it `up`, `down`, `hanging`, `failing` from the next exchange on, or lose `one` reply. */
async function unreliable({ connection }) {
  let state = 'up';
  const relay = createServer((incoming, outgoing) => {
    const { url, method, headers } = incoming;
    if (url.startsWith('/set/')) return outgoing.end((state = url.slice(5)));
    if (state === 'failing' && url.endsWith('/exchanges')) state = 'down';
    if (state === 'hanging') return;
    if (state === 'down') return outgoing.destroy();
    const loses = state === 'one';
    if (loses) state = 'up';
    const forwarded = request(connection.url + url, { method, headers }, (reply) =>
      loses
        ? (reply.resume(), outgoing.destroy())
        : reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
    );
    incoming.pipe(forwarded);
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void relay.close().closeAllConnections());
  return { ...connection, url: `http://127.0.0.1:${relay.address().port}` };
}

describe.skipIf(!python)('the Python package', () => {
  beforeAll(() => {
    folder = mkdtempSync(join(tmpdir(), 'palimpsest-wheel-'));
    installWheel(python, 'clients/python', folder);
  }, 120_000);
  afterAll(() => rmSync(folder, { recursive: true, force: true }));

  it('installs with its types', () => {
    expect(existsSync(join(folder, 'site/palimpsest/py.typed'))).toBe(true);
  });

  it("gates the example's streaming tool runner", async () => {
    const fixture = await gatingFixture({ reply: agentReply });
    await fixture.approve(readFileSync('contracts/general.yaml', 'utf8'));
    await expectGatedExample(fixture, python, ['examples/python_client.py'], { env: environmentOf(fixture) });
    expect(await fixture.events('branch.forked')).toEqual([]);
  });

  describe.each(['blocking', 'async'])('%s', (mode) => {
    /** Runs the body of an async function, or its blocking form, and gives what it returns. */
    async function run(fixture, body) {
      const script = `${PRELUDE}${body}\nprint(json.dumps(asyncio.run(main())))`;
      const blocking = script
        .replaceAll(/async |await |Async|asyncio\.run/g, '')
        .replaceAll('aflush', 'flush');
      const args = ['-c', mode === 'async' ? script : blocking];
      const { stdout, stderr } = await promisify(execFile)(python, args, {
        env: environmentOf(fixture),
        timeout: 30_000,
      });
      expect(stderr).not.toContain('Traceback');
      return JSON.parse(stdout);
    }

    it('pins what a summary dropped, sends `also` at once, and reports a failed attempt', async () => {
      // After the summary, no request is answered until two are under way.
      const both = latch();
      let waiting = 0;
      const pace = async () => {
        const { requests } = fixture.claude;
        if (!requests.some(({ request }) => request.compaction) || requests.at(-1).request.compaction) return;
        if (++waiting === 2) both.open();
        await both;
      };
      const fixture = await gatingFixture({ pace });
      fixture.claude.fail(529, { when: 'summary', retryAfter: 0 });
      const ended = await run(
        fixture,
        `
    await ledger.start_conversation(id="c", contract="intake", configuration={"model": "${MODEL}"})
    async def say(text):
        branch = await ledger.add_turn("c", user(text))
        with conversation(id="c"):
            await client.beta.messages.create(**ask(branch["messages"], betas=branch["betas"]))
    for text in ${JSON.stringify([...OPENING, 'Go on.'])}:
        await say(text)
    await ledger.record_facts("c", [{"field": "caseId", "value": "PV-1042"}])
    ended = await ledger.compact(client, "c", keep=2)
    await say("And now?")
    await say("And then?")
    return ended`,
      );
      expect(waiting).toBeGreaterThan(1);
      expect(ended).toMatchObject({ state: 'committed', candidate: { repaired: true } });
      for (const { request } of fixture.turns().slice(-2)) expectPinned(request.messages);
      const summaries = fixture.claude.requests.filter(({ request }) => request.compaction);
      expect(summaries.map(({ status }) => status)).toEqual([529, 200]);
      expect(summaries.map(({ headers }) => headers['x-stainless-retry-count'])).toEqual(['0', '0']);
      expect(await fixture.events('exchange.recorded')).toHaveLength(6);
      expect(await fixture.events('conversation.noted')).toEqual([]);
      await fixture.expectSound();
    });

    it('stops for a reviewer, and gives Claude every digit of the branch', async () => {
      const fixture = await gatingFixture();
      const next = await run(
        fixture,
        `
    await ledger.start_conversation(id="c", configuration={"model": "${MODEL}"})
    call = {"type": "tool_use", "id": "toolu_1", "name": "weigh", "input": {"g": Decimal("0.12345678901234567890120")}}
    result = {"type": "tool_result", "tool_use_id": "toolu_1", "content": "Done."}
    await ledger.add_turn("c", user("Weigh case PV-1042."), {"role": "assistant", "content": [call]}, user([result]),
        {"role": "assistant", "content": "Weighed."})
    waiting = await ledger.compact(client, "c", keep=0)
    return (await ledger.run_gate(client, waiting["id"]))["next"]`,
      );
      expect(next.kind).toBe('wait');
      const summary = fixture.claude.requests.filter(isGates).find(({ request }) => request.compaction);
      expect(summary.body).toContain('"g":0.12345678901234567890120');
    });

    it('records each attempt, plain or streamed, with its bytes and no credential', async () => {
      const fixture = await gatingFixture();
      fixture.claude.fail(529, { retryAfter: 0 });
      fixture.claude.fail('drop');
      fixture.claude.fail('cut', { when: (request) => textOf(request.messages.at(-1)) === 'Cut.' });
      await run(
        fixture,
        `
    messages = [user("Größe 1.")]
    servers = [{"type": "url", "name": "m", "url": "https://mcp.example", "authorization_token": "mcp-secret"}]
    reply = await client.messages.create(**ask(messages, extra_body={"metadata": {"user_id": "u"}}))
    messages += [{"role": "assistant", "content": reply.content}, user("Two.")]
    async with client.messages.stream(**ask(messages)) as stream:
        reply = await stream.get_final_message()
    messages += [{"role": "assistant", "content": reply.content}, user("Cut.")]
    try:
        async for event in await client.messages.create(**ask(messages, stream=True)):
            pass
    except Exception:
        pass
    reply = await client.beta.messages.create(**ask(messages[:-1] + [user("Three.")], mcp_servers=servers, betas=["mcp-client-2025-11-20"]))
    await client.messages.count_tokens(model="${MODEL}", messages=messages)
    await client.messages.create(**ask([user("Another conversation.")]))
    await audit.aflush()`,
      );
      const exchanges = await fixture.events('exchange.recorded');
      expect(exchanges.map(({ body }) => body.status)).toEqual([529, 0, 200, 200, 0, 200, 200]);
      expect(exchanges.map(({ stream }) => stream === exchanges[0].stream)).toEqual([
        ...Array(6).fill(true),
        false,
      ]);
      expect(exchanges[2].body.parameters.metadata).toEqual({ user_id: 'u' });
      expect(exchanges[3].meta.inferred).toBe(true);
      expect(exchanges[5].body.betas).toEqual(['mcp-client-2025-11-20']);
      const log = (await fixture.events()).map(({ text }) => text).join();
      expect(fixture.claude.requests[0].body).toContain('{"role":"user","content":"Größe 1."}');
      expect(log).toContain('{"role":"user","content":"Größe 1."}');
      expect(fixture.claude.requests[5].body).toContain('mcp-secret');
      expect(log).not.toMatch(/mcp-secret|sk-double/);
    });

    it('follows a server-held thread, and records a stream that is closed early or never', async () => {
      const fixture = await gatingFixture();
      await run(
        fixture,
        `
    thread = {"type": "create"}
    for text in ["One.", "Two."]:
        async with client.beta.messages.stream(**ask([user(text)], betas=["${BETAS.threads}"], extra_body={"thread": thread})) as stream:
            thread = {"type": "continue", "previous_message_id": (await stream.get_final_message()).id}
    async with client.messages.stream(**ask([user("Closed.")])):
        pass
    global unread
    unread = await client.messages.create(**ask([user("Unread.")], stream=True))`,
      );
      expect((await fixture.conversations()).map(({ messages }) => messages)).toEqual([4, 1, 1]);
      expect(await fixture.outcomes('exchange.recorded')).toEqual([
        'answered',
        'answered',
        'failed',
        'failed',
      ]);
    });

    it('sends no call that it cannot record, and records late a reply that an outage delayed', async () => {
      const fixture = await gatingFixture();
      const codes = await run(
        { ...fixture, connection: await unreliable(fixture) },
        `
    make = lambda state: urlopen(ledger.url + "/set/" + state).read()
    say = lambda: client.messages.create(**ask([user("One.")]))
    with conversation(id="d", contract="unknown"):
        codes = [await code_of(say)]
    codes.append(await code_of(lambda: client.messages.batches.create(requests=[])))
    with conversation(id="c"):
        make("down")
        codes.append(await code_of(say))
        make("failing")
        codes += [await code_of(say), await code_of(say), await code_of(audit.aflush)]
    make("up")
    await audit.aflush()
    make("one")
    await ledger.append_event("cases", type="case.opened", data={})
    return codes`,
      );
      const down = 'ledger-unreachable';
      expect(codes).toEqual(['no-contract', 'not-recordable', down, null, down, down]);
      expect(fixture.claude.requests).toHaveLength(1);
      expect(await fixture.events('exchange.recorded')).toMatchObject([
        { outcome: 'answered', meta: { late: true } },
      ]);
      expect(await fixture.events('app.recorded')).toHaveLength(1);
    });

    it('has each request on the record when Claude gets it, and waits for the ledger only so long', async () => {
      const seen = [];
      const fixture = await gatingFixture({
        hold: async () => void seen.push((await fixture.ledger.gaps('c')).gaps.length),
      });
      const codes = await run(
        { ...fixture, connection: await unreliable(fixture) },
        `
    with conversation(id="c", contract="intake"):
        await client.messages.create(**ask([user("Take in case PV-1042.")]))
        await ledger.compact(client, "c", keep=0)
        urlopen(ledger.url + "/set/hanging").read()
        return [await code_of(lambda: client.messages.create(**ask([user("Two.")]), timeout=0.2))]`,
      );
      expect(codes).toEqual(['ledger-unreachable']);
      expect(seen.length).toBeGreaterThan(2);
      expect(seen).not.toContain(0);
      expect(await fixture.events('exchange.opened')).toHaveLength(seen.length);
      expect((await fixture.ledger.gaps('c')).gaps).toEqual([]);
    });

    it('joins a conversation that exists, unless its token may only read', async () => {
      const fixture = await gatingFixture();
      const { token } = await fixture.server.person('reviewer');
      const code = await run(
        fixture,
        `
    await ledger.start_conversation(id="c", configuration={"model": "${MODEL}"})
    reader = client.with_options(middleware=[Audit(AsyncLedger(token="${token}"))])
    with conversation(id="c", subjects=["PV-1042"], contract="intake"):
        await client.messages.create(**ask([user("One.")]))
    with conversation(id="c"):
        return await code_of(lambda: reader.messages.create(**ask([user("Two.")])))`,
      );
      expect(code).toBe('role-required');
      expect(fixture.claude.requests).toHaveLength(1);
      expect(await fixture.conversations()).toMatchObject([{ subjects: ['PV-1042'], messages: 2 }]);
      expect(await fixture.ledger.head('c')).toHaveProperty('contract');
    });

    it('gives a changed default contract only to conversations that have none', async () => {
      const fixture = await gatingFixture();
      await fixture.approve({ ...CONTRACT, id: 'other' });
      const code = await run(
        fixture,
        `
    await ledger.start_conversation(id="old", contract="intake", configuration={"model": "${MODEL}"})
    await ledger.start_conversation(id="bare", configuration={"model": "${MODEL}"})
    changed = client.with_options(middleware=[Audit(ledger, contract="other")])
    for id in ["old", "bare", "new"]:
        with conversation(id=id):
            await changed.messages.create(**ask([user("One.")]))
    with conversation(id="old", contract="other"):
        return await code_of(lambda: changed.messages.create(**ask([user("Two.")])))`,
      );
      expect(code).toBe('role-required');
      const { ledger } = fixture;
      for (const [id, contract] of Object.entries({ old: 'intake', bare: 'other', new: 'other' }))
        expect((await ledger.head(id)).contract).toBe((await ledger.contract(contract)).stream);
    });

    if (mode === 'async')
      it('records a call whose task is cancelled', async () => {
        const fixture = await gatingFixture({ pace: (_event, index) => index > 0 && latch() });
        const recorded = await run(
          fixture,
          `
    import anyio
    with conversation(id="c"), anyio.CancelScope() as scope:
        async for event in await client.messages.create(**ask([user("One.")], stream=True)):
            scope.cancel()
    return (await ledger.head("c"))["count"]`,
        );
        expect(recorded).toBe(1);
        expect(await fixture.outcomes('exchange.recorded')).toEqual(['failed']);
      });

    it("records facts, actions and the app's events, and raises the server's problems", async () => {
      const fixture = await gatingFixture();
      const result = await run(
        fixture,
        `
    id = "ward 3/a?b"
    await ledger.start_conversation(id=id, subjects=["PV-1042"], contract="intake", configuration={"model": "${MODEL}"})
    await ledger.record_facts(id, [{"subject": "PV-1042", "field": "dose", "value": "50 mg"}])
    step = lambda **more: ledger.record_action(id, key="k", tool="submit_report", input={"caseId": "PV-1042"}, **more)
    codes = [await code_of(lambda: step(state="issued"))]
    await step(authorization={"by": "person", "name": "reviewer-1"}, state="issued")
    await step(state="completed")
    codes.append(await code_of(lambda: step(state="issued")))
    event = lambda n: ledger.append_event("cases", type="case.weighed", data=[n, Decimal("1.10")], idempotency_key="once")
    assert await event(2**70) == await event(2**70)
    codes += [await code_of(lambda: event(1)), await code_of(lambda: ledger.head("none"))]
    async def connect(**settings):
        AsyncLedger(**settings)
    for settings in [{"url": "http://ledger.example"}, {"url": "https://a:b@ledger.example"}, {"token": ""}]:
        codes.append(await code_of(lambda: connect(**settings)))
    async with ledger:
        return {"codes": codes, "facts": await ledger.facts(id), "actions": await ledger.actions(id)}`,
      );
      expect(result).toMatchObject({
        codes: [
          ...['action-unauthorized', 'action-repeated', 'idempotency-conflict', 'no-conversation'],
          ...['invalid-url', 'invalid-url', 'no-token'],
        ],
        facts: [{ field: 'dose', value: '50 mg' }],
        actions: [{ key: 'k', state: 'completed' }],
      });
      const events = await fixture.events('app.recorded');
      expect(events.map(({ text }) => text)).toEqual([
        expect.stringContaining('[1180591620717411303424,1.10]'),
      ]);
    });
  });
});
