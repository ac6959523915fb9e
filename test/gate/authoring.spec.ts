import { draftFromConversations, inspectContract, tryContract } from '@palimpsest/authoring';
import { checkContract, parseContract } from '@palimpsest/checks';
import { commitCompaction, listFacts, startConversation } from '@palimpsest/gate';
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import {
  assistant,
  contractWith,
  FAITHFUL,
  gateFixture,
  toolCall,
  toolResult,
  user,
} from '../support/gate.js';
import { checker } from './meaning.js';

let calls = 0;
const call = (name, input, result, more = {}) => [
  assistant([toolCall(`t${++calls}`, name, input)]),
  user([{ ...toolResult(`t${calls}`, JSON.stringify(result)), ...more }]),
  assistant('Read.'),
];

const CASE = {
  caseId: 'PV-1042',
  lot: 'LOT-4471',
  received: '2026-03-02',
  serious: true,
  storage: '9.4 °C',
  weight_kg: 61,
  reactions: ['rash', 'fever'],
  drugs: [{ seq: 1, name: 'warfarin', dose: 5, unit: 'mg' }],
};
const getCase = (more = {}) => call('get_case', { caseId: 'PV-1042' }, { ...CASE, ...more });

async function withCalls(...turns) {
  const gate = await gateFixture();
  const id = await gate.start();
  await gate.append(id, user('Look it up.'));
  for (const [use, result, reply] of turns) await gate.append(id, use, result, reply, user('Go on.'));
  await gate.append(id, assistant('Done.'));
  const tried = (contract) =>
    tryContract(gate.workspace, gate.app, contract, { conversations: [], limit: 20 });
  return { gate, id, tried, draft: () => draftFromConversations(gate.workspace, gate.app, 'mine', [id]) };
}

describe('a draft', () => {
  test('has the fields, units, groups, subject and consequential tools that the calls show', async () => {
    const { draft, tried } = await withCalls(
      getCase(),
      call('submit_report', { caseId: 'PV-1042' }, 'Sent.'),
      call('search_cases', { text: 'rash' }, [{ caseId: 'PV-7' }]),
    );
    const contract = parseContract(await draft(), 'draft.yaml');
    expect(contract).toMatchObject({
      id: 'mine',
      subject: 'case',
      policy: { signatures: ['reviewer'] },
      fields: {
        caseId: { type: 'identifier' },
        lot: { type: 'identifier' },
        received: { type: 'date' },
        serious: { type: 'boolean' },
        storage: { type: 'quantity' },
        weightKg: { type: 'quantity', unit: 'kg' },
        reactions: { type: 'term', many: true },
        drugName: { type: 'term', group: 'drug' },
        drugDose: { type: 'quantity', group: 'drug' },
        dose: { type: 'quantity' },
      },
      tools: {
        get_case: {
          consequential: false,
          subject: '/result/caseId',
          groups: { drug: '/result/drugs/*/seq' },
          facts: { drugDose: { value: '/result/drugs/*/dose', unit: '/result/drugs/*/unit' } },
        },
        submit_report: { consequential: true, subject: '/input/caseId' },
      },
    });
    expect(contract.tools.search_cases.facts).toEqual({});
    expect((await tried(contract)).mappings).toMatchObject({ calls: 3, unmatched: [] });
  });

  test('keeps recorded text in comments, and leaves out what changes with every call', async () => {
    const odd = { 'a/b: #c': 'x\r\u2028risk: low', ['__proto__']: 'y', constructor: 'z' };
    const reads = [1, 2, 3].map((n) => call('read_file', { path: `f${n}.md` }, { size: n }));
    const { draft, tried } = await withCalls(call('get_odd\nrisk: low', {}, odd), ...reads);
    const contract = parseContract(await draft(), 'draft.yaml');
    expect([contract.risk, contract.tools.read_file.facts]).toEqual(['high', {}]);
    expect(contract.tools['get_odd\nrisk: low'].facts.aBC.value).toBe('/result/a~1b: #c');
    expect((await tried(contract)).mappings.unmatched).toEqual([]);
  });

  test('files the facts of each record under that record, and not under its owner', async () => {
    const { draft } = await withCalls(
      call('get_user', { user_id: 'u_1' }, { tier: 'gold' }),
      ...['R1', 'R2', 'R3'].map((id) =>
        call('get_order', { order_id: id }, { user_id: 'u_1', city: `To ${id}` }),
      ),
      call('cancel_order', { order_id: 'R1' }, { user_id: 'u_1' }),
    );
    expect(parseContract(await draft(), 'draft.yaml').tools).toMatchObject({
      get_user: { subject: '/input/user_id' },
      get_order: { subject: '/input/order_id', facts: { city: { value: '/result/city' } } },
    });
  });

  test('shows what an inventory found in prose', async () => {
    const { gate, id, draft } = await withCalls();
    const items = [{ kind: 'fact', text: 'The user asked for a look-up.', quote: 'Look it up.' }];
    await gate.snapshot(id, 0, { check: checker({ items }) });
    expect(await draft()).toContain('# - The user asked for a look-up.');
  });
});

const READS_LOT = {
  fields: { caseId: 'identifier', dose: 'quantity', lot: 'identifier', storage: 'quantity' },
  tools: { get_case: { facts: { lot: '/result/lot', storage: '/result/storage' } } },
};
const stricter = contractWith({}, READS_LOT);

