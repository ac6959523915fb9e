import { existsSync, writeFileSync } from 'node:fs';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scratchCli } from '../support/cli.js';
import { Unpacked } from '../support/packets.js';
import { hasPoppler, pagesOf } from '../support/pdf.js';

function demo() {
  const cli = scratchCli();
  const sample = cli.json('demo', '--no-serve', '--into', cli.path('sample'));
  const where = ['--data', sample.data, '--keys', sample.keys];
  const json = (...args) => cli.json(...args, ...where);
  const signed = (user, password, ...args) =>
    cli.runWith({ input: `${password}\n` }, ...args, '--user', user, '--password-stdin', ...where);
  return { cli, sample, json, signed };
}

test('the demo quarantines the summary that drops the correction, repairs and commits the next, and keeps the turn between', () => {
  const { cli, sample, json } = demo();
  const { timeline, ledger } = json('show', sample.conversation);
  const story = timeline
    .filter(({ type }) => /attempted|quarantined|repaired|decided|committed/.test(type))
    .map(({ outcome, text }) => outcome ?? text);
  expect(story).toEqual([
    'candidate',
    'failed-verdict',
    'candidate',
    'Candidate repaired with 1 pin',
    'approved',
    'signed',
  ]);
  const { messages } = json('branch', sample.conversation);
  expect(messages[0].content[0].content).toContain('5 mg (corrected from 50 mg)');
  expect(messages.at(-5).content).toContain('discharge letter');
  expect(messages.at(-2).content[0].text).toContain('Never contact the patient');
  expect(timeline.map(({ text }) => text)).toEqual(
    expect.arrayContaining(['Verdict on state: pass, as repaired', 'Pins added by the ledger']),
  );
  const shown = cli.ok('review', 'show', sample.compaction, '--data', sample.data, '--keys', sample.keys);
  expect(shown).toMatch(/committed, as repaired.*Never contact the patient.*state: pass, as repaired/s);
  expect(ledger.sample).toBe(true);
  expect(cli.json('verify', sample.packet, '--key', sample.key)).toMatchObject({ ok: true, trusted: true });
  expect(existsSync(cli.data)).toBe(false);
});

test('a reviewer adjudicates, signs and withdraws from the command line', () => {
  const { sample, json, signed } = demo();
  const { username, password } = sample.reviewer;
  expect(json('review', 'list').compactions.map(({ id }) => id)).toEqual([sample.waiting]);
  const view = () => json('review', 'show', sample.waiting);
  const judgements = view().candidate.verdicts.flatMap(({ deviations }) =>
    deviations.flatMap(() => ['--judge', 'equivalent: Same meaning.']),
  );
  const adjudicate = (given) =>
    signed(
      username,
      given,
      'review',
      'adjudicate',
      sample.waiting,
      '--kind',
      'state',
      ...judgements,
      '--digest',
      view().review.digest,
    );
  expect(adjudicate('not the password').status).toBe(2);
  expect(adjudicate(password).stdout).toContain('state: pass, by reviewer');
  expect(
    signed(
      username,
      password,
      'review',
      'approve',
      sample.waiting,
      '--reason',
      'Checked.',
      '--digest',
      view().review.digest,
    ).stdout,
  ).toContain('validated');

  const { conversation, candidate } = view();
  expect(
    signed(
      username,
      password,
      'review',
      'withdraw',
      conversation,
      String(candidate.signatures[1].revision),
      '--reason',
      'Early.',
    ).status,
  ).toBe(0);
  expect(view().next.kind).toBe('wait');
  expect(json('verify').ok).toBe(true);
});

