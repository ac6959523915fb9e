import { writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { scratchCli } from '../support/cli.js';

const PREFIXES = '@prefix prov: <http://www.w3.org/ns/prov#> .\n@prefix ex: <urn:example:> .\n';

function check(body, ...options) {
  const cli = scratchCli();
  writeFileSync(cli.path('graph.ttl'), typeof body === 'string' ? PREFIXES + body : body);
  return cli.run('prov', 'check', 'graph.ttl', ...options);
}

describe('palimpsest prov check', () => {
  it('exits 0 for a valid graph, from a file or standard input', () => {
    const body = 'ex:b prov:wasDerivedFrom ex:a .';
    expect(check(body)).toMatchObject({ status: 0, stdout: 'graph.ttl: valid PROV (turtle, 1 statement)\n' });
    const piped = scratchCli().runWith({ input: PREFIXES + body }, 'prov', 'check', '-', '--json');
    expect(JSON.parse(piped.stdout)).toMatchObject({ valid: true, statements: 1 });
  });

  it('exits 1 with the constraint and its statements', () => {
    const { status, stdout } = check('ex:b prov:wasDerivedFrom ex:a .\nex:a prov:wasRevisionOf ex:b .');
    expect(status).toBe(1);
    expect(stdout).toContain('Constraint 42 (derivation-generation-generation-ordering)');
    expect(stdout).toContain('line 4: wasDerivedFrom(ex:a, ex:b, -, -, -)');
  });

  it('reports clock order apart, and fails on it with --strict', () => {
    const body = 'ex:a prov:startedAtTime "2026-01-02T00:00:00Z" ; prov:endedAtTime "2026-01-01T00:00:00Z" .';
    expect(check(body)).toMatchObject({ status: 0, stdout: expect.stringContaining('start-precedes-end') });
    expect(check(body, '--strict').status).toBe(1);
  });

  it("applies the shipped shapes to a graph with Palimpsest's terms", () => {
    const { status, stdout } = check('ex:v a prov:Entity, <urn:palimpsest:ontology#Verdict> .', '--json');
    expect(status).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({ valid: true, shapes: { status: 'failed' } });
  });

  it.each([
    ['ex:a prov:used .', 'graph.ttl, line 3: '],
    ['ex:a ex:b ex:c .', 'holds no PROV statements'],
    [Buffer.from('ex:é a prov:Entity .', 'latin1'), 'not UTF-8'],
  ])('exits 2 for input that it cannot check (%#)', (body, reason) => {
    expect(check(body)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(reason) });
  });
});
