import { create, type Font } from 'fontkit';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

/** The build copies each family to dist/fonts, in slices of a few hundred characters with an index of their ranges. */
const SLICED_FAMILIES = [
  ...['jp', 'sc', 'kr', 'arabic', 'thai', 'devanagari', 'bengali', 'tamil', 'telugu'].map(
    (script) => `noto-sans-${script}`,
  ),
  'noto-emoji',
];

interface Slice {
  file: string;
  ranges: number[][];
}

function slicesOf(family: string): Slice[] {
  const index = require(`#fonts/${family}/unicode.json`) as Record<string, string>;
  return Object.entries(index).map(([name, ranges]) => ({
    file: `#fonts/${family}/${family}-${name.replace(/[[\]]/g, '')}-wght-normal.woff2`,
    ranges: ranges.split(',').map((range) =>
      range
        .slice('U+'.length)
        .split('-')
        .map((hex) => parseInt(hex, 16)),
    ),
  }));
}

/** Finds a font for each character. A file is read only once a character needs it. */
export class Faces {
  readonly #opened = new Map<string, Font>();
  #slices: Slice[] | undefined;

  main(strong: boolean): Font {
    return this.#open(`#fonts/DejaVuSansCondensed${strong ? '-Bold' : ''}.ttf`);
  }

  /** Returns the first font that has all the characters, if there is one. */
  having(characters: string[], strong: boolean): Font | undefined {
    // A character for private use means nothing outside its own font, whatever glyph ours have for it.
    if (characters.some((character) => /\p{Co}/u.test(character))) return undefined;
    const codePoints = characters.map((character) => character.codePointAt(0) ?? 0);
    const [codePoint = 0] = codePoints;
    const has = (font: Font) => codePoints.every((each) => font.hasGlyphForCodePoint(each));
    if (has(this.main(strong))) return this.main(strong);
    for (const { file, ranges } of (this.#slices ??= SLICED_FAMILIES.flatMap(slicesOf))) {
      const claimed = ranges.some(([first = 0, last = first]) => first <= codePoint && codePoint <= last);
      if (claimed && has(this.#open(file))) return this.#open(file);
    }
    return undefined;
  }

  #open(file: string): Font {
    let font = this.#opened.get(file);
    if (font) return font;
    font = create(readFileSync(require.resolve(file))) as Font;
    // A variable font starts at its thinnest, and embeds as blanks until an instance is chosen.
    if (file.endsWith('.woff2')) font = font.getVariation({ wght: 400 });
    this.#opened.set(file, font);
    return font;
  }
}
