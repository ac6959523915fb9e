const BEYOND_ASCII = /[\u0080-\uffff]/;

const RAISED = /[¼½¾⁰¹²³⁴-⁹]/;
const FRACTIONS: Record<string, number> = { '¼': 25, '½': 5, '¾': 75 };

/** Unicode's normal form would run 1½ together as 11⁄2, and a footnote mark into the number before it. */
function separateRaised(text: string): string {
  return text
    .replace(
      /(?<![\d.])(\d{0,4}) ?([¼½¾])/g,
      (_, whole: string, part: string) => ` ${whole || 0}.${FRACTIONS[part]}`,
    )
    .replace(/(?<=\d)[⁰¹²³⁴-⁹]/g, ' $&');
}

const TYPED = new Map(
  Object.entries({
    '': '\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff',
    '-': '\u2010\u2011\u2012\u2013\u2212',
    ' - ': '\u2014\u2015',
    '→': '⇒⇨⟶⟹➔➜➝➞',
    "'": '‘’',
    '"': '“”',
  }).flatMap(([typed, marks]) => [...marks].map((mark) => [mark, typed] as const)),
);
const TYPOGRAPHY = new RegExp(`[${[...TYPED.keys()].join('')}]`, 'g');

/** Undoes typography: odd spaces, hyphens and quotes, invisible marks, superscripts and wide digits. */
export function typed(text: string): string {
  if (!BEYOND_ASCII.test(text)) return text;
  return (RAISED.test(text) ? separateRaised(text) : text)
    .replace(/№/g, 'No. ')
    .replace(/·(?<=\d·)(?=\d)/g, '.')
    .normalize('NFKC')
    .replace(TYPOGRAPHY, (mark) => TYPED.get(mark)!);
}

/** `typed`, less Markdown's emphasis and escapes. Every line stays where it was. */
export function plain(text: string): string {
  return typed(text)
    .replace(/&nbsp;|<br ?\/?>/g, ' ')
    .replace(/\\(?=[A-Za-z])/g, '/')
    .replace(/[*`\\]|<\/?(?:b|i|em|strong|code|sup)>/g, '')
    .replace(/_(?:(?<!\w_)_{0,2}(?=[A-Za-z\d.])|(?<=[A-Za-z\d.)]_)_{0,2}(?!\w))/g, '');
}

/** Tool calls and results are mostly JSON, where a line ends in a backslash and an n. */
export function unescaped(text: string): string {
  return text.replace(/\\[\\nrt]/g, (escape) => (escape === '\\\\' ? '/' : ' '));
}

/** Scripts that put no space around a word, or join particles to it. Each character counts as a word. */
const UNSPACED = '\\p{scx=Han}\\p{scx=Hiragana}\\p{scx=Katakana}\\p{sc=Hangul}\\p{sc=Thai}';
/** A letter or digit that runs on into the next. */
export const JOINING = `(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}])`;
const WORD = new RegExp(`${JOINING}+|[\\p{L}\\p{N}]`, 'gu');

/** Lower-case words without accents, with British and American spellings made one. */
export function words(text: string): string[] {
  const lower = text.toLowerCase();
  const bare = BEYOND_ASCII.test(lower) ? lower.normalize('NFKD').replace(/\p{M}/gu, '') : lower;
  return (
    bare
      .replace(/[ao]e(?=[a-z])/g, 'e')
      .replace(/(?<=[a-z]{2})our/g, 'or')
      .replace(/(?<=[a-z]{3}[iy])s(?=e|ation|ing)/g, 'z')
      .replace(/sulph/g, 'sulf')
      .match(WORD) ?? []
  );
}

/** `caseId` and `case_id` as `case id`. */
export function spoken(name: string): string {
  return name
    .replace(/(?<=[a-z\d])(?=[A-Z])|[_.-]+/g, ' ')
    .toLowerCase()
    .trim();
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
}

/** A copy. V8 keeps a whole string alive for the sake of any slice of it. */
export function detached(text: string): string {
  return structuredClone(text);
}

/** The part of a line around a position, short enough to read at a glance. */
export function excerpt(text: string, at = 0, reach = 80): string {
  const from = Math.max(0, at - reach);
  const window = text.slice(from, Math.max(at + reach, from + 2 * reach));
  const start = at > from ? window.lastIndexOf('\n', at - from - 1) + 1 : 0;
  const end = window.indexOf('\n', at - from);
  const cutBefore = start === 0 && from > 0 && text[from - 1] !== '\n';
  const cutAfter = end < 0 && from + window.length < text.length;
  const line = window.slice(start, end < 0 ? undefined : end).replace(/\s+/g, ' ');
  return detached(`${cutBefore ? '…' : ''}${line.trim().toWellFormed()}${cutAfter ? '…' : ''}`);
}
