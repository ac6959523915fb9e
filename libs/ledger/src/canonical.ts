import canonicalize from 'canonicalize';

/** Returns RFC 8785 JSON. Throws on a value that the format cannot hold: a lone surrogate, NaN or an infinity. */
export const canonicalJson = (value: unknown): string =>
  typeof value === 'string' && value.isWellFormed() ? JSON.stringify(value) : canonicalize(value)!;

/**
 * Returns the length of a value's RFC 8785 form, if none of its strings needs an escape. Returns NaN if its keys are
 * out of order, or if the length would not settle the form: 100 is as long as 1e2, and JavaScript moves a key such as
 * "1" to the front.
 */
function plainLength(value: unknown): number {
  if (typeof value === 'string') return value.length + 2;
  if (typeof value === 'number')
    return Number.isSafeInteger(value) && (value === 0 || value % 100 !== 0) ? String(value).length : NaN;
  if (typeof value !== 'object' || value === null) return String(value).length;
  let length = 1;
  if (Array.isArray(value)) {
    for (const item of value) length += plainLength(item) + 1;
  } else {
    let last = ':';
    for (const key in value) {
      if (key < last) return NaN;
      length += key.length + plainLength((value as Record<string, unknown>)[key]) + 4;
      last = key;
    }
  }
  return Math.max(length, 2);
}

/** Reports whether `text`, which parses to `value`, is its RFC 8785 form. */
export function isCanonical(text: string, value: unknown): boolean {
  try {
    // A space, a repeated key or another way to write a number would each make the text longer.
    const isPlain = !text.includes('\\') && text.isWellFormed();
    return (isPlain && plainLength(value) === text.length) || canonicalJson(value) === text;
  } catch {
    return false;
  }
}
