import { VERDICT_KINDS } from '@palimpsest/domain';
import type { AttemptResult } from '@palimpsest/packet';
import type { Attempt } from '@palimpsest/runtime';
import type { Span } from './document.js';
import { CHECK_NAMES } from './plain-words.js';
import { result, verdictResult } from './words.js';

export interface PlainCheck {
  name: string;
  outcome: Span;
  passed: boolean;
}

/**
 * Words the verdicts that an attempt has in the results, less those that a later correction replaced. The machine's
 * own result is always given, and a check that it never made is "Not run".
 */
export function checksOf({ verdicts, repaired }: AttemptResult, attempt: Attempt): PlainCheck[] {
  return VERDICT_KINDS.flatMap((kind) => {
    const name = CHECK_NAMES[kind];
    const standing = verdicts.flatMap((verdict) => {
      const read = attempt.verdicts.find(({ revision }) => revision === verdict.revision);
      if (verdict.kind !== kind || read?.replaced) return [];
      const outcome = verdictResult(verdict.outcome, repaired && kind !== 'transport');
      const judged = read?.adjudication && verdict.adjudication;
      const text = `${outcome.text}${judged ? `, and ${judged.waived ? 'waived' : 'upheld'} by a person` : ''}`;
      const passed = verdict.outcome === 'pass';
      return {
        name: verdict.by === 'server' ? name : `${name} by a validator`,
        outcome: { ...outcome, text },
        passed,
      };
    });
    const wasMade = standing.some((check) => check.name === name);
    return wasMade ? standing : [{ name, outcome: result('not-run'), passed: false }, ...standing];
  });
}
