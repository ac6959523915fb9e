import type { RawJson } from '@palimpsest/json';

/** Works a result out once for each message or block, since that takes a search of its whole text. */
export function perPart<Part extends RawJson, Result>(
  compute: (part: Part) => Result,
): (part: Part) => Result {
  const results = new WeakMap<Part, Result>();
  return (part) => {
    let result = results.get(part);
    if (result === undefined) results.set(part, (result = compute(part)));
    return result;
  };
}
