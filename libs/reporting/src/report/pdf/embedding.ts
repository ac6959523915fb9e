// pdfkit's own `text` cannot change font for a missing glyph, so its embedded fonts are used directly.
import type { Font } from 'fontkit';
import type { Position } from './shaping.js';

export interface EmbeddedFont {
  id: string;
  font: Font;
  /** From the font's own units to thousandths of its size. */
  scale: number;
  subset: { includeGlyph(id: number): number };
  /** Each glyph's width and the code points that it stands for, by its number in the subset. */
  widths: number[];
  unicode: number[][];
  ref(): unknown;
  encode(text: string, features: string[]): [glyphs: string[], positions: Position[]];
}

export const embedded = (document: PDFKit.PDFDocument, face: Font): EmbeddedFont =>
  (document.font(face as never) as unknown as { _font: EmbeddedFont })._font;

/** Adds a character's glyph to the font. It needs no shaping, so the font's long tables for that stay unread. */
export function encodeCharacter(font: EmbeddedFont, character: string): { glyphs: string; width: number } {
  const codePoint = character.codePointAt(0)!;
  const glyph = font.font.glyphForCodePoint(codePoint);
  const number = font.subset.includeGlyph(glyph.id);
  const width = (font.widths[number] ??= glyph.advanceWidth * font.scale);
  font.unicode[number] ??= [codePoint];
  const bytes = String.fromCharCode(number >> 8, number & 0xff);
  return { glyphs: bytes.replace(/[()\\\r]/g, (byte) => (byte === '\r' ? '\\r' : `\\${byte}`)), width };
}

/** Shapes a word, adds its glyphs to the font, and returns them in hex. */
export function encodeWord(font: EmbeddedFont, word: string): [glyphs: string[], positions: Position[]] {
  const [glyphs, positions] = font.encode(word, []);
  // PDF/A asks that every glyph stand for some text. One that is only part of a letter gets a word joiner, which is unseen.
  for (const number of glyphs.map((hex) => parseInt(hex, 16)))
    if (font.unicode[number]?.length === 0) font.unicode[number] = [0x2060];
  return [glyphs, positions];
}
