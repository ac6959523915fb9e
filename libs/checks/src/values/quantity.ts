import { UNIT_SPELLINGS, unitOf } from './units.js';

/** A number and its unit. Each reading is in the dimension's base unit, such as `500 mg` for 0.5 g. */
export interface QuantityMatch {
  start: number;
  end: number;
  readings: string[];
  /** It borrows the unit of the next number, as the 5 does in "from 5 to 10 mg". */
  implied?: boolean;
}

export const NUMBER =
  "\\d{1,3}(?:[,. ']\\d{3}(?!\\d)){1,4}(?:[.,]\\d{1,6})?|\\d{1,15}(?:[.,]\\d{1,9})?|\\.\\d{1,9}";
// A unit may sit in the next cell of a table, or in the next member of a JSON object.
const GAP =
  '(?: {0,2}|-|[$\\t]| {0,20}\\| {0,20}(?:units?: )?|"?,\\s{0,20}"?\\w{0,20}(?:unit|cod|uom)\\w{0,2}"?: ?"?)';
const PER =
  '(?: ?/ ?| per )(m\\^?2|sq\\.? ?m|square met(?:er|re)|met(?:er|re) squared|kg|kilo(?:gram(?:me)?)?|[md]?l|(?:milli|deci)?lit(?:er|re))';
const UNIT = `(${UNIT_SPELLINGS})(?:${PER})?(?![a-z\\d]|(?<![a-z][glu])(?<=[glu])-[a-z]{3})`;
const QUANTITY = new RegExp(`(${NUMBER})${GAP}${UNIT}`, 'iy');
const OPENS_RANGE = new RegExp(
  `(${NUMBER})(?=(-|/| to | or | and | ?(?:→|->) ?)(?:${NUMBER}) ?${UNIT})`,
  'iy',
);
const AMOUNT = new RegExp(`(?:${NUMBER})(?![a-z\\d])`, 'iy');
const UNIT_BEFORE = /(?:([$€£])|\b(usd|eur|gbp) ?|(?:_|\(|in )(mg|mcg|g|kg|ml|iu|years|yrs)\)?"?[:=] ?"?)$/i;
export const CURRENCIES = new Map(Object.entries({ $: 'usd', '€': 'eur', '£': 'gbp' }));

/** `1,000` is a thousand and `0,5` a half. `1.000` could be one or a thousand. */
export function readNumber(text: string): number[] {
  if (/^\d+$|^\.\d+$/.test(text)) return [Number(text)];
  const parts = text.split(/[,. ']/);
  const separators = text.replace(/\d/g, '');
  const last = parts.at(-1)!;
  const whole = Number(parts.join(''));
  const fraction = Number(`${parts.slice(0, -1).join('')}.${last}`);
  if (last.length !== 3 || separators[0] !== separators.at(-1) || /^0|^\d{4}/.test(text)) return [fraction];
  if (separators === '.') return [fraction, whole];
  // "day 1 200 mg"
  return separators === ' ' && last[0] !== '0' ? [whole, Number(last)] : [whole];
}

/** Drops the error of floating-point arithmetic, which a whole number of up to 15 digits cannot have. */
const rounded = (number: number): number =>
  Number.isInteger(number) && number < 1e15 ? number : Number(number.toPrecision(15));

function readings(amount: string, spelling: string, per?: string): string[] {
  const unit = unitOf(spelling);
  if (!unit) return [];
  const divisor = per ? unitOf(per) : undefined;
  const byVolume = divisor?.base === 'ml';
  const dimension = per ? `${unit.base}/${byVolume ? 'ml' : divisor ? 'kg' : 'm2'}` : unit.base;
  const factor = unit.factor / (byVolume ? divisor.factor : 1);
  return readNumber(amount).map((number) => `${rounded(number * factor)} ${dimension}`);
}

/** The quantity whose number starts at `at`. A rate such as "per day" is not part of it. */
export function quantityAt(text: string, at: number): QuantityMatch | undefined {
  const run = (pattern: RegExp) => ((pattern.lastIndex = at), pattern.exec(text));
  let found = run(QUANTITY);
  if (found)
    return { start: at, end: QUANTITY.lastIndex, readings: readings(found[1]!, found[2]!, found[3]) };
  if ((found = run(OPENS_RANGE)) && !/^(?:19|20)\d\d$|^\d{5}/.test(found[1]!)) {
    const end = OPENS_RANGE.lastIndex;
    return { start: at, end, readings: readings(found[1]!, found[3]!, found[4]), implied: found[2] !== '-' };
  }
  if (!'$€£ "=:DRP'.includes(text[at - 1] ?? '\n')) return undefined;
  const before = UNIT_BEFORE.exec(text.slice(Math.max(0, at - 14), at));
  if (!before || !(found = run(AMOUNT))) return undefined;
  // Between two values, a dollar sign is a separator.
  if (before[1] && /[\w$]/.test(text[at - 2] ?? '') && text.slice(at - 3, at - 1) !== 'US') return undefined;
  const spelling = CURRENCIES.get(before[1] ?? '') ?? before[2] ?? before[3]!;
  return {
    start: before[3] ? at : at - before[0].length,
    end: AMOUNT.lastIndex,
    readings: readings(found[0], spelling),
  };
}

/** The readings of a text that is one quantity and nothing else. */
export function readQuantity(value: string): string[] {
  const text = value.trim().replace(/[ -]old$|\.$/i, '');
  const at = text.search(/\.?\d/);
  const match = at < 0 ? undefined : quantityAt(text, at);
  return match?.start === 0 && match.end === text.length ? match.readings : [];
}

export const dimensionOf = (reading: string) => reading.slice(reading.indexOf(' ') + 1);
