const MAX_LABEL = 200;

// Control characters and lone surrogates are replaced in every format: XML cannot hold them, or a terminal obeys them.
const UNWRITABLE = /[^\t\n\r\u0020-\u007e\u00a0-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;

const PRINTABLE_ASCII = /^[ -~]*$/;

export const writable = (text: string): string =>
  PRINTABLE_ASCII.test(text) ? text : text.replace(UNWRITABLE, '\ufffd');

/** Shortens a body's text to a label. Returns undefined if the text is empty or absent. */
export function short(text: unknown): string | undefined {
  if (typeof text !== 'string' || text === '') return undefined;
  const characters = [...text.slice(0, 2 * MAX_LABEL + 1)];
  return characters.length > MAX_LABEL ? `${characters.slice(0, MAX_LABEL - 1).join('')}…` : text;
}
