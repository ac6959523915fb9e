import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { scratchFolders } from '../support/scratch-ledger.js';

const HERE = fileURLToPath(new URL('.', import.meta.url));

/** What each released version of the formats left in its folder. Nothing in one may ever change. */
export const FROZEN = readdirSync(HERE)
  .filter((name) => /^v\d+$/.test(name))
  .map((version) => {
    const path = (name) => join(HERE, version, name);
    return {
      version,
      path,
      expected: JSON.parse(readFileSync(path('expected.json'), 'utf8')),
      copyLedger() {
        const { data, keys } = scratchFolders();
        cpSync(path('data'), data, { recursive: true });
        cpSync(path('test-only-keys'), keys, { recursive: true });
        return { data, keys };
      },
    };
  });
