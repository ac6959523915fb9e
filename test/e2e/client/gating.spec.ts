import { describe, expect, it } from 'vitest';
import { BETAS } from '../../support/claude/server.js';
import { CORRECTION, expectPinned, gatingFixture, isPins, OPENING, SUMMARY } from './gating.js';
import { ask, latch, said, textOf, user } from './support.js';

/** One such turn takes a conversation past the checkpoint, and a summary brings it back. */
const LONG = `Background: ${'the ward was quiet. '.repeat(400)}`;
const AT = { compactAt: 1500 };

async function compacted(options = {}, fields = {}, gating = {}) {
  const fixture = await gatingFixture(options);
  const gated = await fixture.start({ ...AT, keep: 0, ...gating });
  const history = [];
  for (const text of [...OPENING, LONG]) await gated.say(history, text, fields);
  return { ...fixture, ...gated, history };
}

describe.each(['middleware', 'proxy'])('%s', (via) => {
  it.each([false, true])(
    'sends the block and its pins in place of the prefix (stream: %s)',
    async (stream) => {
      const fields = { stream, thinking: { type: 'adaptive' }, system: 'Be brief.' };
      const { say, history, lastSent, events, expectSound, claude } = await compacted({ via }, fields);
      await say(history, 'Next', fields);
      const first = lastSent();
      expectPinned(first);
      await say(history, 'And on', fields);
      expect(lastSent().slice(0, first.length)).toEqual(first);
      expect(history).toHaveLength(12);

      const { meta } = (await events('exchange.recorded')).at(-1);
      expect([meta.original, meta.sent.count]).toEqual([{ count: 11, head: 0, from: 0 }, 5]);
      for (const { headers } of claude.requests) expect(JSON.stringify(headers)).toContain('sk-double');
      expect((await events()).map(({ text }) => text).join()).not.toContain('sk-double');
      expect(await events('branch.forked')).toEqual([]);
      await expectSound();
    },
  );

  it.each(['c', undefined])('goes on in a new process with the same bytes (named: %s)', async (id) => {
    const conversation = { id, contract: 'intake' };
    const { say, history, lastSent, start, conversations, expectSound } = await compacted(
      { via },
      {},
      { conversation },
    );
    await say(history, 'Next');
    const first = lastSent();
    await (await start({ ...AT, conversation })).say(history, 'And on');
    expect(lastSent()).toEqual([...first, history.at(-3), user('And on')]);
    expect(await conversations()).toHaveLength(1);
    await expectSound();
  });
});

it('forks at an edit after the cut, and keeps the summary and its pins', async () => {
  const { say, history, lastSent, events, expectSound } = await compacted();
  await say(history, 'A mistake');
  history.splice(-2);
  await say(history, 'What I meant');
  expectPinned(lastSent());
  expect(
    lastSent()
      .filter((message) => !isPins(message))
      .slice(1),
  ).toEqual([user('What I meant')]);
  expect(await events('branch.forked')).toHaveLength(1);
  await expectSound();
});

it('sends no summary of a turn that was edited away', async () => {
  const { say, history, lastSent, events, expectSound } = await compacted();
  await say(history, 'Next');
  const edited = history.slice(0, 2);
  await say(edited, 'The dose was right after all.');
  expect(lastSent()).toEqual(edited.slice(0, 3));
  expect(await events('branch.rolled-back')).toHaveLength(1);
  await expectSound();
});

it('takes two rewritten messages for an edit, and not for a summary', async () => {
  const { start, lastSent, events } = await gatingFixture();
  const { say } = await start();
  const history = [];
  for (const text of OPENING) await say(history, text);
  history.splice(2, 2, user('[redacted]'), said({ content: '[redacted too]' }));
  await say(history, 'Next');
  expect(lastSent()).toEqual(history.slice(0, -1));
  expect(await events('compaction.opened')).toEqual([]);
});

it("keeps the summary while a subagent works under the conversation's name", async () => {
  const { say, history, lastSent, events } = await compacted();
  const subagent = [];
  for (const text of ['Search', 'Search on']) await say(subagent, text, { system: 'You search.' });
  await say(history, 'Next');
  expectPinned(lastSent());
  expect(await events('branch.forked')).toEqual([]);
});

it('waits for a summary where a turn would not fit without one', async () => {
  const { start, lastSent, expectSound } = await gatingFixture();
  const { say } = await start({ contextLimit: 4000, compactAt: 100_000, keep: 0, flushes: false });
  const history = [];
  for (const text of [...OPENING, LONG, `More. ${LONG}`]) await say(history, text);
  expectPinned(lastSent());
  expect(lastSent()[1]).toEqual(history.at(-2));
  await expectSound();
});

it('lets an app that was given no pins yet begin the reply', async () => {
  const { anthropic, history, lastSent, expectSound } = await compacted();
  await anthropic.messages.create(ask([...history, user('Next'), said({ content: 'The dose is' })]));
  expect(lastSent().map(isPins)).toEqual([false, false, true, false]);
  await expectSound();
});

