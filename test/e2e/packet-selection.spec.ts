// verify.html must agree on each packet here: see test/support/verify-in-both.ts.
import { authenticate, createAccount, createToken } from '@palimpsest/identity';
import { verifyPacket } from '@palimpsest/packet';
import { exportPacket } from '@palimpsest/reporting';
import { newStream, operator, Workspace } from '@palimpsest/runtime';
import { signCheckpoint } from '@palimpsest/tlog';
import { parse } from 'csv-parse/sync';
import { PassThrough } from 'node:stream';
import { beforeEach, describe, expect, it } from 'vitest';
import { appendTo, converse, registerSubject, said } from '../support/conversations.js';
import { packetBytes, Unpacked } from '../support/packets.js';
import { scratchLedger } from '../support/scratch-ledger.js';
import { slow } from '../support/tiers.js';

let ledger, workspace;
beforeEach(async () => {
  ledger = await scratchLedger();
  workspace = new Workspace(ledger);
});

/** Every packet that these tests look into must verify. */
async function exported(request, caller) {
  const bytes = await packetBytes(workspace, request, caller);
  const result = await verifyPacket(bytes, { key: ledger.verifierKey });
  expect(result).toMatchObject({ findings: [], trusted: true });
  const files = await Unpacked.from(bytes);
  const secrets = [...new Set(files.everything.match(/(?<=secret of )[\w-]+/g))].sort();
  return { files, secrets, counts: result.counts };
}

const refusal = (request, caller = operator) =>
  exportPacket(workspace, caller, request, new PassThrough()).catch(({ code }) => code);
const callerWith = async (role, scope) =>
  authenticate(
    workspace,
    (await createToken(workspace, operator, { role, scope, name: `Sample ${role}` })).token,
  );

