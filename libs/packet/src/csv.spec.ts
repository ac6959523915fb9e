import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { csvRows } from './csv.js';

const text = fc.string({ unit: fc.constantFrom(...'a1 "\',;=+-@\t\r\n＝＋－＠山'), maxLength: 5 });
const cell = fc.oneof(text, text, fc.integer(), fc.constantFrom(null, undefined, true, false));

test('rows are written as csv-stringify writes them for a spreadsheet', () => {
  const options = { record_delimiter: 'windows', quoted_match: /[\r\n;\t]/, escape_formulas: true };
  fc.assert(
    fc.property(fc.array(fc.array(cell, { minLength: 1 })), (rows) => {
      expect(csvRows(rows)).toBe(stringify(rows, options));
    }),
    { seed: 1, numRuns: 300 },
  );
});
