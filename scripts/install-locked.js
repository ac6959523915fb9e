import { execSync } from 'node:child_process';

/** `npm ci` in a folder, whatever the npm that runs this script was told. Its words go to stderr. */
export function installLocked(cwd, flags) {
  const here = '--prefix . --global=false --location=project --dry-run=false';
  execSync(`npm ci ${here} ${flags}`, { cwd, stdio: ['ignore', 2, 2] });
}
