import { execFile } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { BIN, scratchCli } from '../support/cli.js';
import { Unpacked } from '../support/packets.js';
import { scratchPostgres } from '../support/postgres-schemas.js';
import { hasPostgres } from '../support/postgres.js';
import { needsSharedData, sharedData } from '../support/shared-data.js';
import { slow } from '../support/tiers.js';

const SESSION = '11111111-2222-4333-8444-555555555555';
const line = (uuid, fields) =>
  JSON.stringify({
    uuid,
    parentUuid: null,
    sessionId: SESSION,
    timestamp: '2026-03-09T09:00:00.000Z',
    ...fields,
  });
const says = (uuid, content, more) =>
  line(uuid, { type: 'user', message: { role: 'user', content }, ...more });
const replies = (uuid, id, block) =>
  line(uuid, {
    type: 'assistant',
    message: { id, role: 'assistant', model: 'claude-sonnet-5-5', content: [block] },
  });
const INPUT = '{"z":107505301260286111,"2":"\\u0000\\ud83d","1":null}';

const LINES = [
  says('u1', 'Take in case PV-2026-004417, lot LOT-4471.'),
  replies('a1', 'msg_1', { type: 'text', text: 'Looking.' }),
  replies('a2', 'msg_1', { type: 'tool_use', id: 't1', name: 'get', input: 'INPUT' }).replace(
    '"INPUT"',
    INPUT,
  ),
  says('u2', [{ type: 'tool_result', tool_use_id: 't1', content: 'found' }]),
  replies('a3', 'msg_1', { type: 'tool_use', id: 't2', name: 'get', input: {} }),
  says('u3', [{ type: 'tool_result', tool_use_id: 't2', content: 'found' }]),
  line('s1', {
    type: 'system',
    subtype: 'compact_boundary',
    compactMetadata: { trigger: 'auto', preTokens: 900 },
  }),
  says('u4', 'Case PV-2026-004417 was looked up.', { isCompactSummary: true }),
  says('u5', 'Go on.'),
];

function withFile(text) {
  const cli = scratchCli();
  const file = cli.path(`${SESSION}.jsonl`);
  writeFileSync(file, text);
  const size = () => cli.ok('events').trim().split('\n').length;
  const branch = (...more) => cli.json('branch', SESSION, ...more).messages;
  return { cli, file, size, branch };
}
const whole = (lines) => `${lines.join('\n')}\n`;

