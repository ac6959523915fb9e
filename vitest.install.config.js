import { defineConfig } from 'vitest/config';
import usual from './vitest.config.js';

export default defineConfig({
  ...usual,
  test: {
    include: ['test/install/**/*.spec.ts'],
    testTimeout: 1_200_000,
    hookTimeout: 600_000,
    reporters: ['verbose'],
  },
});
