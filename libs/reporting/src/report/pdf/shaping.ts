import { runsLeftward } from './direction.js';

/** Their letters change shape or place with their neighbours, so they are set a word at a time. */
const SHAPED = ['Arabic', 'Hebrew', 'Nko', 'Devanagari', 'Bengali', 'Tamil', 'Telugu'];
const WORDS = SHAPED.map((script) => `(?:(?=\\p{scx=${script}})\\p{L}[\\p{M}\\u200c\\u200d]{0,8}){1,24}`);
const UNSPACED = /[\p{sc=Thai}\p{sc=Lao}]/u;
const PIECES = new RegExp(`[\\0-\\x7f]|${WORDS.join('|')}|${UNSPACED.source}{1,200}|[^]`, 'gu');

/** Only a longer word than this is broken at the end of a line, unless it is wider than the line. */
export const LONG_WORD = 24;
const PIECES_AND_WORDS = new RegExp(`(?<![!-~])[!-~]{2,${LONG_WORD}}(?![!-~])|${PIECES.source}`, 'gu');

let segmenter: Intl.Segmenter | undefined;

/** Whether a line may end after it, though no space follows. */
export const isUnspaced = (piece: string): boolean =>
  UNSPACED.test(piece) || /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/u.test(piece);

/**
 * Returns single characters, and the words of scripts that need shaping. Where no text runs leftward, no letter
 * changes its place, so short ASCII words stay whole too.
 */
export function piecesOf(text: string, isMixed: boolean): string[] {
  const pieces = text.match(isMixed ? PIECES : PIECES_AND_WORDS) ?? [];
  if (!UNSPACED.test(text)) return pieces;
  const words = (segmenter ??= new Intl.Segmenter('th', { granularity: 'word' }));
  return pieces.flatMap((piece) =>
    UNSPACED.test(piece)
      ? [...words.segment(piece)].flatMap(({ segment }) => segment.match(/(?:.\p{M}{0,8}){1,24}/gu) ?? [])
      : piece,
  );
}

/** In thousandths of the font's size. */
export interface Position {
  advanceWidth: number;
  xAdvance: number;
  xOffset: number;
  yOffset: number;
}

/** Returns text as a string of PDF's, in any script. */
export const textString = (text: string): string =>
  `<${Buffer.from(`\ufeff${text}`, 'utf16le').swap16().toString('hex')}>`;

/** The operators that put each glyph of a word where its font says, such as a vowel over its consonant. */
export function placed(word: string, glyphs: string[], positions: Position[], size: number): string {
  const shown = positions.map(({ advanceWidth, xAdvance, xOffset, yOffset }, index) => {
    const [before, after] = [-xOffset, advanceWidth - xAdvance + xOffset].map(Math.round);
    return `${((yOffset * size) / 1000).toFixed(2)} Ts [${before} <${glyphs[index]}> ${after}] TJ`;
  });
  const operators = `${shown.join(' ')} 0 Ts`;
  // Readers turn leftward glyphs round themselves. Other words need their spelling, to be searched and copied.
  if (runsLeftward(word)) return operators;
  return `/Span << /ActualText ${textString(word)} >> BDC ${operators} EMC`;
}
