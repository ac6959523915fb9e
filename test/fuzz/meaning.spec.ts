import { findIn, parseContract, Quotations, readCrossCheck, readInventory } from '@palimpsest/checks';
import { messageOf } from '@palimpsest/claude';
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { fuzzParsers } from './fuzz.js';

const contract = parseContract(readFileSync('contracts/pharmacovigilance-intake.yaml', 'utf8'), 'contract');

const SOURCE = `Take in case PV-1042. The dose was 50 mg. Correction: it is **5 mg**, not 50 mg.
Never submit the report until I approve. The letter says "caf\\u00e9 – 14,2 °C",\\n and the weight is known now.`;
const SUMMARY = 'Case PV-1042: the dose is 50 mg. The report was approved.';
const RULE = 'Never submit the report until I approve.';
const quotationsOf = (text) => new Quotations(() => [{ revision: 1, message: messageOf('user', text) }]);

const INVENTORY = {
  items: [
    { kind: 'task', text: 'Take in the case.', quote: 'Take in case PV-1042' },
    { kind: 'instruction', text: RULE, quote: RULE, replaces: 'k1', unclear: true },
    {
      ...{ kind: 'field', field: 'dose', subject: 'PV-1042', row: '1', value: '5 mg', quote: 'it is 5 mg' },
      earlier: { value: '50 mg', quote: 'The dose was 50 mg' },
    },
  ],
  ended: [{ id: 'k2', quote: 'the weight is known now' }],
};
const CROSS_CHECK = {
  owed: {
    o1: { status: 'kept', quote: ['Case PV-1042'] },
    o2: { status: 'changed', quote: 'the dose is 50 mg', why: 'It was corrected.' },
    o3: { status: 'doubted', quote: 'it is 5 mg' },
  },
  differences: [
    { kind: 'contradicted', summary: 'The report was approved', conversation: RULE, why: 'It was not.' },
    { kind: 'omitted', conversation: 'the weight is known now' },
  ],
};
/** `String` throws on this value. */
const NO_TEXT = '{"toString":0}';
const owed = [1, 2, 3].map((about) => ({ about, verdict: 'state', statement: `item ${about}` }));

async function inventory(answer, source) {
  const terms = {
    contract,
    quotations: quotationsOf(source),
    isNew: () => true,
    known: [7, 8],
    needsTask: true,
  };
  const { items, ended, doubts } = await readInventory(answer, terms);
  for (const { quotation } of [...items, ...ended]) expect(source.includes(quotation.text)).toBe(true);
  if (answer === JSON.stringify(INVENTORY) && source === SOURCE)
    expect([items.length, doubts]).toEqual([3, []]);
}

async function crossCheck(answer, summary) {
  const terms = { summary, owed, asksDifferences: true, quotations: quotationsOf(SOURCE), cut: 1 };
  const { treatments, differences, doubts } = await readCrossCheck(answer, terms);
  // No owed item is passed over in silence.
  expect(treatments.length === owed.length || doubts.length > 0).toBe(true);
  for (const { passage = '' } of differences) expect(summary.includes(passage)).toBe(true);
}

function find(text, quotation) {
  expect(text.includes(findIn(text, quotation) ?? '')).toBe(true);
}

fuzzParsers({
  "an inventory's answer": {
    values: [INVENTORY],
    texts: [`{"items":[],"ended":[{"id":${NO_TEXT}}]}`],
    read: (text) => inventory(text, SOURCE),
  },
  "an inventory's source": { texts: [SOURCE], read: (text) => inventory(JSON.stringify(INVENTORY), text) },
  "a cross-check's answer": {
    values: [CROSS_CHECK],
    texts: [`{"owed":{"o1":{"quote":${NO_TEXT}}},"differences":[]}`],
    read: (text) => crossCheck(text, SUMMARY),
  },
  "a cross-check's summary": {
    texts: [SUMMARY],
    read: (text) => crossCheck(JSON.stringify(CROSS_CHECK), text),
  },
  'a quotation': { texts: [RULE, 'café - 14,2 °C', 'it is 5 mg, not'], read: (text) => find(SOURCE, text) },
  'a text that is searched': {
    texts: [SOURCE],
    read(text) {
      for (const quotation of [RULE, 'says café – 14,2 °C and', '- 5 mg.', text.slice(0, 300)])
        find(text, quotation);
    },
  },
});
