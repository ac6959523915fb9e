export type DateOrder = 'day-first' | 'month-first';

/** A date in a text. Each reading is `2026-03-03`, `2026-03`, `2026`, or `--03-03` where no year is given. */
export interface DateMatch {
  start: number;
  end: number;
  readings: string[];
}

const MONTH =
  '(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])\\.?';
const DAY = '(\\d\\d?)(?:st|nd|rd|th)?';
const YEAR = '((?:19|20)\\d\\d)';
const END = '(?![a-z\\d]|[.,]\\d{1,3}(?!\\d))';
const TIME = '(?:T\\d\\d:?\\d\\d[\\d:.]{0,13}(?:Z|[+-]\\d\\d:?\\d\\d)?)?';
const THEN_YEAR = `(?:(?:,? {1,2}(?:of )?|[-/,]?)${YEAR}|(?:[-/]| '|(?<=[a-z])| (?=\\d\\d(?:[,;.)|\\n]| \\||$)))(\\d\\d))?`;
const sticky = (source: string) => new RegExp(source, 'iy');

const YEAR_FIRST = sticky(`${YEAR}([-/.])(\\d\\d?)\\2(\\d\\d?)${TIME}${END}`);
const YEAR_THEN_NAME = sticky(`${YEAR}[-/ ]?${MONTH}(?:[-/ ]?${DAY})?${END}`);
const YEAR_LAST = sticky(`(\\d\\d?)([-/.]) ?(\\d\\d?)\\2 ?(?:${YEAR}|(\\d\\d))${END}`);
const COMPACT = sticky(`${YEAR}(\\d\\d)(\\d\\d)?${TIME}${END}`);
const COMPACT_YEAR_LAST = sticky(`([0-3]\\d)([0-3]\\d)${YEAR}${END}`);
const YEAR_MONTH = sticky(`${YEAR}[-/](\\d\\d)(?!-\\d{1,3}(?!\\d))${END}`);
const MONTH_YEAR = sticky(`(\\d\\d?)(?:[-/]|(?<=\\d\\d)\\.)${YEAR}${END}`);
const DAY_THEN_NAME = sticky(`${DAY}(?:\\.? {1,2}(?:day )?(?:of )?|[-/.]?)${MONTH}${THEN_YEAR}${END}`);
const DAY_OPENS_RANGE = sticky(
  `${DAY}(?= ?(?:-|to|and|until|through) ?(?:the )?\\d\\d?[a-z]{0,2} (?:of )?${MONTH}${THEN_YEAR})`,
);
const DAY_AFTER_NAME = sticky(`${DAY}(?:(?:-| - | to )${DAY}(?=,? ${YEAR}))?${THEN_YEAR}${END}`);
const YEAR_ALONE = sticky(`${YEAR}${END}`);
const NAME_BEFORE = new RegExp(`(?<![a-z])${MONTH}(?:,? {1,2}(?:the |of )?| ?'|[-/]?)$`, 'i');
const DAY_BEFORE = new RegExp(`(?<![\\w:./-])${DAY}\\.? {1,2}(?:day )?(?:of )?$`, 'i');

const SHORTEST_MONTH = 28;

const monthOf = (name: string) =>
  'janfebmaraprmayjunjulaugsepoctnovdec'.indexOf(name.slice(0, 3).toLowerCase()) / 3 + 1;
const pad = (part: string | number) => String(part).padStart(2, '0');

const distinct = (all: string[]): string[] => (all.length > 1 ? [...new Set(all)] : all);

function iso(year: string | undefined, month: string | number, day?: string): string[] {
  if (+month < 1 || +month > 12) return [];
  if (day === undefined) return [`${year}-${pad(month)}`];
  const exists =
    +day <= SHORTEST_MONTH || +day <= new Date(Date.UTC(Number(year ?? 2000), +month, 0)).getUTCDate();
  return +day < 1 || !exists ? [] : [`${year ?? '-'}-${pad(month)}-${pad(day)}`];
}

/** Two digits of a year could be of either century. */
function withYear(full: string | undefined, short: string | undefined, month: string | number, day?: string) {
  return short ? [...iso(`20${short}`, month, day), ...iso(`19${short}`, month, day)] : iso(full, month, day);
}

function inOrder(dayFirst: string[], monthFirst: string[], order: DateOrder | undefined): string[] {
  if (!order || dayFirst.length === 0 || monthFirst.length === 0) return [...dayFirst, ...monthFirst];
  return order === 'day-first' ? dayFirst : monthFirst;
}

