import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { unlessCurrent } from './stamp.js';

export const CONFIG = 'apps/console/vite.config.js';
const ASSETS = 'dist/console/assets';

/** Runs Vite with the console's configuration, and these options over it. */
export async function buildWithVite(options) {
  // Whatever the caller's environment, users get React's production build.
  process.env.NODE_ENV = 'production';
  const { build } = await import('vite');
  return build({ configFile: CONFIG, configLoader: 'native', logLevel: 'warn', ...options });
}

export const buildConsole = () =>
  unlessCurrent('dist/console/.inputs.json', [CONFIG, 'scripts/build-console.js'], async (noteInput) => {
    await buildWithVite({ plugins: [noteInput] });
    for (const file of readdirSync(ASSETS).map((name) => join(ASSETS, name)))
      writeFileSync(`${file}.gz`, gzipSync(readFileSync(file), { level: 9 }));
  });