it("keeps one user's summary from another whose reply had the same words", async () => {
  const conversation = { contract: 'intake' };
  const { say, history, lastSent, conversations, heard } = await compacted({}, {}, { conversation });
  await say(history, 'Yes');
  const other = [
    user('Another case'),
    said({ content: 'Go on.' }),
    user('More'),
    said({ content: 'And?' }),
    ...history.slice(-2),
  ];
  await say(other, 'Next');
  expect(lastSent()).toEqual(other.slice(0, -1));
  expect(await conversations()).toHaveLength(2);
  expect(heard.at(-1)).toMatchObject({ code: 'ambiguous-id' });
});

it('goes on with the full history during a review, and uses the summary once it is signed', async () => {
  const { say, history, lastSent, ledger, person, heard, expectSound } = await compacted({
    policy: { signatures: ['reviewer'] },
  });
  await say(history, 'Next');
  expect(lastSent()).toEqual(history.slice(0, -1));
  const { id, review } = await ledger.compaction(
    heard.find(({ type }) => type === 'review-needed').compaction.id,
  );
  const reviewer = await person('reviewer');
  await reviewer.decide(id, {
    decision: 'approve',
    reason: 'Read.',
    digest: review.digest,
    password: reviewer.password,
  });
  await expect.poll(() => heard.at(-1).type).toBe('committed');
  await say(history, 'And on');
  expectPinned(lastSent());
  await expectSound();
});

it('answers turns while a summary is being written, and commits only between calls', async () => {
  const [summary, turn] = [latch(), latch()];
  const hold = (request) =>
    request.compaction ? summary : textOf(request.messages.at(-1)) === 'Slow' && (summary.open(), turn);
  const { say, history, lastSent, events, relay, expectSound } = await compacted(
    { hold },
    {},
    { flushes: false },
  );
  await say(history, 'Meanwhile');
  const slow = say(history, 'Slow');
  await expect
    .poll(
      async () => (await events('compaction.judged')).length + (await events('compaction.repaired')).length,
    )
    .toBeGreaterThan(0);
  expect(await events('compaction.committed')).toEqual([]);
  turn.open();
  await slow;
  await relay.flush();
  await say(history, 'Next');
  expectPinned(lastSent());
  expect(lastSent().slice(1, -1)).toEqual(history.slice(8, -1));
  await expectSound();
});

it('takes a threshold edit out, and compacts at its trigger', async () => {
  const fields = {
    betas: [BETAS.threshold],
    context_management: {
      edits: [{ type: 'compact_20260112', trigger: { type: 'input_tokens', value: 1500 } }],
    },
  };
  const { say, history, lastSent, claude, expectSound } = await compacted({}, fields, {
    compactAt: undefined,
  });
  await say(history, 'Next', fields);
  expectPinned(lastSent());
  expect(claude.requests.filter(({ request }) => request.context_management)).toEqual([]);
  await expectSound();
});

it('refuses a block that did not come through the gate', async () => {
  const { start, claude } = await gatingFixture();
  const block = { type: 'compaction', content: 'From elsewhere.' };
  await expect((await start()).say([said({ content: [block] })], 'Next')).rejects.toMatchObject({
    code: 'not-validated',
  });
  expect(claude.requests).toEqual([]);
});

it('has a turn on record before Claude gets it, sends none while the ledger is down, and records a reply late', async () => {
  let onRecord;
  const fixture = await gatingFixture({
    async hold() {
      onRecord = (await fixture.ledger.branch('c')).messages;
      await fixture.server.stop();
    },
  });
  const { say, relay } = await fixture.start({
    ledger: undefined,
    ...fixture.connection,
    retries: 0,
    flushes: false,
  });
  const history = [];
  await say(history, 'Hello');
  expect(onRecord).toEqual([user('Hello')]);
  await expect(say([...history], 'Next')).rejects.toMatchObject({ code: 'ledger-unreachable' });
  expect(fixture.claude.requests).toHaveLength(1);
  await fixture.server.start();
  await relay.flush();
  expect((await fixture.ledger.branch('c')).messages).toEqual(history);
  expect(await fixture.events('exchange.recorded')).toMatchObject([{ meta: { late: true } }]);
});

it('follows what another process did to the conversation', async () => {
  const { start, lastSent, expectSound, events } = await gatingFixture();
  const gates = [await start({ ...AT, keep: 0 }), await start({ ...AT, keep: 0 })];
  const history = [];
  for (const [at, text] of [...OPENING, LONG, 'Next', 'And on', 'More'].entries())
    await gates[at % 2].say(history, text);
  expectPinned(lastSent());
  expect(await events('branch.forked')).toEqual([]);
  await expectSound();
});

