import { dateAt } from './date.js';
import { quantityAt, type QuantityMatch } from './quantity.js';

/** A value in a text. `token` is any other run of letters, digits and joining marks that holds a digit. */
export interface Mention {
  kind: 'date' | 'quantity' | 'token';
  text: string;
  start: number;
  end: number;
  /** What it may stand for. A token stands for itself, in lower case. */
  readings: string[];
  implied?: boolean;
}

/** Longer runs are encoded data, not values. */
const MAX_TOKEN = 200;

const isDigit = (code: number) => code >= 48 && code <= 57;
const isAlphanumeric = (code: number) => isDigit(code) || ((code | 32) >= 97 && (code | 32) <= 122);
/** One of - . / _ @ */
const isJoiner = (code: number) => (code >= 45 && code <= 47) || code === 95 || code === 64;

function tokenStart(text: string, at: number, floor: number): number {
  let start = at;
  while (start > floor) {
    const code = text.charCodeAt(start - 1);
    if (isAlphanumeric(code)) start -= 1;
    else if (isJoiner(code) && start - 1 > floor && isAlphanumeric(text.charCodeAt(start - 2))) start -= 2;
    else break;
  }
  return start;
}

function tokenEnd(text: string, at: number): number {
  let end = at;
  for (;;) {
    const code = text.charCodeAt(end);
    if (isAlphanumeric(code)) end += 1;
    else if (isJoiner(code) && isAlphanumeric(text.charCodeAt(end + 1))) end += 2;
    else return end;
  }
}

const GROUPED = /\d{1,3}(?:,\d{3}){1,5}(?:\.\d{1,9})?(?![\da-z])/iy;
const MONTH_PREFIX = /^(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}[-/.]?$/i;
/** An ordinary word before a value, as in "mid-2015" and "F/64 kg". */
const JOINED_PREFIX = /^(?:[A-Za-z][a-z]{2,20}-|[A-Za-z]{1,20}\/)$/;
/** What may follow a date or quantity within one token: the rest of a range, or a rate. */
const SEQUEL = /^(?:[-/](?:\d.*|[a-z][a-z\d/-]{0,14})|\.[a-z]*)?$/i;

function valueAt(text: string, at: number, start: number, end: number): Mention | undefined {
  const mention = (kind: Mention['kind'], { start, end, readings, implied }: QuantityMatch): Mention => ({
    kind,
    text: text.slice(start, end),
    start,
    end,
    readings,
    implied,
  });
  const prefix = text.slice(start, at);
  const joined = prefix !== '' && JOINED_PREFIX.test(prefix) && !MONTH_PREFIX.test(prefix);
  if (prefix && !joined && !MONTH_PREFIX.test(prefix)) return undefined;
  const date = dateAt(text, at);
  const leadingPoint = text[at - 1] === '.' && !/[\w.)]/.test(text[at - 2] ?? '');
  const quantity = !prefix || joined ? quantityAt(text, leadingPoint ? at - 1 : at) : undefined;
  const fits = (match: { end: number }) =>
    match.end >= end || (!(joined && prefix.endsWith('-')) && SEQUEL.test(text.slice(match.end, end)));
  // "2000 mg" is no year, and "20170224 U" no dose.
  if (quantity && fits(quantity) && !(date && (date.end - date.start > 4 || date.end > quantity.end))) {
    return mention('quantity', quantity);
  }
  if (!date || !fits(date) || (joined && /^\d{5}/.test(text.slice(at, at + 5)))) return undefined;
  // 2017-0268941 is one identifier; 2015-2017 is two years.
  const opensRange = /^[-/]\d/.test(text.slice(date.end, date.end + 2));
  return !opensRange ||
    (dateAt(text, date.end + 1)?.end ?? 0) >= tokenEnd(text, date.end + 1) ||
    /[a-z]/i.test(text.slice(date.start, date.end))
    ? mention('date', date)
    : undefined;
}

/** Visits every value of a `plain` text once, in order. Each step looks a bounded way around a digit. */
export function scan(text: string, visit: (mention: Mention) => void): void {
  const digits = /\d/g;
  let floor = 0;
  while (digits.test(text)) {
    const at = digits.lastIndex - 1;
    const start = tokenStart(text, at, floor);
    let end = tokenEnd(text, at);
    if (end - start <= MAX_TOKEN) {
      const value = valueAt(text, at, start, end);
      if (value) {
        visit(value);
        end = value.end;
      } else {
        GROUPED.lastIndex = start;
        const isGrouped = text[end] === ',' && GROUPED.test(text);
        if (isGrouped) end = GROUPED.lastIndex;
        const token = text.slice(start, end);
        const readings = [isGrouped ? token.replaceAll(',', '') : token.toLowerCase()];
        visit({ kind: 'token', text: token, start, end, readings, implied: undefined });
      }
    }
    floor = digits.lastIndex = end;
  }
}

export function mentionsIn(text: string): Mention[] {
  const mentions: Mention[] = [];
  scan(text, (mention) => mentions.push(mention));
  return mentions;
}
