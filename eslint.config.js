import js from '@eslint/js';
import reactHooks from 'eslint-plugin-react-hooks';
import tseslint from 'typescript-eslint';

export default tseslint.config(
  { ignores: ['**/dist', '**/node_modules'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    files: ['{apps,libs}/**/*.{ts,tsx}'],
    ignores: ['**/*.spec.ts'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    // A `default` does not count as covering a union. A switch that picks out a few event types says so on its line.
    rules: { '@typescript-eslint/switch-exhaustiveness-check': 'error' },
  },
  {
    rules: {
      'no-undef': 'off',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }],
    },
  },
  {
    files: ['libs/**/*.ts'],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector: 'Identifier[name="setFlagsFromString"], Literal[value="setFlagsFromString"]',
          message:
            "V8's flags hold for the whole process. Set them in apps/cli/src/heap.ts, or in a child's execArgv.",
        },
      ],
    },
  },
  { files: ['apps/{console,verifier}/**/*.{ts,tsx}'], extends: [reactHooks.configs.flat.recommended] },
);
