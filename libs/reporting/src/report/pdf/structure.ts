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
  data: { S: string; P: Reference; Pg?: Reference; K: unknown[] };
}

/** Writes an object, and lets go of what it refers to. */
function write(ref: Reference): Reference {
  ref.end(undefined);
  ref.data = undefined as never;
  return ref;
}

export class Structure {
  readonly root: Element;
  readonly #document: TaggedDocument;
  /** The owner of each marked piece of this page, by its number. */
  #owners: Reference[] = [];

  constructor(document: PDFKit.PDFDocument) {
    this.#document = document as unknown as TaggedDocument;
    const tree = this.#document.getStructTreeRoot();
    const data = { S: 'Document', P: tree, K: [] };
    this.root = { ref: this.#document.ref(data), data };
    tree.data.K = this.root.ref;
  }

  /** Adds an element to its parent. `entries` are more of its dictionary. */
  open(type: string, parent = this.root, entries?: object): Element {
    const data = { S: type, P: parent.ref, K: [], ...entries };
    const ref = this.#document.ref(data);
    parent.data.K.push(ref);
    return { ref, data };
  }

  close({ ref }: Element): void {
    write(ref);
  }

  /** Returns the operators, marked as content of the element on this page. */
  mark({ ref, data }: Element, operators: string): string {
    const Pg = this.#document.page.dictionary;
    const MCID = this.#owners.push(ref) - 1;
    data.Pg ??= Pg;
    data.K.push(data.Pg === Pg ? MCID : { Type: 'MCR', Pg, MCID });
    return `/${data.S} <</MCID ${MCID}>> BDC\n${operators}EMC\n`;
  }

  /** Makes an annotation of this page part of the element. Returns the annotation's `StructParent`. */
  adopt({ ref, data }: Element, Obj: PDFKit.PDFKitReference): number {
    const key = this.#document.createStructParentTreeNextKey();
    this.#document.getStructParentTree().add(key, ref);
    data.K.push({ Type: 'OBJR', Pg: this.#document.page.dictionary, Obj });
    return key;
  }

  endPage(): void {
    const document = this.#document;
    const key = document.page.structParentTreeKey;
    document.getStructParentTree().add(key, write(document.ref(this.#owners)));
    this.#owners = [];
  }
}

/** Returns the operators, marked as no part of the text. */
export const artifact = (operators: string): string => `/Artifact BMC\n${operators}EMC\n`;
