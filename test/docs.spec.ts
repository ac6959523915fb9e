import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';

const read = (path) => readFileSync(path, 'utf8');
const filesIn = (folder, pattern) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => pattern.test(name))
    .map((name) => join(folder, name));

const PAGES = ['README.md', ...filesIn('docs', /\.md$/)];

const proseOf = (page) => read(page).replace(/^```[^]*?^```/gm, '');

/** Returns a page's anchors as GitHub makes them, where a repeated heading gets a number. */
function anchorsOf(page) {
  const slugs = [...proseOf(page).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier ? `${slug}-${earlier}` : slug;
  });
}

test('every relative link in the manual leads to a file, and to a heading in it', () => {
  const links = PAGES.flatMap((page) =>
    [...proseOf(page).matchAll(/\]\((?![a-z]+:)([^)\s]+)\)/g)].map(([, target]) => ({ page, target })),
  );
  const broken = links.filter(({ page, target }) => {
    const [path, anchor] = target.split('#');
    const file = path ? join(dirname(page), path) : page;
    return !existsSync(file) || (anchor !== undefined && !anchorsOf(file).includes(anchor));
  });
  expect(links.length).toBeGreaterThan(100);
  expect(broken).toEqual([]);
});

test('every source file and test that the controls name exists', () => {
  const paths = read('docs/controls.md').match(/\b(apps|libs|test|scripts|examples)\/[\w./-]*\w/g);
  expect(paths.length).toBeGreaterThan(20);
  expect(paths.filter((path) => !existsSync(path))).toEqual([]);
});

const SHOWN_TO_PEOPLE = [
  'apps/console/src',
  'libs/reporting/src/report',
  'libs/reporting/src/cost',
  'libs/qualification/src/card',
  'libs/qualification/src/suite/suite.ts',
];

/** These tables hold no terms. Any other table must have its labels in the glossary. */
const WITHOUT_TERMS = new RegExp(
  [
    // Colours, sizes and settings.
    ':(TONES|INK|WASH|RESULT_CLASSES|INPUT_TYPES|IN_BACKGROUND|UNITS)$',
    '/pdf/',
    'cost/calls.ts:CHECKS',
    // Whole sentences, and the prompts of menus and forms.
    ':(FAILURES|TITLES|\\w+_SENTENCES|TERMS|ROLE_OPTIONS|HELD|NAMES|TABS|DIRECTIONS|ROUTES|MENU|TREATMENTS)$',
    '(propose-contract.tsx:SOURCES|setup/people.tsx:FIRST_ROLES)$',
    '(lineage-page|trail-page|users-page|erasure-parts|closing)\\.tsx?:KINDS$',
  ].join('|'),
);
const TONES = ['good', 'bad', 'attention', 'neutral', 'doubt', 'quiet'];

const firstLabel = (node) =>
  ts.isStringLiteralLike(node) && !TONES.includes(node.text) ? node.text : ts.forEachChild(node, firstLabel);

/** Returns the label of each entry in a table: the first text in its value that is not a colour's name. */
function labelsOf(node) {
  if (ts.isPropertyAssignment(node)) return firstLabel(node.initializer) ?? [];
  return node.getChildren().flatMap(labelsOf);
}

/** Returns a file's tables, which are the constants in capitals whose value is an object. */
function tablesIn(file) {
  const { statements } = ts.createSourceFile(file, read(file), ts.ScriptTarget.Latest, true);
  return statements
    .filter(ts.isVariableStatement)
    .flatMap(({ declarationList }) => declarationList.declarations)
    .filter(({ name, initializer }) => /^[A-Z_]+$/.test(name.getText()) && initializer?.getText()[0] === '{')
    .map(({ name, initializer }) => ({ table: `${file}:${name.text}`, labels: labelsOf(initializer) }));
}

/** Letter case and the plural make no other term. */
const termOf = (label) => label.toLowerCase().replace(/s$/, '');

test('the glossary defines each label in the tables of the console, the report and the card', () => {
  const defined = [...read('docs/glossary.md').matchAll(/\*\*(.+?)\*\*/g)].map(([, term]) => termOf(term));
  const shown = SHOWN_TO_PEOPLE.flatMap((path) =>
    path.endsWith('.ts') ? path : filesIn(path, /(?<!\.spec)\.tsx?$/),
  )
    .flatMap(tablesIn)
    .filter(({ table }) => !WITHOUT_TERMS.test(table))
    .flatMap(({ table, labels }) => labels.map((label) => ({ table, label })));
  expect(shown.length).toBeGreaterThan(100);
  expect(shown.filter(({ label }) => !defined.includes(termOf(label)))).toEqual([]);
});