describe("the app's own summary request", () => {
  async function asked(options, stream) {
    const fixture = await gatingFixture(options);
    const { say, anthropic } = await fixture.start();
    const history = [];
    for (const text of OPENING) await say(history, text);
    const body = ask(history, { compaction: { type: 'summarize' }, betas: [BETAS.onDemand] });
    const { messages } = anthropic.beta;
    return {
      ...fixture,
      say,
      history,
      answer: await (stream ? messages.stream(body).finalMessage() : messages.create(body)),
    };
  }

  it.each([false, true])('gets a committed block, whose pins follow (stream: %s)', async (stream) => {
    const { answer, say, lastSent, expectSound } = await asked({}, stream);
    expect(answer).toMatchObject({ stop_reason: 'compaction', content: [{ content: SUMMARY }] });
    const history = [said(answer)];
    for (const text of ['Next', 'And on']) {
      await say(history, text);
      expectPinned(lastSent());
    }
    await expectSound();
  });

  it.each([
    ['fails', { summarise: () => `${SUMMARY} The report was approved.` }],
    ['waits for a person', { policy: { signatures: ['reviewer'] } }],
  ])('gets no summary if that %s', async (_, options) => {
    const { answer, say, history, lastSent } = await asked(options);
    expect(answer).toMatchObject({ stop_reason: 'end_turn', content: [] });
    await say(history, 'Next');
    expect(lastSent()).toEqual(history.slice(0, -1));
  });
});

describe('a summary that the app wrote', () => {
  const text = (words) => ({ type: 'text', text: words });
  const FORMS = {
    'before the kept turns': (summary, kept) => [user(summary), ...kept],
    'joined to the first kept turn': (summary, [first, ...rest]) => [
      user([text(summary), text(first.content)]),
      ...rest,
    ],
    'with an acknowledgement': (summary, kept) => [user(summary), said({ content: 'Understood.' }), ...kept],
    'behind the first message': (summary, kept) => [user(OPENING[0]), user(summary), ...kept],
  };
  async function replaced(form, summary) {
    const fixture = await gatingFixture();
    const { say } = await fixture.start();
    const full = [];
    for (const words of [...OPENING, 'Recent']) await say(full, words);
    const history = FORMS[form](summary, full.slice(-2));
    await say(history, 'Next');
    return { ...fixture, say, full, history };
  }

  it.each(Object.keys(FORMS))('is checked, and sent with its pins: %s', async (form) => {
    const { history, lastSent, start, events, expectSound } = await replaced(form, SUMMARY);
    const first = lastSent();
    expectPinned(first);
    await (await start()).say(history, 'And on');
    expect(lastSent()).toEqual([...first, history.at(-3), user('And on')]);
    expect(await events('compaction.opened')).toMatchObject([{ meta: { author: 'app' } }]);
    expect(await events('branch.forked')).toEqual([]);
    await expectSound();
  });

  it('is never sent if it fails: Claude gets the full history, and the record has both', async () => {
    const summary = `${SUMMARY} The report was approved.`;
    const { say, full, history, lastSent, events, expectSound } = await replaced(
      'before the kept turns',
      summary,
    );
    await say(history, 'And on');
    expect(lastSent()).toEqual([...full, ...history.slice(3, -1)]);
    expect(await events('compaction.opened')).toHaveLength(1);
    const calls = (await events('exchange.recorded')).slice(-2);
    expect(calls.map(({ meta, body }) => [meta.original, body.lead])).toEqual([
      [{ count: 4, head: 0, from: 6 }, [user(summary)]],
      [{ count: 6, head: 0, from: 6 }, undefined],
    ]);
    await expectSound();
  });

  it('gets no second chance from a restart', async () => {
    const summary = `${SUMMARY} The report was approved.`;
    const { start, full, history, lastSent, events } = await replaced('before the kept turns', summary);
    await (await start()).say(history, 'And on');
    expect(lastSent()).toEqual([...full, ...history.slice(3, -1)]);
    expect(await events('compaction.recovered')).toMatchObject([{ outcome: 'failed-verdict' }]);
    expect(await events('compaction.opened')).toHaveLength(1);
  });

  it('takes the place of an earlier one that did not pass', async () => {
    const { say, history, lastSent, expectSound } = await replaced(
      'before the kept turns',
      `${SUMMARY} The report was approved.`,
    );
    await say([user(SUMMARY), ...history.slice(-2)], 'And on');
    expectPinned(lastSent());
    await expectSound();
  });

  it('is known by its words where it keeps no turn, and the call that wrote it is an aside', async () => {
    const { start, lastSent, conversations, expectSound } = await gatingFixture({
      reply: ({ last }) => (last.startsWith('Summarise') ? SUMMARY : undefined),
    });
    const { say } = await start();
    const history = [];
    for (const words of OPENING) await say(history, words);
    const summary = textOf(await say([], `Summarise: ${history.map(textOf).join('\n')}`));
    expect(textOf(lastSent()[0])).toContain(CORRECTION);
    await (await start()).say([user(`So far: ${summary}`)], 'Next');
    expectPinned(lastSent());
    expect((await conversations()).map(({ name }) => name)).toEqual([
      'c',
      expect.stringMatching(/^c\/aside-/),
    ]);
    await expectSound();
  });
});