test('a reviewer settles a disputed value and dismisses an extracted fact from the command line', () => {
  const { sample, json, signed } = demo();
  const { conversation } = json('review', 'show', sample.waiting);
  const facts = () => json('facts', 'list', conversation).facts;
  const review = (command, { revision }, value = [], password = sample.reviewer.password) =>
    signed(
      sample.reviewer.username,
      password,
      'facts',
      command,
      conversation,
      String(revision),
      ...value,
      '--reason',
      'I rang her.',
    );
  const disputed = facts().find(({ status }) => status === 'disputed');
  const rule = facts().find(({ kind }) => kind === 'instruction');
  expect(disputed).toMatchObject({ extracted: true, quotation: { origin: 'user' } });

  expect(review('correct', disputed, ['unlikely'], 'not the password').status).toBe(2);
  expect(review('correct', disputed, ['unlikely']).status).toBe(0);
  expect(review('dismiss', rule).status).toBe(0);
  expect(review('dismiss', rule).stderr).toContain('Changes: Extracted fact dismissed');
  expect(facts().filter(({ field, kind }) => field === 'causality' || kind === 'instruction')).toMatchObject([
    { value: 'unlikely', superseded: ['possibly related'], reason: 'I rang her.' },
  ]);
  expect(json('review', 'show', sample.waiting).next.purpose).toBe('cross-check');
  expect(json('verify').ok).toBe(true);
});

test('a contract is drafted from a conversation and tried on it, and its idle mappings are shown', () => {
  const { cli, sample, json } = demo();
  const text = (...args) => cli.ok('contracts', ...args, '--data', sample.data, '--keys', sample.keys);
  const draft = text('draft', 'intake-PV-2026-004417');
  writeFileSync(cli.path('intake.yaml'), draft.replace('/result/drugs/*/lot', '/result/drugs/*/batch'));
  const { summaries, mappings } = json('contracts', 'try', 'intake.yaml', sample.conversation);
  expect(summaries.map(({ was }) => was)).toEqual(['quarantined', 'committed']);
  expect(summaries.map(({ outcome }) => outcome)).toEqual(['fails', 'omits']);
  expect(mappings.unmatched).toMatchObject([{ tool: 'get_case', pointer: '/result/drugs/*/batch' }]);
  expect(text('try', 'intake.yaml')).toContain('(not committed): nothing found, which is not a pass');
  expect(text('show', 'pharmacovigilance-intake')).toMatch(
    /^# .*\/result\/literature matched none of 2 calls$/m,
  );
});

test.each(['general', 'manufacturing-deviation'])('the ready contract %s can be printed and added', (id) => {
  const cli = scratchCli();
  writeFileSync(cli.path('ready.yaml'), cli.ok('contracts', 'template', id));
  expect(cli.json('contracts', 'add', 'ready.yaml')).toMatchObject({ id, version: 1 });
});

test('contracts are added and approved, and facts loaded, from files', () => {
  const { cli, sample, json, signed } = demo();
  writeFileSync(cli.path('protocol.yaml'), cli.ok('contracts', 'template', 'clinical-protocol'));
  const { id } = json('contracts', 'add', 'protocol.yaml');
  expect(signed('sample-reviewer', sample.reviewer.password, 'contracts', 'approve', id).status).toBe(2);
  expect(signed('sample-owner', sample.reviewer.password, 'contracts', 'approve', id).status).toBe(0);
  expect(json('contracts', 'show', id).inForce).toBe(1);

  writeFileSync(
    cli.path('facts.csv'),
    '\ufeffSubject;Field;Group;Value\r\nPV-2026-004417;Lot number;1;004471\r\n',
  );
  json('facts', 'load', sample.conversation, 'facts.csv');
  expect(json('facts', 'list', sample.conversation).facts).toContainEqual(
    expect.objectContaining({ value: '004471', superseded: ['LOT-4471'] }),
  );
});

test('a port that cannot exist is refused before anything is made', () => {
  const cli = scratchCli();
  const { status, stderr } = cli.run('demo', '--port', '70000', '--into', cli.path('sample'));
  expect([status, stderr]).toEqual([2, expect.stringContaining('from 0 to 65535')]);
  expect(existsSync(cli.path('sample'))).toBe(false);
});

test.skipIf(!hasPoppler)("the demo's report, less its transcript, is at most six pages", async () => {
  const pages = pagesOf((await Unpacked.from(readFileSync(demo().sample.packet))).get('data/report.pdf'));
  const [stories, transcript, detail] = [
    'Each compaction in plain words',
    'Transcript',
    'Technical detail',
  ].map((title) => pages.findIndex((page) => page.includes(`of ${pages.length} ${title} `)));
  expect([stories, transcript]).toEqual([2, 3]);
  expect(detail).toBeGreaterThan(transcript);
  expect(pages.length - (detail - transcript)).toBeLessThanOrEqual(6);
});
