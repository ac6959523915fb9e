import { truncate } from '@palimpsest/review';
import { type Block, spansOf, type Text } from './document.js';
import { told } from './plain-words.js';
import { note, quiet, table } from './words.js';

/** Instructions are mostly the gate's fixed words and the list of facts, which has its own table. */
const INSTRUCTION_CHARACTERS = 260;

const showsFault = (row: Text[]): boolean => row.flatMap(spansOf).some(({ tone }) => tone === 'bad');

/** An attempt mostly repeats the one before it. This remembers what was last printed, so that only a change is. */
export class Repeats {
  readonly #tables = new Map<string, { names: string; rows: Set<string> }>();
  #lines: string[] = [];

  /**
   * Returns a table. If the last table of this `kind` had rows for the same things, by their first cells, a row that
   * has not changed and shows no fault is only counted.
   */
  table(kind: string, columns: Record<string, number>, rows: Text[][], lead = ''): Block[] {
    if (rows.length === 0) return [];
    const printed = rows.map((row) => JSON.stringify(row));
    const names = rows
      .map(([name]) => JSON.stringify(name))
      .sort()
      .join();
    const last = this.#tables.get(kind);
    this.#tables.set(kind, { names, rows: new Set(printed) });
    const fresh =
      last?.names === names
        ? rows.filter((row, at) => !last.rows.has(printed[at]!) || showsFault(row))
        : rows;
    const same = rows.length - fresh.length;
    const repeated =
      same > 0 &&
      `${told(same, `{row is|rows are}`)} the same as in the last table of ${kind}${fresh.length > 0 ? ', and these differ:' : '.'}`;
    const words = [lead, repeated].filter(Boolean).join(' ');
    return [...(words ? [note(words)] : []), ...table(columns, fresh)];
  }

  /** Returns the start of an attempt's instructions, or of the lines that they add to the last ones. */
  instructions(text: string): Text {
    const [last, lines] = [this.#lines, text.split('\n')];
    this.#lines = lines;
    let matched = 0;
    const added: string[] = [];
    for (const line of lines) {
      if (line === last[matched]) matched++;
      else added.push(line);
    }
    if (last.length === 0 || matched < last.length) return truncate(lines.join(' '), INSTRUCTION_CHARACTERS);
    if (added.length === 0) return 'The same as before.';
    return [quiet('The same as before, and also: '), truncate(added.join(' '), INSTRUCTION_CHARACTERS)];
  }
}