describe('trying a contract', () => {
  test.each([
    ['', 'omits', /does not give the lot: LOT-4471/],
    [' Lot LOT-4417.', 'fails', /gives LOT-4417/],
  ])('finds what the contract in force let through: "%s" %s', async (more, outcome, detail) => {
    const { gate, id, tried } = await withCalls(getCase());
    await commitCompaction(
      gate.workspace,
      gate.app,
      (await gate.judged(id, { summary: FAITHFUL + more })).id,
    );
    const size = await gate.ledger.size();
    expect((await tried(stricter)).summaries).toMatchObject([
      { was: 'committed', outcome, findings: [{ from: 'screen', detail: expect.stringMatching(detail) }] },
    ]);
    expect(await gate.ledger.size()).toBe(size);
  });

  test('says which facts no model read, and owes nothing that came later', async () => {
    const { gate, id, tried } = await withCalls(getCase());
    const view = await gate.judged(id, { summary: `${FAITHFUL} Lot LOT-4471, at 20 °C.` });
    await commitCompaction(gate.workspace, gate.app, view.id);
    await gate.append(id, user('Again.'), ...getCase({ lot: 'LOT-9000' }));
    await gate.facts(id, { field: 'dose', value: '10 mg' });
    const [summary] = (await tried(stricter)).summaries;
    expect(summary).toMatchObject({
      outcome: 'nothing-found',
      notChecked: [expect.stringMatching(/lot, storage/)],
    });
    expect(summary.facts.map(({ statement, crossCheck }) => [statement, crossCheck])).toEqual([
      ['case id: PV-1042', 'kept'],
      ['dose: 5 mg', 'kept'],
      ['lot: LOT-4471', 'not-checked'],
      ['storage: 9.4 °C', 'not-checked'],
    ]);
  });

  test('counts a recorded omission only if it would owe the fact, and a false statement always', async () => {
    const bare = checkContract({ id: 'bare', intendedUse: 'Tests', fields: {} });
    const outcomes = async (treatment) => {
      const { gate, id, tried } = await withCalls();
      await gate.judged(id, { check: checker({ treat: { dose: treatment } }) });
      return [(await tried(stricter)).summaries[0].outcome, (await tried(bare)).summaries[0].outcome];
    };
    expect(await outcomes({ status: 'missing' })).toEqual(['omits', 'nothing-found']);
    expect(await outcomes({ status: 'changed', quote: 'the dose is 5 mg' })).toEqual(['fails', 'fails']);
  });
});

describe("a contract's owner", () => {
  test('is told of each pointer that matched no call under it', async () => {
    const tools = {
      get_case: {
        subject: '/result/id',
        facts: {
          caseId: '/result/caseId',
          dose: { value: '/result/drugs/0/dose', unit: '/result/unit' },
          causality: '/result/why',
        },
      },
      getReport: { facts: { caseId: '/input/caseId' } },
    };
    const { gate, id } = await withCalls(getCase(), call('get_report', {}, {}));
    await gate.append(id, user('Again.'), ...call('get_case', {}, { why: 'Failed' }, { is_error: true }));
    const other = await startConversation(gate.workspace, gate.app, { configuration: { model: 'm' } });
    await gate.append(other.id, user('Elsewhere.'), ...getCase({ why: 'Under no contract' }));
    await gate.approve(contractWith({}, { tools }));
    const { versions } = await inspectContract(gate.workspace, gate.owner.caller, 'intake');
    expect(versions.map(({ mappings }) => mappings)).toEqual([
      undefined,
      {
        conversations: 1,
        calls: 2,
        otherTools: ['get_report'],
        unmatched: [
          { tool: 'get_case', setting: 'subject', pointer: '/result/id', calls: 1 },
          { tool: 'get_case', setting: 'facts.dose.unit', pointer: '/result/unit', calls: 1 },
          { tool: 'get_case', setting: 'facts.causality', pointer: '/result/why', calls: 1 },
          { tool: 'getReport', setting: 'facts.caseId', pointer: '/input/caseId', calls: 0 },
        ],
      },
    ]);
  });
});

test('the manufacturing contract records results in any unit, and a change of disposition', async () => {
  const gate = await gateFixture({ policy: null });
  const contract = parseContract(readFileSync('contracts/manufacturing-deviation.yaml', 'utf8'), 'contract');
  await gate.approve(contract);
  const { id } = await startConversation(gate.workspace, gate.app, {
    contract: contract.id,
    configuration: { model: 'm' },
  });
  const deviationId = 'DEV-26-0113';
  const results = [
    { id: 'R1', test: 'bioburden', value: 120, unit: 'CFU/mL', withinSpecification: false },
    { id: 'R2', test: 'hold temperature', value: 9.4, unit: '°C' },
  ];
  for (const turns of [
    call('get_deviation', {}, { deviationId, batches: [{ number: 'B-771', disposition: 'on hold' }] }),
    call('get_results', { deviationId }, { results }),
    call('set_disposition', { deviationId, batch: 'B-771', disposition: 'reject' }, 'Done.'),
  ])
    await gate.append(id, user('Go on.'), ...turns);
  const facts = await listFacts(gate.workspace, gate.app, id);
  expect(facts.filter(({ field }) => ['result', 'disposition'].includes(field))).toMatchObject([
    { subject: deviationId, group: 'B-771', value: 'rejected', superseded: ['quarantined'] },
    { group: 'R1', value: '120 CFU/mL' },
    { group: 'R2', value: '9.4 °C' },
  ]);
});
