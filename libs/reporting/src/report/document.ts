// The report's model, from which both the HTML and the PDF are made. Its text is never markup.

export type Tone = 'plain' | 'quiet' | 'good' | 'bad' | 'doubt';

export interface Span {
  text: string;
  tone?: Tone;
  strong?: boolean;
}

export type Text = string | Span | (string | Span)[];

/** A cell that leads to the heading with this anchor. The PDF shows that heading's page number. */
export interface PageOf {
  pageOf: string;
}

export type Cell = Text | PageOf;

export const isPageOf = (cell: Cell): cell is PageOf => typeof cell === 'object' && 'pageOf' in cell;

/** A diagram, measured in points from its top left corner. Its text is short, and is never wrapped. */
export interface Picture {
  width: number;
  height: number;
  description: string;
  boxes: { x: number; y: number; width: number; height: number; tone: Tone; title: string; detail: string }[];
  /** Each arrow ends in an arrowhead, and runs only across or down. */
  arrows: [x: number, y: number][][];
  /** A plot's bars and rules, and its small text, each placed by its baseline. */
  patches?: { x: number; y: number; width: number; height: number; fill: string }[];
  labels?: { x: number; y: number; text: string; anchor: 'start' | 'middle' | 'end' }[];
}

export type Block =
  | { kind: 'title'; text: string }
  /** Level 1 begins a page. */
  | { kind: 'heading'; level: 1 | 2 | 3 | 4; text: string; anchor?: string }
  | { kind: 'paragraph'; text: Text }
  /** A note is a small remark on what is beside it. */
  | { kind: 'note'; text: string }
  /** A banner is a conclusion, on a wash of its tone. */
  | { kind: 'banner'; tone: Tone; text: Text }
  | { kind: 'list'; items: Text[] }
  /** A quote is someone's words, whole, with their line breaks. */
  | { kind: 'quote'; text: string }
  | { kind: 'fields'; rows: [label: string, value: Text][] }
  /** Each column has its share of the width. */
  | { kind: 'table'; columns: [heading: string, share: number][]; rows: Cell[][] }
  | { kind: 'picture'; picture: Picture };

export interface Report {
  title: string;
  date: Date;
  software: string;
  /** The marks and the footer appear on every page. */
  marks: string[];
  footer: string;
  blocks(): AsyncIterable<Block>;
}

export const INK: Record<Tone, string> = {
  plain: '#1b1f24',
  quiet: '#57606a',
  good: '#116329',
  bad: '#a40e26',
  doubt: '#7d4e00',
};
export const WASH: Record<Tone, string> = {
  plain: '#eef2f6',
  quiet: '#f6f8fa',
  good: '#e6f6ea',
  bad: '#fdecec',
  doubt: '#fff6d6',
};
export const RULE = '#d0d7de';

export const spansOf = (text: Text): Span[] =>
  (Array.isArray(text) ? text : [text]).map((part) => (typeof part === 'string' ? { text: part } : part));

export const codePointOf = (character: string): string =>
  `‹U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}›`;

/** Matches control characters, lone surrogates, and the marks that hide or reorder text. */
const UNSEEN = /[^\P{Cc}\n\t]|[\p{Cs}\u200b\u202a-\u202e\u2066-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;

/** Text of printable ASCII and line feeds needs no special care. */
export const isPlain = (text: string): boolean => /^[\n -~]*$/.test(text);

export const visible = (text: string): string =>
  isPlain(text) ? text : text.replaceAll('\r\n', '\n').replace(UNSEEN, codePointOf);

/** Returns the three corners of an arrow's head. */
export function headOf(arrow: Picture['arrows'][number]): [number, number][] {
  const [[fromX, fromY] = [0, 0], [x, y] = [0, 0]] = arrow.slice(-2);
  const [across, down] = [Math.sign(x - fromX), Math.sign(y - fromY)];
  const corner = (side: number): [number, number] => [
    x - 5 * across + side * down,
    y - 5 * down + side * across,
  ];
  return [[x, y], corner(2.5), corner(-2.5)];
}
