import js from '@eslint/js';
import reactHooks from 'eslint-plugin-react-hooks';
import tseslint from 'typescript-eslint';

// What each library may import. Imports go inwards only, and never from a library to an app.
const base = ['problem', 'json'];
const records = [...base, 'tlog', 'ledger', 'domain'];
const core = [...records, 'document', 'claude', 'qualification', 'projections', 'provenance', 'packet'];
const mayImport = {
  problem: [],
  json: ['problem'],
  document: ['problem'],
  tlog: ['problem'],
  ledger: [...base, 'tlog'],
  domain: [...base, 'ledger'],
  claude: [...base, 'document'],
  qualification: [...base, 'document', 'claude'],
  projections: [...records, 'claude', 'qualification'],
  provenance: [...records, 'document'],
  packet: [...records, 'claude', 'provenance'],
  service: core,
  harness: [...core, 'service', 'client'],
  client: [...base, 'tlog', 'claude'],
};

const direction = Object.entries(mayImport).map(([library, allowed]) => ({
  files: [`libs/${library}/**/*.ts`],
  ignores: ['**/*.spec.ts'],
  rules: {
    'no-restricted-imports': [
      'error',
      {
        patterns: [
          {
            regex: `^@palimpsest/(?!(${allowed.join('|')})/)`,
            message: `libs/${library} may import only: ${allowed.join(', ') || 'nothing'}.`,
          },
          { regex: '^\\.\\./(.*/)?(src|test)/', message: 'Import a library as @palimpsest/NAME/FILE.js.' },
          { regex: '^@nestjs/', message: 'Only apps/server imports Nest.' },
        ],
      },
    ],
  },
}));

export default tseslint.config(
  { ignores: ['**/dist', '**/node_modules'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    files: ['{apps,libs}/**/*.{ts,tsx}'],
    ignores: ['**/*.spec.ts'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  {
    rules: {
      'no-undef': 'off',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }],
    },
  },
  { files: ['apps/console/**/*.{ts,tsx}'], extends: [reactHooks.configs.flat.recommended] },
  direction,
);
