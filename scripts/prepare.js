// Installs and builds whatever is missing, so that `npm start` and `npm test` work on a fresh clone.
import { existsSync } from 'node:fs';
import { aroundGlobalGitInstall } from './global-git-install.js';
import { installLocked } from './install-locked.js';

await aroundGlobalGitInstall(async () => {
  if (!existsSync('node_modules/rolldown')) installLocked('.', '--include=dev');
  await import('./build.js');
});
