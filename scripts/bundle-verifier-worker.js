// Bundles the verifier's worker: the product's own libraries, with stand-ins for the parts of Node that they use.
import { readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { isAbsolute, resolve } from 'node:path';
import { build } from 'rolldown';
import { parseSync } from 'rolldown/utils';
import { treeshake } from './libraries.js';

const platform = (name) => resolve(`apps/verifier/src/platform/${name}.ts`);

/** The stand-in for each of Node's modules: a package, or a file that adapts one. */
const STAND_INS = {
  buffer: platform('buffer'),
  crypto: platform('crypto'),
  events: 'events/events.js',
  module: platform('module'),
  process: platform('process'),
  stream: 'readable-stream',
  'stream/consumers': platform('consumers'),
  string_decoder: 'string_decoder/lib/string_decoder.js',
  'timers/promises': platform('timers'),
  util: platform('util'),
  v8: platform('v8'),
  zlib: platform('zlib'),
};

/** The imports, each as "importer > id", of code that never runs on a packet's bytes. */
const NEVER_RUN = /yauzl.+ > fs$|open-archive\.ts > (node:fs|\.\/open-folder)|> \.\/formats\/rdfxml/;

/** The server's packages. Files that the worker takes a function from may import them, so they are not even read. */
const SERVER_ONLY =
  /^(ajv|better-sqlite3|env-paths|fontkit|kysely|oxigraph|pdfkit|pg|yaml|yazl|@zip|@kurrent|@traqula)\b/;

const NODE_IMPORT = /^import \{([^}]+)\} from 'node:([\w/]+)';/gm;

const exportsOf = (file) =>
  parseSync(file, readFileSync(file, 'utf8')).module.staticExports.flatMap(({ entries }) =>
    entries.map(({ exportName }) => exportName.name),
  );

/**
 * One file may both verify and sign, and the stand-ins only verify. So each name that they lack becomes an import
 * of its own, which the bundle drops if nothing uses it.
 */
function partLacking(statement, names, module) {
  if (!isAbsolute(STAND_INS[module] ?? '')) return statement;
  const offered = exportsOf(STAND_INS[module]);
  const each = names.split(',').map((name) => name.trim());
  return each
    .filter((name) => name && !name.startsWith('type '))
    .map(
      (name) =>
        `import { ${name} } from '${offered.includes(name.split(' ')[0]) ? '' : `lacking:${name} of `}node:${module}';`,
    )
    .join('');
}

const standIns = {
  name: 'stand-ins',
  transform: {
    filter: { id: /[\\/]libs[\\/]\w+[\\/]src[\\/]/, code: "from 'node:" },
    handler: (code) => code.replace(NODE_IMPORT, partLacking),
  },
  resolveId: {
    filter: { id: /^[^./\0]|open-folder|rdfxml/ },
    async handler(id, importer = '', options) {
      if (NEVER_RUN.test(`${importer} > ${id}`)) return platform('absent');
      const name = id.replace(/^node:|\/$/g, '');
      if (!isBuiltin(name) && !SERVER_ONLY.test(id) && !id.startsWith('lacking:')) return null;
      if (name in STAND_INS) return this.resolve(STAND_INS[name], importer, options);
      return { id, external: true, moduleSideEffects: false };
    },
  },
};

export async function bundleWorker(plugins) {
  const { output } = await build({
    input: 'apps/verifier/src/worker/main.ts',
    platform: 'browser',
    tsconfig: 'tsconfig.json',
    transform: {
      target: 'es2023',
      define: { global: 'globalThis', 'import.meta.url': '""' },
      inject: { Buffer: [platform('buffer'), 'Buffer'], setImmediate: [platform('process'), 'nextTick'] },
    },
    plugins: [...plugins, standIns],
    treeshake,
    experimental: { lazyBarrel: true },
    checks: { missingGlobalName: false },
    write: false,
    output: { format: 'iife', codeSplitting: false, minify: true, comments: false },
  });
  // An import with no stand-in would otherwise fail only in an inspector's browser.
  const [chunk] = output;
  if (chunk.imports.length === 0) return chunk;
  throw new Error(
    `The verifier reaches what no browser has: ${chunk.imports.join(', ')}. See apps/verifier/src/platform.`,
  );
}
