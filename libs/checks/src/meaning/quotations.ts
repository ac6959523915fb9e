import { type Origin, type Piece, PieceReader } from '../screen/pieces.js';
import type { Quotation, SourceMessage } from '../state.js';
import { detached, escapeRegExp, JOINING } from '../values/text.js';
import { describeOrigin } from './origins.js';

/** A model is asked for less. The limit keeps a pin a passage, and the search for it short. */
const MAX_QUOTATION_LENGTH = 1500;

/** What a faithful copy may add or drop: spacing, emphasis, quotation marks, and JSON's escapes for them. */
const GAP = String.raw`(?:\\[nrt]|[\s*\x60"'‘’‚“”„«»\u00ad\u200b-\u200f\\])`;
const ATOM = new RegExp(String.raw`\\u[\da-f]{4}|(?<gap>${GAP})|${JOINING}+|[^]`, 'giu');
const WORD = new RegExp(`^${JOINING}`, 'u');
const DASHES = '-\u2010\u2011\u2012\u2013\u2014\u2212';

/** A tool's JSON may spell a character as its escape. */
function spellings(character: string): string {
  if (DASHES.includes(character)) return `[${DASHES}]`;
  if (character < '\u0080') return escapeRegExp(character);
  const escapes = character
    .split('')
    .map((unit) => `\\\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return `(?:${character}|${escapes.join('')})`;
}

// The edges of a word are tested apart from its letters, since a pattern with Unicode's classes is slow to compile.
const WORD_OPENS = new RegExp(String.raw`(?:(?<!${JOINING})|(?<=\\[nrt]))(?!(?<=\d[.,])\d)`, 'iuy');
const WORD_CLOSES = new RegExp(String.raw`(?!${JOINING}|(?<=\d)[.,]\d)`, 'iuy');

function isAt(edge: RegExp, text: string, index: number): boolean {
  edge.lastIndex = index;
  return edge.test(text);
}

/** Returns a search for the words in order, and whole: `5 mg` is not in `0.5 mg`, nor `safe` in `unsafe`. */
function searchFor(quotation: string): (text: string) => string | undefined {
  if (quotation.length > MAX_QUOTATION_LENGTH || !/[\p{L}\p{N}]/u.test(quotation)) return () => undefined;
  const atoms = [...quotation.toWellFormed().matchAll(ATOM)].flatMap(({ 0: atom, groups }) =>
    groups?.gap ? [] : atom,
  );
  if (atoms.length === 0) return () => undefined;
  const isWord = (index: number): boolean => WORD.test(atoms.at(index) ?? '');
  const body = atoms.map((atom, index) => {
    const gap = index === 0 ? '' : isWord(index - 1) && isWord(index) ? `${GAP}+` : `${GAP}*`;
    return gap + [...atom].map(spellings).join('');
  });
  const pattern = new RegExp(body.join(''), 'giu');
  return (text) => {
    pattern.lastIndex = 0;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const { 0: found, index } = match;
      const opens = !isWord(0) || isAt(WORD_OPENS, text, index);
      if (opens && (!isWord(-1) || isAt(WORD_CLOSES, text, index + found.length))) return found;
      pattern.lastIndex = index + String.fromCodePoint(found.codePointAt(0)!).length;
    }
    return undefined;
  };
}

/** Returns the text's own words for a quotation, or nothing if the text does not hold it. */
export const findIn = (text: string, quotation: string): string | undefined => searchFor(quotation)(text);

/** So many characters are searched in well under a millisecond. */
const STRETCH_LENGTH = 32 * 1024;

/** Where the same words stand twice, the better witness is named. Thinking is no witness. */
const WITNESSES: readonly Origin[] = ['user', 'system', 'result', 'input', 'assistant', 'harness', 'summary'];

/**
 * Finds a model's quotations in recorded messages. Nothing that a model says of them is believed otherwise. The
 * messages are read when they are first needed, and `pause` is awaited between short stretches of work on them.
 */
export class Quotations {
  /** Some message that has been searched holds an image or a PDF, whose words cannot be. */
  hasOpaqueAttachments = false;
  #pieces: Promise<Piece[]> | undefined;
  #ranked: Piece[] | undefined;

  constructor(
    private readonly messages: () => readonly SourceMessage[] | Promise<readonly SourceMessage[]>,
    readonly pause: () => unknown = () => undefined,
  ) {}

  pieces(): Promise<readonly Piece[]> {
    return (this.#pieces ??= this.#read());
  }

  /** Returns the earliest place of the best witness, among the pieces that `accepts` allows. */
  async find(
    quotation: string,
    accepts: (piece: Piece) => boolean = () => true,
  ): Promise<Quotation | undefined> {
    const search = searchFor(quotation);
    const pieces = await this.pieces();
    this.#ranked ??= WITNESSES.flatMap((witness) => pieces.filter(({ origin }) => origin === witness));
    let searched = Infinity;
    for (const piece of this.#ranked) {
      if (!accepts(piece)) continue;
      if ((searched += piece.written.length) > STRETCH_LENGTH) {
        await this.pause();
        searched = piece.written.length;
      }
      const found = search(piece.written);
      if (found)
        return {
          revision: piece.revision,
          text: detached(found),
          origin: piece.origin,
          tool: piece.call?.tool,
        };
    }
    return undefined;
  }

  /** Returns the conversation as plain text, with a line for each piece. */
  async transcript(): Promise<string[]> {
    const lines: string[] = [];
    for (const { origin, call, written } of await this.pieces()) {
      lines.push(`[${describeOrigin(origin, call?.tool)}] ${JSON.stringify(written)}`);
      await this.pause();
    }
    return lines;
  }

  async #read(): Promise<Piece[]> {
    const pieces: Piece[] = [];
    const reader = new PieceReader(
      (piece) => piece.origin !== 'thinking' && pieces.push(piece),
      ({ opaque }) => (this.hasOpaqueAttachments ||= opaque),
    );
    for (const message of await this.messages()) {
      reader.read(message);
      await this.pause();
    }
    return pieces;
  }
}
