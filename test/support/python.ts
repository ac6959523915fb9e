import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { Parser } from 'n3';
import { TestRunner } from 'vitest';
import { slow } from './tiers.js';

/**
 * A Python that can import the modules, or undefined, so that the test skips.
 * PALIMPSEST_TEST_PYTHON lists interpreters to try first, separated as in PATH.
 * Tests that need Python are slow ones, so a run without those does not look for it.
 */
export function findPython(...modules) {
  if (!TestRunner.matchesTags(slow.tags)) return undefined;
  const candidates = [
    ...(process.env.PALIMPSEST_TEST_PYTHON?.split(delimiter) ?? []),
    'python3',
    '/usr/bin/python3',
  ].filter(Boolean);
  const script = `import ${modules.join(', ')}`;
  return candidates.find((command) => spawnSync(command, ['-c', script]).status === 0);
}

/** Runs Python and returns what it printed. If it fails, the error holds its stderr. */
export const runPython = (python, args, input = '') =>
  execFileSync(python, args, { encoding: 'utf8', maxBuffer: 2 ** 28, input, stdio: 'pipe' });

/** Builds a project's wheel in an empty folder, and installs it in `site` there. */
export function installWheel(python, project, folder) {
  runPython(python, ['-m', 'build', '--wheel', '--no-isolation', '--outdir', folder, project]);
  const [wheel, site] = [join(folder, readdirSync(folder)[0]), join(folder, 'site')];
  runPython(python, ['-m', 'pip', 'install', '--no-index', '--no-deps', '--target', site, wheel]);
}

const RDF_XML_TO_N_TRIPLES = `
import rdflib, sys
rdflib.NORMALIZE_LITERALS = False
graph = rdflib.Graph().parse(data=sys.stdin.buffer.read(), format="xml", publicID="file:///")
sys.stdout.buffer.write(graph.serialize(format="nt", encoding="utf-8"))`;

/** Returns the quads that Python's rdflib finds in an RDF/XML document. */
export const readRdfXml = (python, text) =>
  new Parser({ format: 'N-Triples' }).parse(runPython(python, ['-c', RDF_XML_TO_N_TRIPLES], text));
