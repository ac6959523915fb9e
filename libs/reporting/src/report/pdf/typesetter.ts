import type { Font } from 'fontkit';
import { codePointOf, INK, isPlain, type Span, spansOf, type Text, type Tone, visible } from '../document.js';
import { inDrawingOrder, mirrorOf, runsLeftward, sampleOf } from './direction.js';
import { type EmbeddedFont, embedded, encodeCharacter, encodeWord } from './embedding.js';
import { Faces } from './faces.js';
import { isUnspaced, LONG_WORD, piecesOf, placed } from './shaping.js';

/** A character or a word. Its width is in thousandths of the font's size. */
interface Sort {
  font: EmbeddedFont;
  /** The glyphs as a PDF string's bytes, or the operators that show a shaped word. */
  glyphs: string | ((size: number) => string);
  width: number;
  tone: Tone;
  kind: 'letter' | 'space' | 'unspaced' | 'joint';
  sample: string;
  mirrored?: Sort;
  /** The letters of an ASCII word, for a line that is too narrow for it. */
  letters?: Sort[];
}

export type Line = Sort[];

const REMEMBERED = { texts: 5000, characters: 400, words: 50_000 };
/** They only say how to draw the emoji beside them. */
const EMOJI_JOINERS = /(?<=\p{Emoji})(?:[\ufe0e\ufe0f]\u200d?|\u200d)/gu;

const fills = new Map<string, string>();

/** Returns the operator that fills with a colour such as `#1b1f24`. */
export function fillOf(colour: string): string {
  let fill = fills.get(colour);
  if (fill) return fill;
  fill = `${[...Buffer.from(colour.slice(1), 'hex')].map((part) => (part / 255).toFixed(2)).join(' ')} rg`;
  fills.set(colour, fill);
  return fill;
}

export const points = (length: number): number => Math.round(length * 100) / 100;

export const widthOf = (line: Line, size: number): number =>
  (line.reduce((sum, { width }) => sum + width, 0) * size) / 1000;

const printable = (text: string): string =>
  isPlain(text) ? text : visible(text).normalize('NFC').replaceAll('\t', '    ').replace(EMOJI_JOINERS, '');

/** Breaks text into lines, in whichever fonts it needs, and gives the PDF operators that show them. */
export class Typesetter {
  readonly #faces = new Faces();
  readonly #remembered = new Map<string, Line[]>();
  readonly #cases = new Map<string, (piece: string) => Sort[]>();

  constructor(private readonly document: PDFKit.PDFDocument) {}

  /** Most of a long report is labels and phrases that come again for each compaction. */
  lines(text: Text, size: number, width = Infinity, style: Omit<Span, 'text'> = {}): readonly Line[] {
    const spans = spansOf(text).map((span) => ({
      text: span.text,
      tone: span.tone ?? style.tone,
      strong: span.strong ?? style.strong,
    }));
    const [only] = spans;
    if (!only || spans.length > 1 || only.text.length > REMEMBERED.characters)
      return this.#set(spans, size, width);
    const key = `${size} ${width} ${only.tone} ${only.strong} ${only.text}`;
    let lines = this.#remembered.get(key);
    if (lines) return lines;
    if (this.#remembered.size >= REMEMBERED.texts) this.#remembered.clear();
    this.#remembered.set(key, (lines = this.#set(spans, size, width)));
    return lines;
  }

  #set(spans: Span[], size: number, width: number): Line[] {
    const room = (width * 1000) / size;
    const lines: Line[] = [];
    let paragraph: Line[] = [];
    const isMixed = spans.some(({ text }) => runsLeftward(text));
    // Only a long word is broken, and after a joint if it has one.
    let line: Line = [];
    let used = 0;
    let breakAt = 0;
    let jointAt = 0;
    const end = (at: number) => {
      const rest = line.splice(at);
      paragraph.push(line);
      line = rest;
      used = widthOf(rest, 1000);
      breakAt = 0;
      jointAt = Math.max(0, jointAt - at);
    };
    const endParagraph = () => {
      end(line.length);
      for (const each of isMixed ? inDrawingOrder(paragraph) : paragraph) lines.push(each);
      paragraph = [];
    };
    const add = (sort: Sort) => {
      if (sort.letters && sort.width > room) return sort.letters.forEach(add);
      if (sort.kind !== 'space' && used + sort.width > room && line.length > 0)
        end(
          line.length - breakAt > LONG_WORD && jointAt > breakAt
            ? jointAt
            : breakAt || jointAt || line.length,
        );
      line.push(sort);
      used += sort.width;
      if (sort.kind === 'space' || sort.kind === 'unspaced') breakAt = line.length;
      if (sort.kind === 'joint') jointAt = line.length;
    };
    for (const span of spans) {
      const sortsFor = this.#sorts(span);
      for (const piece of piecesOf(printable(span.text), isMixed)) {
        if (piece === '\n') endParagraph();
        else for (const sort of sortsFor(piece)) add(sort);
      }
    }
    endParagraph();
    return lines;
  }

