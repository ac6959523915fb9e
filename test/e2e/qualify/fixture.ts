import { planRun, qualify, readCard, readSuite, sdkEndpoint } from '@palimpsest/qualification';
import { operator } from '@palimpsest/runtime';
import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { parse, stringify } from 'yaml';
import { startClaudeDouble } from '../../support/claude/server.js';
import { BIN, scratchCli } from '../../support/cli.js';
import { FAITHFUL } from './model.js';

const STARTER = fileURLToPath(
  new URL('../../../suites/pharmacovigilance-intake/suite.yaml', import.meta.url),
);

export async function doubleOf(model = FAITHFUL) {
  const double = await startClaudeDouble(model);
  onTestFinished(() => double.close());
  return { ...double, endpoint: sdkEndpoint({ baseURL: double.url, apiKey: 'sk-double' }) };
}

/** The starter suite, cut down to the trials that `keep` accepts, with no drills. */
export async function starter(keep = (trial) => trial.case === 'corrected-case' && trial.keep === 0) {
  const { suite } = await readSuite(STARTER);
  const trials = suite.trials.filter(keep);
  return {
    ...suite,
    trials,
    drills: [],
    cases: suite.cases.filter(({ id }) => trials.some((trial) => trial.case === id)),
  };
}

export const oneTrial = ({ case: id, position, keep, compactions }) =>
  id === 'corrected-case' && position === 'early' && keep === 0 && compactions === 1;

export async function runSuite(workspace, suite, { endpoint }, options = {}) {
  const planned = await planRun(workspace, suite, endpoint.url, options);
  const stopped = await qualify(workspace, planned, endpoint, options);
  return { stopped, card: await readCard(workspace, operator, planned.run.stream) };
}

/** The command, pointed at a double. It runs beside the test, since the double must go on answering. */
export async function cliWithDouble(model) {
  const double = await doubleOf(model);
  const cli = scratchCli();
  Object.assign(cli.env, { ANTHROPIC_BASE_URL: double.url, ANTHROPIC_API_KEY: 'sk-double' });
  const start = (...args) => {
    let child;
    const ended = new Promise((resolve) => {
      child = execFile(
        process.execPath,
        [BIN, ...args],
        { cwd: cli.folder, env: cli.env, maxBuffer: 2 ** 26 },
        (_, stdout, stderr) => resolve({ status: child.exitCode, stdout, stderr }),
      );
    });
    return Object.assign(ended, { child });
  };
  const edit = (name, change) => {
    const document = parse(readFileSync(cli.path(name), 'utf8'), { merge: true });
    change(document);
    writeFileSync(cli.path(name), stringify(document));
  };
  return { ...cli, double, start, edit };
}

/** Leaves a written suite with one trial of its first case. */
export function shrink(suite) {
  suite.cases = [{ ...suite.cases[0], matrix: {} }];
  delete suite.drills;
}
