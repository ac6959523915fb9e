import { verifyLedger } from '@palimpsest/operations';
import { readTrailCoverage, readRangeToReview, reviewTrail, withdrawSignature } from '@palimpsest/review';
import { operator } from '@palimpsest/runtime';
import Database from 'better-sqlite3';
import { parse } from 'csv-parse/sync';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { appendTo } from '../../support/conversations.js';
import { gateFixture } from '../../support/gate.js';
import { scratchServer } from '../../support/server.js';
import { configuration, storyOf } from '../http/story.js';

test('the trail is filtered, paged and downloaded in plain words, within the scope', async () => {
  const server = await scratchServer();
  const app = await server.as('app', { name: 'Łukasz 山田' });
  const [inspector, admin] = [await server.as('inspector'), await server.as('admin')];
  await app.ok('/v1/conversations', { id: '=SUM(A1)', subjects: ['PV-7'], configuration });
  await storyOf(server, app).overloaded();
  await (await server.as('app', { scope: 'other' })).ok('/v1/conversations', { id: 'hidden', configuration });
  const entries = async (query, who = inspector) => (await who.ok(`/v1/review/trail?${query}`)).entries;

  expect(await entries('exceptions=true')).toMatchObject([
    { exception: 'An attempt failed', actor: { name: 'Łukasz 山田' } },
  ]);
  expect(new Set((await entries('subject=pv-7')).map(({ stream }) => stream.name))).toEqual(
    new Set(['PV-7', '=SUM(A1)']),
  );
  expect(await entries('type=fact&actor=łukasz')).toHaveLength(2);
  expect(await entries('type=content')).toContainEqual(expect.objectContaining({ text: 'Read the trail' }));
  expect(await entries('type=content&readings=false')).toEqual([]);
  expect(await entries('to=2020-01-01')).toEqual([]);
  expect(JSON.stringify(await entries('', admin))).not.toMatch(/PV-|SUM/);

  const all = await entries('actor=山田');
  const { next } = await inspector.ok('/v1/review/trail?actor=山田&limit=4');
  expect(await entries(`actor=山田&cursor=${next}`)).toEqual(all.slice(4));

  const { text } = await inspector.get('/v1/review/trail.csv');
  expect(parse(text, { bom: true, columns: true })).toContainEqual(
    expect.objectContaining({ stream_name: "'=SUM(A1)", actor_name: 'Łukasz 山田' }),
  );
  expect(text).not.toContain('hidden');
});

test("a case's trail reads the log back to the case's first record, and no further", async () => {
  const server = await scratchServer({ verifyMinutes: 0 });
  const [app, inspector] = [await server.as('app'), await server.as('inspector')];
  await app.ok('/v1/conversations', { id: 'other', configuration });
  const began = await server.workspace.ledger.size();
  await app.ok('/v1/conversations', { id: 'linked-later', configuration });
  await app.ok('/v1/conversations/linked-later/subjects', { subjects: ['PV-7'] });
  const reads = vi.spyOn(server.workspace.ledger, 'readChecked');
  const page = await inspector.ok('/v1/review/trail?subject=PV-7');
  expect([page.entries.at(-1), page.next]).toMatchObject([
    { type: 'conversation.started', position: began },
    null,
  ]);
  expect(reads.mock.calls.map(([{ from }]) => from)).toEqual([began]);
  expect(await inspector.ok('/v1/review/trail?subject=PV-8')).toMatchObject({ entries: [], next: null });
});

test('a trail review covers its range until it is withdrawn, and the replay notices if it is widened', async () => {
  const gate = await gateFixture();
  const { workspace, reviewer } = gate;
  await gate.start();
  const range = await readRangeToReview(workspace, reviewer.caller, { first: 3, last: 9 });
  const input = { ...range, conclusion: 'no-issues', statement: 'Nothing amiss.' };
  const gaps = ({ unreviewed }) => unreviewed.map(({ from, to }) => [from, to]);

  await expect(reviewTrail(workspace, reviewer, { ...input, to: 10 })).rejects.toMatchObject({
    code: 'record-changed',
  });
  await expect(reviewTrail(workspace, reviewer, { ...input, scope: '*' })).rejects.toMatchObject({
    code: 'role-required',
  });
  const coverage = await reviewTrail(workspace, reviewer, input);
  expect(coverage.reviews).toMatchObject([{ from: 3, to: 9, intact: true, statement: 'Nothing amiss.' }]);
  expect(gaps(coverage)).toEqual([
    [0, 2],
    [10, (await gate.ledger.size()) - 1],
  ]);
  expect(await readRangeToReview(workspace, reviewer.caller, {})).toMatchObject({ from: 0, to: 2 });
  expect((await readTrailCoverage(workspace, operator, 'other')).reviews).toEqual([]);

  const { stream, revision } = coverage.reviews[0].signature;
  await withdrawSignature(workspace, reviewer, { stream, revision, reason: 'Too quick.' });
  expect(gaps(await readTrailCoverage(workspace, reviewer.caller))).toEqual([
    [0, (await gate.ledger.size()) - 1],
  ]);
  expect(await gate.violations()).toEqual([]);
  const widened = (event) =>
    event.type === 'trail.reviewed' ? { ...event, meta: { ...event.meta, from: 0 } } : event;
  expect(await gate.violations(widened)).toEqual(['trail.reviewed: record-changed']);

  expect((await verifyLedger(gate.ledger.folders)).findings).toEqual([]);
  await appendTo(gate.ledger, stream, [
    { type: 'trail.pinned', meta: { from: 0, to: 5, root: range.digest } },
  ]);
  expect((await verifyLedger(gate.ledger.folders)).findings).toMatchObject([
    { message: expect.stringContaining('another history') },
  ]);
});

test(
  'an integrity check passes, outlasts a restart, and fails once an event was edited',
  { timeout: 60_000 },
  async () => {
    const server = await scratchServer();
    const inspector = await server.as('inspector');
    await storyOf(server, await server.as('app')).conversation();
    expect(await inspector.ok('/v1/review/integrity')).toMatchObject({ state: 'never-checked' });
    expect(await inspector.ok('/v1/review/integrity/checks', {})).toMatchObject({
      state: 'passed',
      running: false,
    });

    await server.stop();
    const database = new Database(join(server.folders.data, 'ledger.db'));
    for (const { name } of database.prepare("SELECT name FROM sqlite_master WHERE type = 'trigger'").all())
      database.exec(`DROP TRIGGER ${name}`);
    const edit = "UPDATE log_bodies SET body = CAST(replace(CAST(body AS TEXT), '5 mg', '6 mg') AS BLOB)";
    database.exec(edit);
    database.close();
    await server.start();
    expect(await inspector.ok('/v1/review/integrity')).toMatchObject({ state: 'passed' });
    await inspector.ok('/v1/review/integrity/checks', {});
    const { state, findings } = await inspector.ok('/v1/review/integrity');
    expect([state, findings[0].code]).toEqual(['failed', 'body-altered']);
  },
);