describe('import', () => {
  test('records an ungated compaction, what it lost, and the branch before it digit for digit', () => {
    const { cli, file, branch } = withFile(whole(LINES));
    expect(cli.json('import', file)).toMatchObject({
      conversations: [{ messages: 5, compactions: 1, ungated: 1 }],
      warnings: [],
    });
    expect(branch().map(({ content }) => content)).toEqual(['Case PV-2026-004417 was looked up.', 'Go on.']);

    const { timeline } = cli.json('show', SESSION);
    expect(timeline.find(({ screen }) => screen).screen.findings.map(({ value }) => value)).toEqual([
      'LOT-4471',
    ]);
    expect(cli.ok('show', SESSION.slice(0, 8))).toMatch(
      /Ungated compaction.*\n.*\n.*lost identifier: LOT-4471/,
    );
    const before = String(timeline.find(({ type }) => type === 'compaction.ungated').position - 1);
    expect(branch('--at', before).map(({ role, content }) => `${role} ${content.length}`)).toEqual([
      'user 42',
      'assistant 3',
      'user 1',
      'user 1',
    ]);
    expect(cli.ok('branch', SESSION, '--at', before, '--json')).toContain(INPUT);
    expect(cli.ok('events')).not.toMatch(/PV-2026|LOT-|11111111/);
  });

  test('a file that grows line by line ends as one imported whole', () => {
    const clean = withFile(whole(LINES));
    clean.cli.ok('import', clean.file);
    const { cli, file, size, branch } = withFile('');
    for (const added of LINES) {
      appendFileSync(file, `${added}\n`);
      cli.ok('import', file);
    }
    expect([size(), branch(), branch('--at', '8')]).toEqual([
      clean.size(),
      clean.branch(),
      clean.branch('--at', '8'),
    ]);
  });

  test('the same file, or an earlier state of it, adds nothing', () => {
    const { cli, file, size } = withFile(whole(LINES));
    cli.ok('import', file);
    const before = size();
    for (const again of [LINES, LINES.slice(0, 3)]) {
      writeFileSync(file, whole(again));
      expect(cli.json('import', file)).toMatchObject({ conversations: [{ added: 0 }], warnings: [] });
    }
    expect(size()).toBe(before);
  });

  test('a file that was edited is kept beside the first, with a warning', () => {
    const { cli, file } = withFile(whole(LINES));
    const [first] = cli.json('import', file).conversations;
    writeFileSync(file, whole(LINES).replace('LOT-4471', 'LOT-9999'));
    const { conversations, warnings } = cli.json('import', file);
    expect(conversations[0].id).not.toBe(first.id);
    expect(warnings).toEqual([expect.stringContaining('differs from the copy imported before')]);
    expect(cli.json('import', file).conversations[0]).toMatchObject({ id: conversations[0].id, added: 0 });
  });

  test('a BOM, CRLF, blank lines, repeated uuids and dangling parents change nothing', () => {
    const { cli, file } = withFile(whole(LINES));
    cli.ok('import', file);
    const untidy = LINES.flatMap((text) => [
      text.replace('"parentUuid":null', '"parentUuid":"gone"'),
      '',
      text,
    ]);
    writeFileSync(file, `\ufeff${untidy.join('\r\n')}\r\n`);
    expect(cli.json('import', file)).toMatchObject({ conversations: [{ added: 0 }], warnings: [] });
  });

  test('a last line cut short waits for the next import', () => {
    const { cli, file, branch } = withFile(whole(LINES).slice(0, -20));
    expect(cli.json('import', file).warnings).toHaveLength(1);
    expect(branch()).toHaveLength(1);
    writeFileSync(file, whole(LINES));
    expect(cli.json('import', file).conversations[0].added).toBe(1);
  });

  test('a damaged line is a gap, which shows in the timeline and in the packet', async () => {
    const { cli, file } = withFile(whole(LINES.toSpliced(3, 0, '\0'.repeat(400))));
    expect(cli.json('import', file)).toMatchObject({
      conversations: [{ messages: 5, compactions: 1 }],
      warnings: [expect.stringMatching(/line 4: .*gap/)],
    });
    expect(cli.json('import', file).conversations).toMatchObject([{ added: 0 }]);
    expect(cli.ok('show', SESSION)).toContain('Gap in the record, at line 4');
    const packet = cli.path('packet.zip');
    cli.ok('export', SESSION, '-o', packet);
    const [, report] = [...(await Unpacked.from(readFileSync(packet)))].find(([name]) =>
      name.endsWith('.html'),
    );
    expect(report).toMatch(/Gaps in the record[^]*line 4/);
    cli.ok('verify');
  });

  test("a gap among a session's events is recorded once", () => {
    const said = (id) => JSON.stringify({ type: 'user.message', id, content: id });
    const { cli, file } = withFile(whole([said('e1'), '{"type":"ag', said('e2')]));
    const [{ id, messages }] = cli.json('import', file).conversations;
    expect([messages, cli.json('import', file).conversations[0].added]).toEqual([2, 0]);
    expect(cli.ok('show', id).match(/Gap in the record, at line 2/g)).toHaveLength(1);
  });

  test('a whole record that is invalid names file and line, and nothing of that file is written', () => {
    const { cli, file, size } = withFile(whole(LINES.with(7, '{"type":"user"}')));
    const { status, stderr } = cli.run('import', file);
    expect(status).toBe(2);
    expect(stderr).toMatch(new RegExp(`${SESSION}.jsonl\\D+8\\b`));
    expect(size()).toBe(1);
  });

  test('processes that import one file at once record it once', async () => {
    const clean = withFile(whole(LINES));
    clean.cli.ok('import', clean.file);
    const { cli, file, size } = withFile(whole(LINES));
    await Promise.all(
      [1, 2, 3].map(() => promisify(execFile)(process.execPath, [BIN, 'import', file], { env: cli.env })),
    );
    expect(size()).toBe(clean.size());
  });

  test('recorded text cannot drive the terminal', () => {
    const { cli, file } = withFile(whole([says('u1', 'clear\u001b[2J\u202e')]));
    cli.ok('import', file);
    expect(cli.ok('branch', SESSION)).toContain('clear\\u001b[2J\\u202e');
  });
});

test('a command that only reads, or a mistyped path, creates no ledger', () => {
  const cli = scratchCli();
  for (const command of [['list'], ['key'], ['show', 'x'], ['events'], ['import', 'absent.jsonl']]) {
    expect(cli.run(...command)).toMatchObject({ status: 2, stderr: expect.stringMatching(/^error: /) });
  }
  expect([existsSync(cli.data), existsSync(cli.keys)]).toEqual([false, false]);
});

describe('the real transcripts', needsSharedData, () => {
  test('keep what was typed while the agent was busy, and rebuild to exactly what was there', () => {
    const cli = scratchCli();
    const { conversations } = cli.json('import', sharedData('claude-code'));
    expect(conversations.map(({ compactions }) => compactions)).toEqual([1, 1, 0, 0, 0, 0]);
    const [{ id, name }] = conversations;
    const { position } = cli.json('show', id).timeline.find(({ type }) => type === 'compaction.ungated');
    const queued = JSON.parse(
      readFileSync(sharedData('claude-code', `${name}.jsonl`), 'utf8').split('\n')[496],
    ).content;
    expect(cli.json('branch', id, '--at', String(position - 1)).messages).toContainEqual({
      role: 'user',
      content: queued,
    });

    const everything = () => [
      cli.ok('list', '--json'),
      cli.ok('show', id, '--json'),
      cli.ok('branch', id, '--json'),
    ];
    const before = everything();
    cli.ok('rebuild');
    expect(everything()).toEqual(before);
  });
});

test.skipIf(!hasPostgres)(
  'imports the same bytes into PostgreSQL as into SQLite, and only once',
  slow,
  async () => {
    const cli = scratchCli();
    writeFileSync(cli.path('session.jsonl'), `${LINES.join('\n')}\n`);
    const [onSqlite, onPostgres] = [[], ['--store', await scratchPostgres()]].map((store) => {
      const importAll = () => {
        cli.ok('import', 'session.jsonl', ...store);
        return cli.ok('events', ...store);
      };
      expect(importAll()).toBe(importAll());
      expect(cli.json('verify', ...store)).toMatchObject({ ok: true });
      return cli.ok('branch', SESSION, '--at', '6', ...store, '--json');
    });
    expect(onPostgres).toContain(INPUT);
    expect(JSON.parse(onPostgres).messages).toEqual(JSON.parse(onSqlite).messages);
  },
);
