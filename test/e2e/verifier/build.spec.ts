import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import manifest from '../../../package.json' with { type: 'json' };
import { scratchCli } from '../../support/cli.js';
import { sha256 } from '../../support/packets.js';
import { scratchServer } from '../../support/server.js';
import { slow } from '../../support/tiers.js';
import { VERIFIER_URL } from '../../support/verifier-page.js';

const ROOT = fileURLToPath(new URL('../../..', import.meta.url));
const SOURCES = [
  'apps',
  'libs',
  'scripts',
  'docs/glossary.md',
  'LICENSE',
  '.gitignore',
  'tsconfig.json',
  'package.json',
  'verifier-digests.txt',
];

const built = readFileSync(new URL(VERIFIER_URL), 'utf8');

test('the command and the server give the same file, and the command prints its digest', async () => {
  const cli = scratchCli();
  expect(cli.ok('verifier')).toContain(`SHA-256  ${sha256(built)}`);
  expect(sha256(readFileSync(cli.path('verify.html')))).toBe(sha256(built));
  expect(cli.run('verifier')).toMatchObject({ status: 2, stderr: expect.stringContaining('--force') });
  expect(cli.json('verifier', '-o', 'other.html')).toEqual({ file: 'other.html', sha256: sha256(built) });

  const served = await (await scratchServer()).client().get('/verify.html');
  expect(served.headers.get('content-disposition')).toContain('attachment');
  expect(sha256(served.text)).toBe(sha256(built));
});

test('its policy comes before all that it runs, and it carries the licences of what it holds', () => {
  const [head, policy] = /^[^]*?Content-Security-Policy" content="([^"]+)"/.exec(built);
  expect(head).not.toMatch(/<(script|style|link)/);
  expect(policy).toMatch(/^default-src 'none'/);
  expect(policy).not.toMatch(/unsafe|self|\*|https?:|connect-src/);
  for (const name of ['react', 'pako', '@noble/curves', '@lhncbc/ucum-lhc'])
    expect(built).toContain(`== ${name} `);
});

test('another folder builds the same bytes, and a changed verifier is not published unlisted', slow, () => {
  const cwd = scratchCli().path('some other/checkout');
  mkdirSync(cwd, { recursive: true });
  for (const source of SOURCES) cpSync(join(ROOT, source), join(cwd, source), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(cwd, 'node_modules'), 'junction');
  const env = { ...process.env, TZ: 'Pacific/Chatham', LC_ALL: 'tr_TR.UTF-8' };
  const list = (...args) =>
    spawnSync(process.execPath, ['scripts/verifier-digest.js', ...args], { cwd, env, encoding: 'utf8' });
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
      cwd,
      encoding: 'utf8',
    });
  const digest = () => sha256(readFileSync(join(cwd, 'dist/verifier/verify.html')));

  list('--check');
  expect(digest()).toBe(sha256(built));

  appendFileSync(join(cwd, 'apps/verifier/src/worker/main.ts'), "console.log('changed');\n");
  expect(list('--check')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('lacks this verify.html'),
  });
  expect(digest()).not.toBe(sha256(built));
  git('init', '-q');
  expect(list().stderr).toContain('Commit your changes first');
  git('add', '.');
  git('commit', '-qm', 'Change the verifier');
  expect([list().status, list('--check').status]).toEqual([0, 0]);
  const line = `${digest()}  ${manifest.version}  ${git('rev-parse', 'HEAD')}`;
  expect(readFileSync(join(cwd, 'verifier-digests.txt'), 'utf8').endsWith(`\n${line}`)).toBe(true);
});
