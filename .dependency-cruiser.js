// `npm run lint` holds every import, of a type too, to this direction and to the libraries' public surfaces.

const BASE = ['problem', 'json'];
const RECORDS = [...BASE, 'tlog', 'ledger', 'domain'];
const CORE = [...RECORDS, 'document', 'claude', 'checks', 'database', 'projections', 'provenance', 'packet'];

/** The libraries that hold commands and queries. Each may import the core, and those before it. */
const FEATURES = [
  'runtime',
  'identity',
  'gate',
  'authoring',
  'events',
  'review',
  'ingest',
  'reporting',
  'overview',
  'inspection',
  'retention',
  'operations',
  'notifications',
  'jobs',
];

const MAY_IMPORT = {
  problem: [],
  json: ['problem'],
  document: ['problem'],
  tlog: ['problem'],
  store: ['problem', 'tlog'],
  ledger: [...BASE, 'tlog', 'store'],
  domain: [...BASE, 'ledger'],
  claude: [...BASE, 'document'],
  checks: [...BASE, 'document', 'claude'],
  database: [...BASE, 'ledger'],
  projections: [...RECORDS, 'claude', 'checks', 'database'],
  provenance: [...RECORDS, 'document'],
  packet: [...RECORDS, 'claude', 'provenance'],
  client: [...BASE, 'tlog', 'claude'],
  ...Object.fromEntries(FEATURES.map((name, index) => [name, [...CORE, ...FEATURES.slice(0, index)]])),
  qualification: [...CORE, ...FEATURES, 'client'],
};

const ENTRY_POINT = '/src/(index|internal)\\.ts$';

const direction = Object.entries(MAY_IMPORT).map(([library, allowed]) => ({
  name: `direction-${library}`,
  comment: `libs/${library} may import only: ${allowed.join(', ') || 'nothing'}.`,
  from: { path: `^libs/${library}/` },
  to: { path: '^(apps|libs|test)/', pathNot: `^libs/(${[library, ...allowed].join('|')})/` },
}));

const rules = [
  ...direction,
  {
    name: 'unlisted-library',
    comment: 'Give a new library its row in MAY_IMPORT.',
    from: { path: '^libs/', pathNot: `^libs/(${Object.keys(MAY_IMPORT).join('|')})/` },
    to: {},
  },
  {
    name: 'public-surface',
    comment: 'Import another library as @palimpsest/NAME, and export what you need from its index.ts.',
    from: { path: '^((?:apps|libs)/[^/]+)/' },
    to: { path: '^libs/', pathNot: ['^$1/', ENTRY_POINT] },
  },
  {
    name: 'nest-in-server',
    comment: 'Only apps/server imports Nest.',
    from: { pathNot: '^apps/server/' },
    to: { path: 'node_modules/@nestjs/' },
  },
];

export default {
  forbidden: rules.map((rule) => ({ severity: 'error', ...rule })),
  options: {
    doNotFollow: { path: 'node_modules' },
    exclude: { path: '\\.spec\\.ts$|^(apps|libs)/[^/]+/(?!src)' },
    tsConfig: { fileName: 'tsconfig.json' },
    tsPreCompilationDeps: true,
    skipAnalysisNotInRules: true,
  },
};
