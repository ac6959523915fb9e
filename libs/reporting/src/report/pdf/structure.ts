// The tags of a PDF (ISO 32000-1, 14.7), which give its reading order and its tables to readers' software.
// pdfkit's own keep the whole tree in memory, and write to the page at each mark.

type Reference = PDFKit.PDFKitReference & { data: unknown };

/** The parts of pdfkit that its types leave out. */
interface TaggedDocument {
  ref(data: object): Reference;
  page: { dictionary: Reference; structParentTreeKey: number };
  getStructTreeRoot(): Reference & { data: { K?: Reference } };
  getStructParentTree(): { add(key: number, value: Reference): void };
  createStructParentTreeNextKey(): number;
}

export interface Element {
  ref: Reference;
  type: string;
  /** The page of the content that it names by number alone. */
  page?: Reference;
  /** Its dictionary so far, which ends within the list of its children. */
  text: string;
}

/** pdfkit writes any object that is not a plain one as its text. A report has a tag for each cell, so that is quicker. */
class Written {
  readonly [Symbol.toStringTag] = 'Written';

  constructor(private readonly text: string) {}

  toString(): string {
    return this.text;
  }
}

const pointer = ({ id }: { id: number }): string => `${id} 0 R`;

/** Writes an object, and lets go of what it refers to. */
function write(ref: Reference, text: string): Reference {
  ref.data = new Written(text) as never;
  ref.end(undefined);
  ref.data = undefined as never;
  return ref;
}

export class Structure {
  readonly root: Element;
  readonly #document: TaggedDocument;
  /** The owner of each marked piece of this page, by its number. */
  #owners: string[] = [];

  constructor(document: PDFKit.PDFDocument) {
    this.#document = document as unknown as TaggedDocument;
    const tree = this.#document.getStructTreeRoot();
    this.root = this.#element('Document', tree, '');
    tree.data.K = this.root.ref;
  }

  /** Adds an element to its parent. `entries` are more of its dictionary. */
  open(type: string, parent = this.root, entries = ''): Element {
    const element = this.#element(type, parent.ref, entries);
    parent.text += ` ${pointer(element.ref)}`;
    return element;
  }

  #element(type: string, parent: Reference, entries: string): Element {
    return {
      ref: this.#document.ref({}),
      type,
      page: undefined,
      text: `<</S/${type}/P ${pointer(parent)}${entries}/K[`,
    };
  }

  close({ ref, page, text }: Element): void {
    write(ref, `${text}]${page ? `/Pg ${pointer(page)}` : ''}>>`);
  }

  /** Returns the operators, marked as content of the element on this page. */
  mark(element: Element, operators: string): string {
    const page = this.#document.page.dictionary;
    const number = this.#owners.push(pointer(element.ref)) - 1;
    element.page ??= page;
    element.text += element.page === page ? ` ${number}` : `<</Type/MCR/Pg ${pointer(page)}/MCID ${number}>>`;
    return `/${element.type}<</MCID ${number}>>BDC\n${operators}EMC\n`;
  }

  /** Makes an annotation of this page part of the element. Returns the annotation's `StructParent`. */
  adopt(element: Element, annotation: PDFKit.PDFKitReference): number {
    const key = this.#document.createStructParentTreeNextKey();
    this.#document.getStructParentTree().add(key, element.ref);
    element.text += `<</Type/OBJR/Pg ${pointer(this.#document.page.dictionary)}/Obj ${pointer(annotation)}>>`;
    return key;
  }

  endPage(): void {
    const document = this.#document;
    const key = document.page.structParentTreeKey;
    document.getStructParentTree().add(key, write(document.ref({}), `[${this.#owners.join(' ')}]`));
    this.#owners = [];
  }
}

/** Returns the operators, marked as no part of the text. */
export const artifact = (operators: string): string => `/Artifact BMC\n${operators}EMC\n`;
