// docs/testing.md describes the tiers. `--mode quick` or `--mode slow` chooses one; otherwise both run.
import { readdirSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { alias } from './scripts/libraries.js';
import { reportSkips } from './test/support/skips.ts';

const rememberedHashes = {
  find: /^\.\/password-hash\.js$/,
  replacement: fileURLToPath(new URL('test/support/remembered-hashes.ts', import.meta.url)),
};

/** How every test file is compiled. */
export const compiling = {
  resolve: { alias: [...alias, rememberedHashes] },
  oxc: { decorator: { legacy: true, emitDecoratorMetadata: true } },
};

const specs = ['apps', 'libs', 'test'].flatMap((folder) =>
  readdirSync(new URL(folder, import.meta.url), { recursive: true })
    .map((file) => `${folder}/${file.replaceAll('\\', '/')}`)
    .filter((file) => file.endsWith('.spec.ts') && !file.includes('/node_modules/')),
);
const holds = (pattern) => (file) => pattern.test(readFileSync(new URL(file, import.meta.url), 'utf8'));
const mocksModules = holds(/\bvi\.(mock|doMock)\(/);
const runsInBrowser = holds(/^\/\/ .*test\/support\/verify-in-both\.ts/);

const verifyInBoth = {
  find: /^\.\/verify-packet\.js$/,
  replacement: fileURLToPath(new URL('test/support/verify-in-both.ts', import.meta.url)),
};

/** Names the project that runs a file. */
function projectOf(file) {
  if (file.startsWith('test/live/')) return undefined;
  if (file.startsWith('test/install/')) return 'install';
  if (/^test\/(faults|fuzz|e2e\/console)\//.test(file)) return 'slow';
  return mocksModules(file) ? 'mocking' : 'main';
}

const project = (name, options, isElsewhere = () => false) => ({
  ...compiling,
  plugins: [reportSkips],
  test: {
    name,
    include: specs.filter((file) => projectOf(file) === name && !isElsewhere(file)),
    tags: [{ name: 'slow', description: 'Left out of `npm test`.' }],
    setupFiles: 'test/support/reset-globals.ts',
    // Files share their process's modules, since loading those anew takes longer than most files' tests.
    isolate: false,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    ...options,
  },
});

export default defineConfig(({ mode }) => {
  const tagsFilter = { quick: ['!slow'], slow: ['slow'] }[mode];
  const inBrowser = (file) => mode !== 'quick' && runsInBrowser(file);
  const mixed = [
    project('main', { tagsFilter }, inBrowser),
    project('mocking', { tagsFilter, isolate: true }),
  ];
  const whollySlow = [
    project('slow', {}, inBrowser),
    {
      ...project('browser', {
        include: specs.filter(runsInBrowser),
        setupFiles: ['test/support/reset-globals.ts', 'test/support/verify-in-both.setup.ts'],
      }),
      resolve: { alias: [...compiling.resolve.alias, verifyInBoth] },
    },
    // Packing builds `dist` again, so these wait until the other tests have ended.
    project('install', { sequence: { groupOrder: 1 }, testTimeout: 1_200_000, hookTimeout: 600_000 }),
  ];
  return {
    ...compiling,
    test: {
      projects: mode === 'quick' ? mixed : [...mixed, ...whollySlow],
      globalSetup: 'test/support/shared-postgres.ts',
      // Tests often wait for the disk or a timer, and one more worker keeps the cores busy meanwhile.
      maxWorkers: Math.min(availableParallelism() + 1, 8),
      // The tests' OpenID provider warns that it is set up for development, as it is meant to be.
      onConsoleLog: (text) => !text.includes('oidc-provider WARNING'),
    },
  };
});
