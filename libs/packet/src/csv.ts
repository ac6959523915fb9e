// A packet's table has a row for each event, and csv-stringify took a tenth of an export's time to write them.
// csv.spec.ts holds this to the same bytes.

export type CsvValue = string | number | boolean | null | undefined;

/** A spreadsheet runs a cell that begins with one of these, or with its full-width form, as a formula. */
const FORMULA = /^[=+\-@\t\r\uff1d\uff0b\uff0d\uff20]/;
/** Some spreadsheets also split at a semicolon or a tab. */
const NEEDS_QUOTES = /[",\r\n;\t]/;

function cellOf(value: CsvValue): string {
  if (typeof value === 'number') return String(value);
  if (typeof value !== 'string') return value ? '1' : '';
  const text = FORMULA.test(value) ? `'${value}` : value;
  return NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** Writes rows as RFC 4180 does. Text that would run as a formula begins with an apostrophe. */
export const csvRows = (rows: CsvValue[][]): string =>
  rows.map((row) => `${row.map(cellOf).join(',')}\r\n`).join('');