/** The date whose first digit is at `at`, with every way of reading it. */
export function dateAt(text: string, at: number, order?: DateOrder): DateMatch | undefined {
  let found: RegExpExecArray | null;
  const run = (pattern: RegExp) => ((pattern.lastIndex = at), pattern.exec(text));
  const result = (readings: string[], start = at) =>
    readings.length > 0 ? { start, end: at + found![0].length, readings: distinct(readings) } : undefined;

  if ((found = run(YEAR_FIRST))) return result(iso(found[1], found[3]!, found[4]));
  if ((found = run(YEAR_LAST))) {
    const [, first, separator, second, full, short] = found;
    // 1.2.10 is a version.
    if (short && separator === '.' && (first!.length < 2 || second!.length < 2)) return undefined;
    return result(
      inOrder(withYear(full, short, second!, first), withYear(full, short, first!, second), order),
    );
  }
  if ((found = run(COMPACT)) && Number(found[2]) <= 12) return result(iso(found[1], found[2]!, found[3]));
  if ((found = run(COMPACT_YEAR_LAST))) {
    return result(inOrder(iso(found[3], found[2]!, found[1]), iso(found[3], found[1]!, found[2]), order));
  }

  const named = NAME_BEFORE.exec(text.slice(Math.max(0, at - 16), at));
  // The verb "may" names no month.
  if (named && (named[1] !== 'may' || /^\d{1,2}[a-z]{0,2},? \d{4}|^\d{4}/.test(text.slice(at, at + 11)))) {
    const [month, start] = [monthOf(named[1]!), at - named[0].length];
    if ((found = run(YEAR_ALONE))) return result(iso(found[1], month), start);
    // Without a year, the number is no day in "in September, 2 patients", nor in "23 September 2 days late".
    const needsYear = named[0].includes(',') || DAY_BEFORE.test(text.slice(Math.max(0, start - 16), start));
    if ((found = run(DAY_AFTER_NAME)) && (found[4] || !needsYear)) {
      // "Apr-17" and "Apr '17" may well be a month of 2017.
      if (/[-']$/.test(named[0]) && /^\d\d$/.test(found[0])) {
        return result([...withYear(undefined, found[0], month), ...iso(undefined, month, found[0])], start);
      }
      const days = found[2] ? [found[1], found[2]] : [found[1]];
      return result(
        days.flatMap((day) => withYear(found![4], found![5], month, day)),
        start,
      );
    }
  }
  // The minutes of "10:30 September 2" are no day.
  const isMinutes = /\b\d\d?:$/.test(text.slice(Math.max(0, at - 4), at));
  if (!isMinutes && (found = run(DAY_THEN_NAME) ?? run(DAY_OPENS_RANGE))) {
    if (found[2] === 'may' && !found[3]) return undefined;
    return result(withYear(found[3], found[4], monthOf(found[2]!), found[1]));
  }
  if ((found = run(YEAR_THEN_NAME)) && (found[2] !== 'may' || found[3])) {
    return result(iso(found[1], monthOf(found[2]!), found[3]));
  }
  if ((found = run(YEAR_MONTH))) return result(iso(found[1], found[2]!));
  if ((found = run(MONTH_YEAR))) return result(iso(found[2], found[1]!));
  if ((found = run(YEAR_ALONE))) return result([found[1]!]);
  return undefined;
}

const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? /i;
const CLOCK = /,? (?:at )?\d\d?:\d\d(?::\d\d(?:\.\d{1,9})?)? ?(?:[ap]m|z|utc|[+-]\d\d:?\d\d)?$/i;

/** The readings of a text that is one date and nothing else. More than one: it is ambiguous. */
export function readDate(value: string, order?: DateOrder): string[] {
  const text = value.trim().replace(WEEKDAY, '').replace(CLOCK, '').replace(/^the /i, '');
  const at = text.search(/\d/);
  const match = at < 0 ? undefined : dateAt(text, at, order);
  return match?.start === 0 && match.end === text.length
    ? match.readings.filter((date) => date[0] !== '-')
    : [];
}

/** What else a date vouches for: `2026-03-03` is also in March 2026, in 2026, and on 3 March. */
export function coarser(date: string): string[] {
  if (date.length === 10) return [date.slice(0, 7), date.slice(0, 4), `-${date.slice(4)}`];
  return date[0] === '-' ? [] : [date.slice(0, 4)];
}
