import {
  type Block,
  type Cell,
  isPageOf,
  type Picture,
  RULE,
  type Span,
  type Text,
  visible,
  WASH,
} from '../document.js';
import { PAGE, type Pages } from './pages.js';
import { drawing } from './picture.js';
import { textString } from './shaping.js';
import type { Element } from './structure.js';
import type { Line } from './typesetter.js';

const BODY = 9;
const SMALL = 8;
const LEADING = 1.3;
const PADDING = 3;
/** A taller row may be split between pages. */
const KEPT_WHOLE = 120;
/** A string in a PDF has a limit, and a bookmark or a description of a picture is one. */
const LONGEST_STRING = 2000;

const HEADINGS = {
  1: { size: 16, before: 0, needs: 0 },
  2: { size: 12, before: 10, needs: 85 },
  3: { size: 10, before: 6, needs: 90 },
  4: { size: 9.5, before: 3, needs: 60 },
};

const COLUMN_HEADER = '/A<</O/Table/Scope/Column>>';
const ROW_HEADER = '/A<</O/Table/Scope/Row>>';

interface Row {
  cells: { x: number; lines: readonly Line[]; link?: string }[];
  size: number;
  /** The number of lines in its tallest cell. */
  count: number;
  padding: number;
  wash?: string;
  ruled?: boolean;
}

type RowStyle = Omit<Span, 'text'> & Partial<Pick<Row, 'wash' | 'ruled' | 'padding'>>;

const RULED = { ruled: true, padding: 2 };

const heightOf = ({ count, size, padding }: Row): number => count * size * LEADING + 2 * padding;

const shortened = (text: string): string => visible(text.slice(0, LONGEST_STRING));

/** Places a report's blocks on its pages, and tags them. Every block but a picture is rows of cells. */
export class Layout {
  #chapter: PDFKit.PDFOutline | undefined;

  constructor(private readonly pages: Pages) {}

  place(block: Block): void {
    switch (block.kind) {
      case 'title':
        this.#chapter = this.#bookmark(this.pages.document.outline, block.text);
        this.#whole('H1', block.text, 22, { strong: true });
        break;
      case 'heading':
        return this.#heading(block);
      case 'paragraph':
        return this.#whole('P', block.text, BODY);
      case 'note':
        return this.#whole('P', block.text, SMALL, { tone: 'quiet', padding: 2 });
      case 'banner':
        this.#whole('P', block.text, 10, { wash: WASH[block.tone], padding: 6 });
        break;
      case 'quote':
        this.#whole('BlockQuote', block.text, SMALL, { wash: WASH.quiet });
        break;
      case 'list':
        this.#list(block.items);
        break;
      case 'fields':
        this.#fields(block.rows);
        break;
      case 'table':
        this.#table(block.columns, block.rows);
        break;
      case 'picture':
        this.#picture(block.picture);
    }
    this.pages.y += 4;
  }

