import { readCompaction, recordProbeAnswer, takeSnapshot } from '@palimpsest/gate';
import { RawJson } from '@palimpsest/json';
import { expect, onTestFinished, test, vi } from 'vitest';
import { administratorOf } from '../support/damage.js';
import { assistant, FAITHFUL, gateFixture, user } from '../support/gate.js';
import { scratchFolders } from '../support/scratch-ledger.js';
import { textAnswer } from '../support/scripted.js';

const FILLER = 'Nothing more is known. '.repeat(200);

/** A conversation of some pages, on SQLite. */
async function longConversation() {
  const gate = await gateFixture({ place: scratchFolders() });
  const id = await gate.start();
  const turns = Array.from({ length: 120 }, (_, at) => (at % 2 ? assistant : user)(`${at}. ${FILLER}`));
  await gate.append(id, ...turns);
  return { gate, id };
}

test('a round parses each message of its source once', async () => {
  const { gate, id } = await longConversation();
  const parsed = new Set();
  const { get } = Object.getOwnPropertyDescriptor(RawJson.prototype, 'value');
  const spy = vi.spyOn(RawJson.prototype, 'value', 'get').mockImplementation(function () {
    if (this.text.startsWith('{"role":"user","content":"100. ')) parsed.add(this);
    return get.call(this);
  });
  onTestFinished(() => spy.mockRestore());

  expect((await gate.judged(id)).next.kind).toBe('commit');
  expect(parsed.size).toBe(1);
});

const UPDATE = (table, set) => `UPDATE ${table} SET ${set} WHERE position = ?`;

test.each([
  ['body-altered', UPDATE('log_bodies', 'body = zeroblob(length(body))')],
  ['body-altered', UPDATE('log_bodies', 'salt = zeroblob(32)')],
  ['body-missing', 'DELETE FROM log_bodies WHERE position = ?'],
  ['event-altered', UPDATE('log_events', 'leaf = zeroblob(32)')],
  ['event-altered', UPDATE('log_events', `envelope = CAST(envelope || ' ' AS BLOB)`)],
  ['event-dropped', 'DELETE FROM log_events WHERE position = ?'],
])('a source that was read already is refused as %s after: %s', async (code, damage) => {
  const { gate, id } = await longConversation();
  const { id: compaction } = await gate.snapshot(id);
  expect((await gate.attempt(compaction, FAITHFUL)).next.purpose).toBe('cross-check');

  administratorOf(gate.ledger).run(damage, (await gate.envelopes('message.appended'))[100].position);
  await expect(readCompaction(gate.workspace, gate.app, compaction)).rejects.toMatchObject({ code });
});

test('other work goes on while quotations are searched for', async () => {
  const { gate, id } = await longConversation();
  const view = await takeSnapshot(gate.workspace, gate.app, id);
  const items = Array.from({ length: 50 }, (_, at) => ({ kind: 'task', text: 'Go.', quote: `absent ${at}` }));
  // Each search takes a millisecond by this clock, and `most` is how many ran in one turn of the event loop.
  let [now, inTurn, most, isOver] = [0, 0, 0, false];
  const { exec } = RegExp.prototype;
  const spies = [
    vi.spyOn(performance, 'now').mockImplementation(() => now),
    vi.spyOn(RegExp.prototype, 'exec').mockImplementation(function (text) {
      if (typeof text === 'string' && text.endsWith(FILLER))
        [now, most] = [now + 1, Math.max(most, ++inTurn)];
      return exec.call(this, text);
    }),
  ];
  const turn = () => isOver || ((inTurn = 0), setImmediate(turn));
  turn();
  try {
    await recordProbeAnswer(gate.workspace, gate.app, view.id, textAnswer({ items }));
  } finally {
    isOver = true;
    for (const spy of spies) spy.mockRestore();
  }
  expect(now).toBeGreaterThan(50 * 120);
  expect(most).toBeLessThan(20);
});
