import { stringify } from 'csv-stringify/sync';

export type CsvValue = string | number | boolean | null | undefined;

/** Writes rows for a spreadsheet, some of which split at a semicolon or a tab, and all of which run formulas. */
export const csvRows = (rows: CsvValue[][]): string =>
  stringify(rows, { record_delimiter: 'windows', quoted_match: /[\r\n;\t]/, escape_formulas: true });
