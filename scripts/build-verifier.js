// Builds the offline verifier as one file. The same sources and lock file give the same bytes, in any folder.
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { buildWithVite, CONFIG } from './build-console.js';
import { bundleWorker } from './bundle-verifier-worker.js';
import { licencesOf, packagesOf } from './licences.js';
import { unlessCurrent } from './stamp.js';

const FOLDER = 'dist/verifier';
export const VERIFIER = `${FOLDER}/verify.html`;

const SCRIPTS = ['build-console', 'build-verifier', 'bundle-verifier-worker', 'licences'];
const SETTINGS = [CONFIG, 'tsconfig.json', ...SCRIPTS.map((name) => `scripts/${name}.js`)];

const licencesIn = ({ moduleIds }) =>
  packagesOf(moduleIds.map((id) => id.replace('\0', ''))).map((folder) => licencesOf([folder]));

async function buildPage(noteInput) {
  const { output } = await buildWithVite({
    plugins: [noteInput],
    build: {
      write: false,
      license: false,
      modulePreload: false,
      cssCodeSplit: false,
      assetsInlineLimit: Number.MAX_SAFE_INTEGER,
      chunkSizeWarningLimit: Number.MAX_SAFE_INTEGER,
      rolldownOptions: {
        input: resolve('apps/verifier/src/page/main.tsx'),
        checks: { ineffectiveDynamicImport: false },
        output: { codeSplitting: false },
      },
    },
  });
  const [script, style, ...others] = output;
  if (others.length > 0) throw new Error(`The verifier must be one file, and needs ${others[0].fileName}.`);
  return { script: script.code, style: style.source, licences: licencesIn(script) };
}

async function buildWorker(noteInput) {
  const chunk = await bundleWorker([noteInput]);
  return { script: chunk.code, licences: licencesIn(chunk) };
}

const allow = (text) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

/** Nothing in this can end its element or start a comment. */
const asData = (id, text) =>
  `<script type="application/json" id="${id}">${JSON.stringify(text).replaceAll('<', '\\u003c')}</script>`;

function htmlOf(page, worker) {
  const { script, style } = page;
  if (/<\/(script|style)|<!--/i.test(script + style))
    throw new Error("The verifier's code would end its own element.");
  const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
  // A worker that is made from a blob inherits this policy.
  const policy = [
    "default-src 'none'",
    `script-src ${allow(script)}`,
    `style-src ${allow(style)}`,
    'worker-src blob:',
    'img-src data:',
    "form-action 'none'",
    "base-uri 'none'",
  ].join('; ');
  const licences = [...new Set([...page.licences, ...worker.licences])].sort();
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="Palimpsest ${version}">
<title>Verify a packet · Palimpsest</title>
<link rel="icon" href="data:,">
<style>${style}</style>
</head>
<body>
<div id="root">The verifier needs JavaScript, and a browser of 2024 or later.</div>
${asData('licences', [readFileSync('LICENSE', 'utf8'), ...licences].join('\n').replaceAll('\r', ''))}
${asData('worker', worker.script)}
<script type="module">${script}</script>
</body>
</html>
`;
}

/** The page and its worker share few sources, so most changes build only one of them again. */
export async function buildVerifier() {
  mkdirSync(FOLDER, { recursive: true });
  const [page, worker] = await Promise.all([
    unlessCurrent(`${FOLDER}/.page.json`, SETTINGS, buildPage),
    unlessCurrent(`${FOLDER}/.worker.json`, SETTINGS, buildWorker),
  ]);
  writeFileSync(VERIFIER, htmlOf(page, worker));
}