describe('what a packet holds', () => {
  it('is a conversation with its subagents, and nothing of another', async () => {
    const parent = await converse(ledger, 'parent');
    await converse(ledger, 'other');
    await converse(ledger, 'grandchild', { parent: await converse(ledger, 'child', { parent }) });
    expect((await exported({ conversations: ['parent'] })).secrets).toEqual([
      'child',
      'grandchild',
      'parent',
    ]);
  });

  it('withholds, and lists, a conversation that is only relied on', async () => {
    const parent = await converse(ledger, 'parent', { subject: 'CASE-9' });
    await converse(ledger, 'child', { parent });
    const { files, secrets, counts } = await exported({ conversations: ['child'] });
    expect(secrets).toEqual(['child']);
    expect(files.everything).not.toContain('CASE-9');
    expect(counts).toEqual({ events: 8, withheld: 4, erased: 0, missing: 0 });
    const pin = JSON.parse(files.get('data/contents.json')).streams.find(({ stream }) => stream === parent);
    expect(pin).toMatchObject({ role: 'supporting', revision: 2, withheld: [[0, 2]] });
  });

  it("gives an actor's name, and no more of the account", async () => {
    const grants = [{ role: 'app', reason: 'secret of grant' }];
    const { stream: actor } = await createAccount(workspace, operator, {
      username: 'a',
      name: 'Łukasz 山田',
      grants,
    });
    await converse(ledger, 'one', { actor });
    const { files, secrets } = await exported({ conversations: ['one'] });
    expect(secrets).toEqual(['one']);
    expect(files.get('data/events.csv')).toContain('Łukasz 山田');
  });

  it("chooses by case, in any letter case, with only that case's events of an app", async () => {
    await converse(ledger, 'one', { subject: 'CASE-1' });
    await converse(ledger, 'two', { subject: 'CASE-2' });
    const appEvent = async (name) => ({
      type: 'app.recorded',
      subjects: [await registerSubject(ledger, name)],
      body: { stream: 'intake', type: 'received', data: `secret of ${name}` },
    });
    await appendTo(ledger, newStream('app'), [
      await appEvent('CASE-2'),
      await appEvent('CASE-1'),
      await appEvent('CASE-3'),
    ]);
    const { files, secrets } = await exported({ subject: ' case-1 ' });
    expect(secrets).toEqual(['CASE-1', 'one']);
    expect(files.everything).not.toMatch(/CASE-[23]/);
    expect((await exported({ subject: 'CASE-3' })).secrets).toEqual(['CASE-3']);
  });

  it('chooses by period whole conversations that have an event in it', async () => {
    const on = (occurredAt) => said('then', { occurredAt });
    await converse(ledger, 'march', { events: [on('2020-03-31T23:59:59.999Z')] });
    await converse(ledger, 'around', {
      events: [on('2020-02-29T23:59:59.999Z'), on('2020-04-01T00:00:00.000Z')],
    });
    expect((await exported({ from: '2020-03-01', to: '2020-03-31' })).secrets).toEqual(['march']);
    expect((await exported({ to: '2020-03-01T01:00+01:00' })).secrets).toEqual(['around']);
    expect((await exported({ from: '2021-01-01' })).secrets).toEqual(['around', 'march']);
    expect(await refusal({ conversations: ['around'], from: '2020-03-01', to: '2020-03-31' })).toBe(
      'nothing-matches',
    );
  });

  it('keeps position order across interleaved streams and windows', async () => {
    const streams = [await converse(ledger, 'a'), await converse(ledger, 'b'), await converse(ledger, 'c')];
    await Promise.all(
      Array.from({ length: 3300 }, (_, n) => appendTo(ledger, streams[n % 3], [said(`${n}`)])),
    );
    expect((await exported({ conversations: ['a', 'c'] })).counts.events).toBe(2206);
  });

  it('holds each body byte for byte', async () => {
    const stream = await converse(ledger, 'one');
    const body =
      '{"message":{"role":"user",\r\n "content":"\\u0000\\ud83d 😀\u2028","id":107505301260286111}}';
    const events = [{ ...said(''), body }];
    await ledger.append({
      actor: 'operator',
      rules: 1,
      writes: [{ stream, scope: 'default', expected: 'any', events }],
    });
    const { files } = await exported({ conversations: ['one'] });
    expect(files.records('data/bodies.jsonl').at(-2).body).toBe(body);
    expect(files.get('data/events.csv')).toContain('107505301260286111');
  });

  it('stays within the limit on compression, however repetitive its content', slow, async () => {
    const stream = await converse(ledger, 'one');
    for (let n = 0; n < 9; n++) await appendTo(ledger, stream, [said('x'.repeat(8_000_000))]);
    expect((await verifyPacket(await packetBytes(workspace, { conversations: ['one'] }))).findings).toEqual(
      [],
    );
  });

  it('leaks no content or name when redacted', async () => {
    const { stream: actor } = await createAccount(workspace, operator, {
      username: 'secret of user',
      grants: [{ role: 'app' }],
    });
    await converse(ledger, 'CASE-1-intake', { actor, subject: 'CASE-1' });
    const { files, secrets, counts } = await exported({
      subject: 'CASE-1',
      redact: true,
      purpose: 'Inspection',
    });
    expect(secrets).toEqual([]);
    expect(files.everything).not.toMatch(/CASE-1/i);
    expect(counts.withheld).toBe(counts.events - 2);
    expect(files.get('README.txt')).toContain('REDACTED');
  });

  it('has a table in which a formula stays text', async () => {
    await converse(ledger, '=SUM(A1)', { subject: '@case,"1"\n2' });
    const { files, counts } = await exported({ conversations: ['=SUM(A1)'] });
    const rows = parse(files.get('data/events.csv'), { bom: true, columns: true });
    expect(rows).toHaveLength(counts.events);
    expect(rows.find(({ type }) => type === 'conversation.linked')).toMatchObject({
      stream_name: "'=SUM(A1)",
      subjects: `'@case,"1"\n2`,
    });
    expect(rows.flatMap(Object.values).filter((cell) => /^[=+\-@]/.test(cell))).toEqual([]);
  });
});

