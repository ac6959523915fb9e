import { deflateSync } from 'node:zlib';
import { type Report, type Span, WASH } from '../document.js';
import { artifact, type Element, Structure } from './structure.js';
import { fillOf, type Line, points, Typesetter, widthOf } from './typesetter.js';

/** A4, in points. */
export const PAGE = { width: 595.28, height: 841.89, left: 48, inner: 500, top: 48, bottom: 798 };
const SMALL = 7;
const FOOT = 814;
const TOTAL_X = PAGE.left + PAGE.inner - 18;

/** A number that is shown before it is known. Pages draw its form, which is written later. */
interface LateNumber {
  name: string;
  form: PDFKit.PDFKitReference;
  fonts: Record<string, unknown>;
  size: number;
}

/** The pages, each with its marks and its number. A page is let go as soon as it is full. */
export class Pages {
  readonly type: Typesetter;
  readonly tags: Structure;
  /** Where the next thing goes. */
  y = PAGE.top;
  #count = 0;
  #bands = '';
  #text = '';
  #lateNumbers = 0;
  readonly #total: LateNumber;
  /** The anchors that links lead to, and that are yet to be placed. */
  readonly #awaited = new Map<string, { number: LateNumber; destination: PDFKit.PDFKitReference }>();

  constructor(
    readonly document: PDFKit.PDFDocument,
    private readonly report: Report,
  ) {
    this.type = new Typesetter(document);
    this.tags = new Structure(document);
    this.#total = this.#lateNumber(SMALL);
    this.turn();
  }

  get room(): number {
    return PAGE.bottom - this.y;
  }

  /** Turns the page unless this much is left. */
  need(height: number): void {
    if (this.room < height && this.y > PAGE.top) this.turn();
  }

  turn(): void {
    const { document, report } = this;
    this.#flush();
    document.addPage({ size: [PAGE.width, PAGE.height], margin: 0 });
    this.y = PAGE.top;
    this.#count++;
    const marks = this.label(report.marks.join('  ·  '), 8, { tone: 'doubt', strong: true });
    if (report.marks.length > 0) this.band(22, 16, WASH.doubt);
    const number = this.label(`Page ${this.#count} of `, SMALL, { tone: 'quiet' });
    this.draw(
      this.shown(marks, 8, PAGE.left + (PAGE.inner - widthOf(marks, 8)) / 2, 33) +
        this.shown(this.label(report.footer, SMALL, { tone: 'quiet' }), SMALL, PAGE.left, FOOT) +
        this.shown(number, SMALL, TOTAL_X - widthOf(number, SMALL), FOOT) +
        this.#showLate(this.#total, TOTAL_X, FOOT),
    );
  }

  /** A wash or a rule, across the page. */
  band(top: number, height: number, colour: string): void {
    this.#bands += `${fillOf(colour)} ${PAGE.left} ${points(top)} ${PAGE.inner} ${points(height)} re f\n`;
  }

  /** One line, however long. */
  label(text: string, size: number, style: Omit<Span, 'text'>): Line {
    return this.type.lines(text, size, Infinity, style).flat();
  }

  /** Returns the operators that show a line on this page. */
  shown(line: Line, size: number, x: number, baseline: number): string {
    return this.type.operators(line, size, x, baseline, this.document.page.fonts as Record<string, unknown>);
  }

  /** Adds operators to the page. Those with no element are furniture, which a screen reader skips. */
  draw(operators: string, element?: Element): void {
    if (operators) this.#text += element ? this.tags.mark(element, operators) : artifact(operators);
  }

  /** Shows the number of the page on which a later anchor is placed, as a link to it. */
  link(anchor: string, parent: Element, size: number, x: number, baseline: number): void {
    const { document, tags } = this;
    const target = this.#awaited.get(anchor) ?? {
      number: this.#lateNumber(size),
      destination: document.ref([]),
    };
    this.#awaited.set(anchor, target);
    const element = tags.open('Link', parent);
    this.draw(this.#showLate(target.number, x, baseline), element);
    const bottom = PAGE.height - baseline - 3;
    const Rect = [x - 2, bottom, x + 4 * size, bottom + size + 4];
    // PDF/A asks that every annotation be printable, which is its third flag.
    const link = { Type: 'Annot', Subtype: 'Link', F: 4, Border: [0, 0, 0], Rect, Dest: target.destination };
    const annotation = document.ref(link);
    Object.assign(link, { StructParent: tags.adopt(element, annotation) });
    (document.page.annotations as unknown[]).push(annotation);
    annotation.end(undefined);
    tags.close(element);
  }

  /** Makes the links to an anchor lead here. */
  place(anchor: string): void {
    const target = this.#awaited.get(anchor);
    if (!target) return;
    this.#awaited.delete(anchor);
    this.#fill(target.number, {});
    const { destination } = target;
    (destination.data as unknown as unknown[]).push(
      this.document.page.dictionary,
      'XYZ',
      0,
      PAGE.height - this.y,
      null,
    );
    destination.end(undefined);
  }

  end(): void {
    const [lacking] = this.#awaited.keys();
    if (lacking) throw new Error(`The report has a link to ${lacking}, and no such heading follows it.`);
    this.#flush();
    this.#fill(this.#total, { tone: 'quiet' });
    this.tags.close(this.tags.root);
    this.document.end();
  }

  #lateNumber(size: number): LateNumber {
    const fonts = {};
    const BBox = [0, -2 * size, 8 * size, size];
    const form = this.document.ref({ Type: 'XObject', Subtype: 'Form', BBox, Resources: { Font: fonts } });
    return { name: `N${this.#lateNumbers++}`, form, fonts, size };
  }

  #showLate({ name, form }: LateNumber, x: number, baseline: number): string {
    (this.document.page.xobjects as Record<string, unknown>)[name] = form;
    return `q 1 0 0 1 ${points(x)} ${points(baseline)} cm /${name} Do Q\n`;
  }

  /** Writes this page's number into the form. It is too short to gain from compression. */
  #fill({ form, fonts, size }: LateNumber, style: Omit<Span, 'text'>): void {
    const operators = this.type.operators(this.label(String(this.#count), size, style), size, 0, 0, fonts);
    Object.assign(form, { compress: false }).end(Buffer.from(operators, 'latin1'));
  }

  /** Text goes on last, over the rules and washes. */
  #flush(): void {
    if (this.#count === 0) return;
    // pdfkit would deflate the page at a level that takes three times as long, so it is given the stream ready made.
    const { content } = this.document.page;
    const operators = `1 0 0 -1 0 ${PAGE.height} cm\n${artifact(this.#bands)}${this.#text}`;
    Object.assign(content, { compress: false, buffer: [], data: { Filter: 'FlateDecode' } });
    content.write(deflateSync(Buffer.from(operators, 'latin1'), { level: 1 }));
    this.tags.endPage();
    this.#bands = this.#text = '';
  }
}