  /** `y` is the baseline, from the top. The fonts that it uses are added to `resources`. */
  operators(line: Line, size: number, x: number, y: number, resources: Record<string, unknown>): string {
    let shown = `BT 1 0 0 -1 ${points(x)} ${points(y)} Tm`;
    let last: Sort | undefined;
    for (const sort of line) {
      if (sort.font !== last?.font || sort.tone !== last.tone) {
        resources[sort.font.id] ??= sort.font.ref();
        shown += `${last ? ')Tj' : ''} ${fillOf(INK[sort.tone])} /${sort.font.id} ${size} Tf(`;
      }
      shown += typeof sort.glyphs === 'string' ? sort.glyphs : `)Tj ${sort.glyphs(size)} (`;
      last = sort;
    }
    return last ? `${shown})Tj ET\n` : '';
  }

  #sorts({ tone = 'plain', strong = false }: Span): (piece: string) => Sort[] {
    const name = strong ? `${tone} strong` : tone;
    const known = this.#cases.get(name);
    if (known) return known;
    const cached = new Map<string, Sort[]>();
    const sortsFor = (piece: string): Sort[] => {
      let sorts = cached.get(piece);
      if (sorts) return sorts;
      if (cached.size >= REMEMBERED.words) cached.clear();
      cached.set(piece, (sorts = cast(piece)));
      return sorts;
    };
    const cast = (piece: string): Sort[] => {
      const characters = [...piece];
      if (characters.length > 1 && isPlain(piece))
        return [wordOf(characters.map((each) => sortsFor(each)[0]!))];
      const face = this.#faces.having(characters, strong);
      if (!face) return (characters.length > 1 ? characters : [...codePointOf(piece)]).flatMap(sortsFor);
      const mirror = mirrorOf(piece);
      const mirrored =
        mirror && this.#faces.having([mirror], strong) === face ? this.#cast(face, mirror, tone) : undefined;
      return [this.#cast(face, piece, tone, mirrored)];
    };
    this.#cases.set(name, sortsFor);
    return sortsFor;
  }

  #cast(face: Font, piece: string, tone: Tone, mirrored?: Sort): Sort {
    const font = embedded(this.document, face);
    const described = { tone, kind: kindOf(piece), sample: sampleOf(piece), mirrored, letters: undefined };
    if ([...piece].length === 1) return { font, ...encodeCharacter(font, piece), ...described };
    const [glyphs, positions] = encodeWord(font, piece);
    const width = positions.reduce((sum, { xAdvance }) => sum + xAdvance, 0);
    return { font, glyphs: (size) => placed(piece, glyphs, positions, size), width, ...described };
  }
}

function wordOf(letters: Sort[]): Sort {
  const { font, tone, sample } = letters[0]!;
  const glyphs = letters.map((letter) => letter.glyphs as string).join('');
  return {
    font,
    glyphs,
    width: widthOf(letters, 1000),
    tone,
    kind: 'letter',
    sample,
    mirrored: undefined,
    letters,
  };
}

function kindOf(piece: string): Sort['kind'] {
  if (piece === ' ') return 'space';
  if (',-_/'.includes(piece)) return 'joint';
  return isUnspaced(piece) ? 'unspaced' : 'letter';
}