describe('scopes', () => {
  beforeEach(async () => {
    const elsewhere = await converse(ledger, 'b', { scope: 'study-b', subject: 'CASE-1' });
    const events = [said('see', { relies: [{ stream: elsewhere, revision: 1 }] })];
    await converse(ledger, 'a', { scope: 'study-a', subject: 'CASE-1', events });
  });

  it('give a caller only their own, and record who exported, why and for whom', async () => {
    const caller = await callerWith('inspector', 'study-a');
    const { files, secrets } = await exported(
      { subject: 'CASE-1', purpose: 'Audit', recipient: 'QA' },
      caller,
    );
    expect(secrets).toEqual(['a']);
    expect(files.records('data/events.jsonl').at(-1)).toMatchObject({
      actor: caller.actor,
      scope: 'study-a',
    });
    expect(JSON.parse(files.records('data/bodies.jsonl').at(-1).body)).toMatchObject({
      purpose: 'Audit',
      recipient: 'QA',
    });
    expect(await refusal({ conversations: ['b'] }, caller)).toBe('no-conversation');
    expect(await refusal({ subject: 'CASE-1', scope: 'study-b' }, caller)).toBe('role-required');
    expect(await refusal({ from: '2020-01-01' }, await callerWith('monitor', 'study-a'))).toBe(
      'nothing-matches',
    );
  });

  it('are never mixed in one packet', async () => {
    expect(await refusal({ subject: 'CASE-1' })).toBe('several-scopes');
    expect((await exported({ subject: 'CASE-1', scope: 'study-a' })).secrets).toEqual(['a']);
  });

  it('come from the log, so an edited projection adds nothing', async () => {
    await converse(ledger, 'unrelated', { scope: 'study-a' });
    const [{ id }] = await workspace.projections
      .selectFrom('names')
      .select('stream as id')
      .where('name', '=', '"a"')
      .execute();
    await ledger.sql.run("UPDATE conversations SET parent = ?, scope = 'study-a'", [id]);
    expect((await exported({ conversations: [id] })).secrets).toEqual(['a']);
  });
});

it.each([
  [{}, 'nothing-chosen'],
  [{ subject: 'unknown' }, 'nothing-matches'],
  [{ conversations: ['one', 'unknown'] }, 'no-conversation'],
  [{ from: '2026-02-30' }, 'invalid-field'],
  [{ from: '03/04/2026' }, 'invalid-field'],
  [{ from: '2026-03-04T10:00' }, 'invalid-field'],
  [{ from: '2026-03-04', to: '2026-03-03' }, 'invalid-field'],
  [{ conversations: ['one'], purpose: 'x'.repeat(1001) }, 'invalid-field'],
])('refuses a bad request, and records nothing (%#)', async (request, code) => {
  await converse(ledger, 'one');
  const size = await ledger.size();
  expect(await refusal(request)).toBe(code);
  expect(await ledger.size()).toBe(size);
});

describe('an earlier checkpoint', () => {
  let early, inGap;
  const codes = async (request, since) =>
    (
      await verifyPacket(await packetBytes(workspace, { conversations: ['one'], ...request }), {
        key: ledger.verifierKey,
        since,
      })
    ).findings.map(({ code }) => code);

  beforeEach(async () => {
    await converse(ledger, 'one');
    early = await ledger.checkpoint();
    const other = await converse(ledger, 'other', { events: Array(6).fill(said('more')) });
    inGap = await ledger.checkpoint();
    await appendTo(ledger, other, Array(9).fill(said('more')));
  });

  it('is proven where the packet has the hashes, and never passed where it has not', async () => {
    expect(await codes({}, early.note)).toEqual([]);
    expect(await codes({}, inGap.note)).toEqual(['since-unproven']);
    expect(await codes({ since: inGap.note }, inGap.note)).toEqual([]);
  });

  it('settles nothing if it is newer than the packet', async () => {
    const bytes = await packetBytes(workspace, { conversations: ['one'] });
    expect((await verifyPacket(bytes, { since: (await ledger.checkpoint()).note })).ok).toBe(true);
    await converse(ledger, 'later');
    const { findings } = await verifyPacket(bytes, { since: (await ledger.checkpoint()).note });
    expect(findings).toMatchObject([{ code: 'since-unproven' }]);
  });

  it("conflicts if it has another history, or is another ledger's", async () => {
    const forked = await signCheckpoint({ ...early, root: inGap.root }, ledger.parts.keys.signer);
    expect(await codes({}, forked.note)).toEqual(['since-conflict']);
    expect(await codes({}, (await (await scratchLedger()).checkpoint()).note)).toEqual(['since-conflict']);
  });
});
