import { Problem } from '@palimpsest/problem/problem.js';
import { type Document, LineCounter, isMap, isNode, isScalar, isSeq, parseDocument, visit } from 'yaml';
import { asTyped, fileTooLarge, MAX_DOCUMENT_BYTES } from './text.js';

/** The keys and indexes that lead to a value. */
export type Path = readonly (string | number)[];

/** Says what is wrong with the value at a path, and where it was written. */
export type Complain = (path: Path, reason: string) => Problem;

export function pathName(path: Path): string {
  return path
    .map((key, index) => (typeof key === 'number' ? `[${key}]` : index > 0 ? `.${key}` : key))
    .join('');
}

/** For a value that came from no file. `noun` names the whole, such as `contract`. */
export function complainAbout(noun: string): Complain {
  return (path, reason) => {
    const field = pathName(path) || noun;
    return new Problem('invalid', `invalid-${noun}`, `${field} ${reason}`, { field });
  };
}

export function problemInFile(
  noun: string,
  file: string,
  line: number,
  reason: string,
  field?: string,
): Problem {
  return new Problem('invalid', `invalid-${noun}`, `${file}, line ${line}: ${reason}`, { file, line, field });
}

function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const key of path) {
    const pair = isMap(node)
      ? node.items.find((item) => isScalar(item.key) && String(item.key.value) === String(key))
      : undefined;
    node = pair ? pair.value : isSeq(node) ? node.items[Number(key)] : undefined;
    const written = pair ? pair.key : node;
    if (isNode(written)) offset = written.range?.[0] ?? offset;
  }
  return offset;
}

/**
 * Reads YAML, and so JSON, keeping the line of each value. A number that would not be written back as it
 * was typed, such as 007 or 1.10 or one of 18 digits, stays text.
 */
export function readDocument(
  text: string,
  file: string,
  noun: string,
): { value: unknown; complain: Complain } {
  if (text.length > MAX_DOCUMENT_BYTES) throw fileTooLarge(file);
  const lines = new LineCounter();
  const source = asTyped(text);
  const document = parseDocument(source, {
    lineCounter: lines,
    prettyErrors: false,
    merge: true,
    // The parser's own check compares each key with every other.
    uniqueKeys: false,
    logLevel: 'error',
  });
  const [error] = document.errors;
  const refuse = (offset: number, reason: string): Problem => {
    const { line } = lines.linePos(offset);
    const pasted = source.split('\n', line)[line - 1]?.includes('\u00a0');
    const advice = pasted ? ' The line holds a no-break space: type an ordinary one in its place.' : '';
    return problemInFile(noun, file, line, `this is not valid YAML or JSON: ${reason}.${advice}`);
  };
  if (error)
    throw refuse(
      error.pos[0],
      error.code === 'MULTIPLE_DOCS' ? 'it holds more than one document' : error.message,
    );
  const complain: Complain = (path, reason) => {
    const field = pathName(path) || `the ${noun} file`;
    return problemInFile(
      noun,
      file,
      lines.linePos(offsetOf(document, path)).line,
      `${field} ${reason}`,
      field,
    );
  };
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<string>();
      for (const key of items.map((pair) => pair.key).filter(isScalar)) {
        if (seen.has(key.source!)) throw refuse(key.range![0], `the key ${key.source} appears twice`);
        if (key.source !== '<<') seen.add(key.source!);
      }
    },
    Scalar(_, node) {
      if (typeof node.value === 'number' && String(node.value) !== node.source) node.value = node.source;
    },
  });
  try {
    // The round trip refuses an alias that holds itself.
    return { value: JSON.parse(JSON.stringify(document.toJS() ?? null)), complain };
  } catch (cause) {
    throw complain([], `has aliases that cannot be expanded: ${(cause as Error).message.split('\n')[0]}.`);
  }
}
