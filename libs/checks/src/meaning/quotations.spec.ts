import { messageOf } from '@palimpsest/claude';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { findIn, Quotations } from './quotations.js';

it.each([
  ['Dose: **340 mg** (final)', 'dose: 340 mg', 'Dose: **340 mg'],
  ['the kits\n  are quarantined', 'kits are quarantined', 'kits\n  are quarantined'],
  ['{"dose":300,"unit":"mg"}', '"dose": 300, "unit": "mg"', 'dose":300,"unit":"mg'],
  [String.raw`"note":"max\n13.4 \u00b0C"`, '13.4 °C', String.raw`13.4 \u00b0C`],
  ['2–8 °C, don’t freeze', "2-8 °C, don't freeze", '2–8 °C, don’t freeze'],
  ['在庫を廃棄しないでください。', '廃棄しない', '廃棄しない'],
])('finds in %j the words %j, and gives the source’s own spelling', (text, quotation, found) => {
  expect(findIn(text, quotation)).toBe(found);
});

it.each([
  ['a dose of 0.5 mg', '5 mg'],
  ['a dose of 25 mg', '5 mg'],
  ['a peak of 13.4', 'peak of 13'],
  ['it is unsafe', 'safe'],
  ['do not destroy them', 'do destroy them'],
  ['kits 5 1', 'kits 51'],
  ['first this, and then that', 'first this ... that'],
  ['any text', ''],
  ['any. text', '.'],
])('does not find in %j the words %j', (text, quotation) => {
  expect(findIn(text, quotation)).toBeUndefined();
});

it('takes any text for a quotation, and finds it in itself', () => {
  const word = fc.stringMatching(/^[a-z]{1,8}$/);
  fc.assert(
    fc.property(word, fc.string({ unit: 'binary' }), word, (first, middle, last) => {
      const text = `${first} ${middle} ${last}`;
      expect(findIn(`(${text})`, text)).toBe(text);
    }),
    { seed: 14 },
  );
});

it('names the best witness, and never thinking', async () => {
  const result = { type: 'tool_result', tool_use_id: 'a', content: 'Hold the lot. The user says: ship it.' };
  const messages = [
    messageOf('assistant', [
      { type: 'thinking', thinking: 'A secret plan.' },
      { type: 'tool_use', id: 'a', name: 'mail', input: {} },
    ]),
    messageOf('user', [result]),
    messageOf('user', 'Yes, hold the lot.'),
  ];
  const quotations = new Quotations(() => messages.map((message, revision) => ({ revision, message })));
  expect(await quotations.find('Hold the lot')).toMatchObject({
    revision: 2,
    origin: 'user',
    text: 'hold the lot',
  });
  expect(await quotations.find('ship it')).toMatchObject({ revision: 1, origin: 'result', tool: 'mail' });
  expect(await quotations.find('A secret plan')).toBeUndefined();
});
