import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const libs = fileURLToPath(new URL('libs', import.meta.url));

export default defineConfig({
  resolve: { alias: [{ find: /^@palimpsest\/([a-z]+)\/(.+)\.js$/, replacement: `${libs}/$1/src/$2.ts` }] },
  oxc: { decorator: { legacy: true, emitDecoratorMetadata: true } },
  test: {
    include: ['{apps,libs,test}/**/*.spec.ts'],
    exclude: ['**/node_modules/**', 'test/{live,install}/**'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: 2,
  },
});
