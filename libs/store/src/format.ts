import { Problem } from '@palimpsest/problem';

/**
 * The version of the tables and of what they hold. A release that changes either adds its own to the table
 * `log_format`. Format 2 packs envelopes and bodies, and reads the rows of format 1 as they are.
 */
export const STORE_FORMAT = 2;

/** Refuses what a later release wrote, which this one might misread or take for tampering. */
export function checkFormat(what: string, found: number, known: number): void {
  if (found <= known) return;
  const message = `${what} has format ${found}, from a later release of Palimpsest, and this release knows up to ${known}. Upgrade Palimpsest to use it.`;
  throw new Problem('unavailable', 'format-too-new', message, { format: found });
}