  #whole(tag: string, text: Text, size: number, style?: RowStyle): void {
    this.#draw(this.#row([text], [100], size, style), [this.pages.tags.open(tag)]);
  }

  #heading({ level, text, anchor }: Block & { kind: 'heading' }): void {
    const { pages } = this;
    const { size, before, needs } = HEADINGS[level];
    pages.need(level === 1 ? Infinity : needs);
    if (pages.y > PAGE.top) pages.y += before;
    if (anchor) pages.place(anchor);
    if (level === 1) this.#chapter = this.#bookmark(pages.document.outline, text);
    if (level === 2 && this.#chapter) this.#bookmark(this.#chapter, text);
    const wash = level === 3 ? WASH.plain : undefined;
    this.#whole(`H${level + 1}`, text, size, { strong: true, ruled: level <= 2, wash });
    if (level <= 2) pages.y += 4;
  }

  #bookmark(parent: PDFKit.PDFOutline, text: string): PDFKit.PDFOutline {
    // pdfkit measures `left` from the right edge.
    return parent.addItem(shortened(text), { top: this.pages.y, left: PAGE.width } as never);
  }

  #list(items: Text[]): void {
    const { tags } = this.pages;
    const list = tags.open('L');
    for (const text of items) {
      const item = tags.open('LI', list);
      this.#draw(this.#row(['•', text], [2.5, 97.5], BODY, { padding: 1 }), [
        tags.open('Lbl', item),
        tags.open('LBody', item),
      ]);
      tags.close(item);
    }
    tags.close(list);
  }

  #fields(rows: [string, Text][]): void {
    const { tags } = this.pages;
    const table = tags.open('Table');
    for (const [text, value] of rows) {
      const row = tags.open('TR', table);
      const cells = [tags.open('TH', row, ROW_HEADER), tags.open('TD', row)];
      this.#draw(this.#row([{ text, tone: 'quiet' }, value], [18, 82], SMALL, RULED), cells);
      tags.close(row);
    }
    tags.close(table);
  }

  #table(columns: [string, number][], rows: Cell[][]): void {
    const { tags } = this.pages;
    const shares = columns.map(([, share]) => share);
    const headings = columns.map(([heading]) => heading);
    const header = this.#row(headings, shares, SMALL, {
      strong: true,
      wash: WASH.plain,
      padding: RULED.padding,
    });
    const table = tags.open('Table');
    const drawRow = (row: Row, tag: string, entries?: string, repeated?: Row) => {
      const element = tags.open('TR', table);
      this.#draw(
        row,
        row.cells.map(() => tags.open(tag, element, entries)),
        repeated,
      );
      tags.close(element);
    };
    for (const [index, cells] of rows.entries()) {
      const row = this.#row(cells, shares, SMALL, RULED);
      if (index === 0) {
        this.pages.need(heightOf(header) + Math.min(heightOf(row), KEPT_WHOLE));
        drawRow(header, 'TH', COLUMN_HEADER);
      }
      drawRow(row, 'TD', undefined, header);
    }
    tags.close(table);
  }

  #row(contents: Cell[], shares: number[], size: number, style: RowStyle = {}): Row {
    const { wash, ruled, padding = PADDING } = style;
    const inset = Math.max(PADDING, padding);
    let [right, count] = [PAGE.left, 1];
    const cells = contents.map((cell, column) => {
      const width = (PAGE.inner * (shares[column] ?? 0)) / 100;
      const x = right + inset;
      right += width;
      if (isPageOf(cell)) return { x, lines: [], link: cell.pageOf };
      const lines = this.pages.type.lines(cell, size, width - 2 * inset, style);
      count = Math.max(count, lines.length);
      return { x, lines };
    });
    return { cells, size, count, padding, wash, ruled };
  }

  /**
   * Draws each cell as the content of its element, and closes those. `header` is repeated on each page that the row
   * begins or goes on to, where it has no elements.
   */
  #draw(row: Row, elements: Element[], header?: Row): void {
    const { pages } = this;
    const { cells, size, count, padding, wash, ruled } = row;
    const leading = size * LEADING;
    for (let first = 0; first < count;) {
      const least = first === 0 && heightOf(row) <= KEPT_WHOLE ? heightOf(row) : 3 * leading;
      if (first > 0 || pages.room < least) {
        pages.turn();
        if (header) this.#draw(header, []);
      }
      const fitting = Math.min(
        count - first,
        Math.max(1, Math.floor((pages.room - 2 * padding + 0.01) / leading)),
      );
      const height = fitting * leading + 2 * padding;
      const baseline = pages.y + padding + size;
      if (wash) pages.band(pages.y, height, wash);
      cells.forEach(({ x, lines, link }, column) => {
        let operators = '';
        for (let at = first; at < first + fitting && at < lines.length; at++)
          operators += pages.shown(lines[at]!, size, x, baseline + (at - first) * leading);
        pages.draw(operators, elements[column]);
        if (link && first === 0) pages.link(link, elements[column]!, size, x, baseline);
      });
      pages.y += height;
      if (ruled) pages.band(pages.y, 0.4, RULE);
      first += fitting;
    }
    for (const element of elements) pages.tags.close(element);
  }

  #picture(picture: Picture): void {
    const { pages } = this;
    pages.need(picture.height);
    const figure = pages.tags.open('Figure', undefined, `/Alt${textString(shortened(picture.description))}`);
    pages.draw(drawing(pages, picture), figure);
    pages.tags.close(figure);
    pages.y += picture.height;
  }
}
