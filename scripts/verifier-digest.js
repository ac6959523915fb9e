// Adds this commit's verify.html to the published digests or, with --check, fails unless it is among them.
// A line names its commit, so it stays true whatever is committed later.
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { appendFileSync, readFileSync } from 'node:fs';
import { buildVerifier, VERIFIER } from './build-verifier.js';

const LIST = 'verifier-digests.txt';

const git = (...args) => execFileSync('git', args, { encoding: 'utf8' }).trim();

function refuse(message) {
  console.error(message);
  process.exit(1);
}

await buildVerifier();
const digest = hash('sha256', readFileSync(VERIFIER));
if (!readFileSync(LIST, 'utf8').includes(`\n${digest} `)) {
  if (process.argv.includes('--check'))
    refuse(`${LIST} lacks this verify.html. Run \`npm run verifier:digest\`, and commit the list.`);
  if (git('status', '--porcelain')) refuse('Commit your changes first, since the list names the commit.');
  const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
  appendFileSync(LIST, `${digest}  ${version}  ${git('rev-parse', 'HEAD')}\n`);
}
console.log(`${LIST} lists ${digest}.`);
