import { commitCompaction, readBranch, recordExchange } from '@palimpsest/gate';
import { askLedger, lineageQuestion, questionNamed, SparqlService } from '@palimpsest/inspection';
import { RawJson } from '@palimpsest/json';
import { operator } from '@palimpsest/runtime';
import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { checker } from '../../gate/meaning.js';
import { FAITHFUL, gateFixture, plain, user } from '../../support/gate.js';
import { packetBytes, Unpacked } from '../../support/packets.js';
import { DOSE, FALSEHOOD, goOn, KITS, repairedCase, RULE } from '../../support/repaired-case.js';
import { table } from './story.js';

async function repaired(options) {
  const gate = await gateFixture(options);
  const id = await gate.start();
  await repairedCase(gate, id);
  const answer = (question, more) =>
    askLedger(gate.workspace, operator, question, { conversation: id, ...more });
  const ask = (name, more) => answer(questionNamed(name), more);
  return { gate, id, ask, trace: (more) => answer(lineageQuestion, more) };
}

const results = (answer) => table(answer, 'result').flat();

test('21 meaning: what was extracted, disputed, found and pinned, each with its words', async () => {
  const { gate, id, ask } = await repaired();
  await gate.append(id, user('Go on.'));
  const answer = await ask('meaning', { compaction: '1' });
  expect(answer.headline).toBe(
    'Summaries cross-checked: 2 of 2. Found: 1 false statement, 2 omissions and 1 disputed value. 2 pins added.',
  );
  const rows = table(answer, 'step', 'result', 'summary', 'source');
  const [fromUser, fromTool] = [
    (text) => `${text} (from the user)`,
    (text) => `${text} (from a result of the tool read_mail)`,
  ];
  expect(rows).toEqual(
    expect.arrayContaining([
      ['inventory', 'extracted', null, fromUser(RULE)],
      ['inventory', 'disputed', null, fromTool(DOSE)],
      ['cross-check', 'changed', FALSEHOOD, null],
      ['cross-check', 'left out', null, fromTool(KITS)],
      ['repair', 'pinned', null, fromUser(RULE)],
      ['repair', 'pins delivered', null, null],
    ]),
  );
});

test('a repaired summary is called repaired in every answer that names it', async () => {
  const { gate, id, ask } = await repaired();
  expect(table(await ask('touched'), 'detail')[1]).toEqual([
    'repaired with 2 pins and committed: validated, unattended; its pins are not delivered yet',
  ]);
  await goOn(gate, id);
  expect(table(await ask('attempts'), 'result', 'state')).toEqual([
    ['quarantined', 'fail'],
    ['repaired and committed', 'pass, repaired'],
  ]);
  expect((await ask('unattended')).headline).toContain('1 of them repaired');
  expect(table(await ask('probes'), 'why')[0]).toEqual(['it was repaired']);
  expect(table(await ask('context'), 'what').flat()).toEqual([
    'model',
    'summary of compaction 1, repaired',
    'user message',
    'user message, with the pins of compaction 1',
  ]);
  expect(table(await ask('overrides'), 'machine', 'judgement', 'by', 'reason')).toEqual([
    ['disputed', 'dismissed', 'reviewer', 'Misread.'],
    ['extracted', 'corrected', 'reviewer', 'Misread.'],
  ]);
});

test('a value that a pin carried has not dropped out, until a later summary loses it', async () => {
  const { gate, id, ask, trace } = await repaired();
  await goOn(gate, id);
  expect((await ask('fact')).headline).toBe(
    'No drop was found. A pin put back what a summary left out 2 times.',
  );
  const carried = ['not in the summary, which was repaired: carried by a pin', 'delivered to the model'];
  expect(results(await ask('fact', { value: 'rung at home', field: 'standing instruction' }))).toEqual([
    'first given by the user',
    'extracted by a model',
    'changed in a candidate that was quarantined',
    ...carried,
  ]);
  expect(results(await ask('fact', { value: 'Marrowgate' })).slice(-2)).toEqual(carried);
  expect(results(await trace({ value: 'Marrowgate', direction: 'forward' }))).toContain('pins');

  await commitCompaction(gate.workspace, gate.app, (await gate.judged(id)).id);
  expect((await ask('fact', { value: 'Marrowgate' })).headline).toContain('dropped out at compaction 2');
});

