// To prepare a git URL, npm runs a second npm in a temporary clone. Under --global that one is global too: it
// discards the dependencies that the first has unpacked, and leaves a link to the clone, which is then deleted.
// https://github.com/npm/cli/issues/6984
import { execSync } from 'node:child_process';
import { copyFileSync, lstatSync, mkdirSync, rmSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { installLocked } from './install-locked.js';

/** Where that second npm has just linked the clone, if it is the one that runs this script. */
function strayLink() {
  const { _PACOTE_NO_PREPARE_: isPreparing, npm_config_global: global, npm_package_name: name } = process.env;
  if (!isPreparing || global !== 'true') return undefined;
  const path = join(execSync('npm root --global', { encoding: 'utf8' }).trim(), name);
  return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? path : undefined;
}

/** Runs `build`, and gives the first npm its folder and dependencies back. It runs their scripts itself. */
export async function aroundGlobalGitInstall(build) {
  const folder = strayLink();
  if (!folder) return build();
  unlinkSync(folder);
  mkdirSync(folder, { recursive: true });
  await build();
  for (const file of ['package.json', 'package-lock.json']) copyFileSync(file, join(folder, file));
  installLocked(folder, '--omit=dev --ignore-scripts');
  rmSync(join(folder, 'package-lock.json'));
}