test('pins that the app did not send are a deviation, and what they held has dropped out', async () => {
  const { gate, id, ask } = await repaired();
  const { messages } = plain(await readBranch(gate.workspace, gate.app, id));
  const exchange = RawJson.of({
    request: { model: 'claude-sonnet-5-5', messages: [...messages, user('Go on.')] },
    status: 200,
    response: { content: [{ type: 'text', text: 'Right.' }], stop_reason: 'end_turn' },
  });
  await recordExchange(gate.workspace, gate.app, id, { exchange });
  expect((await ask('deviations')).headline).toContain("without a repaired summary's pins 1 time");
  expect(table(await ask('touched'), 'detail')[1][0]).toContain('the model replied without its pins');
  expect(results(await ask('fact', { value: 'Marrowgate' })).at(-1)).toBe(
    'dropped out: the model replied without its pin',
  );
});

test('an expected answer that a model extracted is not put down to the app', async () => {
  const gate = await gateFixture();
  const id = await gate.start();
  await goOn(gate, id, 'Make that 10 mg.');
  const check = checker({
    items: [{ kind: 'field', field: 'dose', value: '10 mg', quote: 'Make that 10 mg.' }],
  });
  await commitCompaction(
    gate.workspace,
    gate.app,
    (await gate.judged(id, { summary: 'Case PV-1042: 10 mg.', check })).id,
  );
  const ask = (name, more) => askLedger(gate.workspace, operator, questionNamed(name), more);
  expect(table(await ask('labels', {}), 'label', 'how', 'by')).toContainEqual([
    'dose = 10 mg',
    'extracted',
    'a model',
  ]);
  expect((await ask('fact', { field: 'dose' })).headline).toBe('No drop was found.');
});

test('a question that the conversation closed is not reported as lost', async () => {
  const { gate, id, ask } = await repaired();
  await goOn(gate, id, 'The reporter is known now.');
  const check = checker({ ended: (idOf) => [{ id: idOf('reporter'), quote: 'The reporter is known now.' }] });
  await commitCompaction(gate.workspace, gate.app, (await gate.judged(id, { summary: FAITHFUL, check })).id);
  expect(results(await ask('fact', { field: 'open question' })).slice(-2)).toEqual([
    'carried by the summary',
    'ended by the conversation',
  ]);
});

test("the saved queries agree on a repair, and on what depended on the contract's checker", async () => {
  const { gate, id, ask } = await repaired({ contract: { checker: { model: 'claude-opus-5' } } });
  const service = new SparqlService(gate.workspace);
  onTestFinished(() => service.close());
  async function saved(name, ...keys) {
    const query = readFileSync(`prov-ontology/queries/${name}.rq`, 'utf8');
    const { text } = await service.run(operator, { query, conversation: id });
    return JSON.parse(text).results.bindings.map((row) => keys.map((key) => row[key]?.value));
  }
  const shown = (rows) => rows.map((row) => row.map(String));
  expect(await saved('attempts', 'position', 'result')).toEqual(
    shown(table(await ask('attempts'), 'position', 'result')),
  );
  expect(await saved('probes', 'position', 'kind', 'counted')).toEqual(
    shown(table(await ask('probes'), 'position', 'kind', 'counted')),
  );
  expect(await saved('unattended', 'repaired')).toEqual([['yes']]);
  expect(await saved('fact', 'extractedFrom', 'retired')).toContainEqual(['inventory', 'dismissed']);
  const dependents = table(
    await ask('dependents', { model: 'claude-opus-5' }),
    'traced',
    'position',
    'result',
    'link',
  );
  expect(
    (await saved('dependents', 'source', 'position', 'what')).filter(
      ([source]) => source === 'claude-opus-5',
    ),
  ).toEqual(shown(dependents.filter((row) => row.pop() === 'recorded')));
});

test("the packet's report shows the repair with its passages, and says so even when redacted", async () => {
  const { gate, id } = await repaired();
  const report = async (redact) =>
    (await Unpacked.from(await packetBytes(gate.workspace, { conversations: [id], redact }))).get(
      'data/report.html',
    );
  const whole = await report(false);
  for (const words of [
    `“${RULE}”`,
    `“${KITS}”`,
    `“${FALSEHOOD}”`,
    'Dismissed',
    'Extracted by a model from the user',
  ])
    expect(whole).toContain(words);
  for (const html of [whole, await report(true)]) {
    const accepted = html.slice(html.indexOf('attempt 2 of 2'));
    expect(accepted.match(/Repaired, then passed/g)).toHaveLength(2);
    expect(accepted).toContain('This summary was repaired.');
    expect(html).toContain('Attempt 2: repaired, and used');
  }
});
