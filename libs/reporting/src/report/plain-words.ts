// What the results mean, for a reader who knows nothing of the gate. `{one|many}` is the singular or the plural.

import type { VerdictKind } from '@palimpsest/domain';
import { ATTENTION_FLAGS, type Ending, type Flag, type FlagCode } from '@palimpsest/packet';

export const FLAG_SENTENCES: Record<FlagCode, string> = {
  undermined: '{summary was|summaries were} used on a signature that has since been withdrawn',
  'issues-found': 'later {review|reviews} of a summary found issues',
  'check-failed': '{summary|summaries} failed a check that was made after {it was|they were} in use',
  'awaits-review':
    '{summary that is|summaries that are} in use {waits|wait} for a person to look at {it|them}',
  ungated:
    '{summary was|summaries were} used without going through the gate, so {it is|they are} not validated',
  shadow: '{summary was|summaries were} used in shadow mode, where a failed check blocks nothing',
  deviation: '{request|requests} to Claude differed from the history that had been accepted',
  gap: '{gap is|gaps are} known in the record, such as a request with no answer',
  'action-in-doubt': '{action was|actions were} cleared to run, and {its|their} outcome is not on record',
  unsettled: '{value is|values are} disputed, and no one has settled which holds',
  escalated:
    '{conversation has|conversations have} used up {its|their} attempts, and {waits|wait} for an owner',
  unreviewed: '{summary was|summaries were} drawn for a later review, which no one has done',
  open: '{compaction|compactions} had not ended',
  quarantined: '{summary|summaries} failed a check and {was|were} set aside unused',
  'no-summary': '{attempt|attempts} gave no usable summary',
  repaired: '{summary|summaries} left something out, which was put back',
  adjudicated: '{check was|checks were} judged by a person',
  rejected: '{summary was|summaries were} rejected by a reviewer',
  refused: '{try|tries} to use a summary {was|were} refused by the gate',
  'rolled-back': '{rollback|rollbacks} undid a summary that was in use',
  withdrawn: '{signature was|signatures were} withdrawn',
  disputed: '{value|values} in the conversation conflicted with the record',
  corrected: '{fact was|facts were} corrected or dismissed',
};

export const ENDING_SENTENCES: Record<Ending, string> = {
  signed: "{summary was|summaries were} used after the gate's checks and a person's signature",
  unattended:
    "{summary was|summaries were} used after passing the gate's checks, with no person, as the contract allows",
  shadow: '{summary was|summaries were} used in shadow mode, and not validated',
  ungated: '{summary was|summaries were} used without the gate, and not validated',
  recovered: '{compaction|compactions} ended with no summary used',
  open: '{compaction|compactions} had not ended',
};

export const CHECK_NAMES: Record<VerdictKind, string> = {
  transport: 'Format check',
  state: 'Facts check',
  continuation: 'Next-step check',
};

const inflected = (count: number, words: string): string =>
  words.replace(/\{(.*?)\|(.*?)\}/g, count === 1 ? '$1' : '$2');

export const numeral = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ',');

/** Puts a count before its words, such as `{summary was|summaries were} used`. */
export const told = (count: number, words: string): string => `${numeral(count)} ${inflected(count, words)}`;

/** The gate calls a summary that is not yet in use a candidate. */
export const plainly = (description: string): string => description.replace(/^Candidate /, 'Summary ');

export const needsAttention = ({ flag }: Flag): boolean =>
  (ATTENTION_FLAGS as readonly string[]).includes(flag);

/** Names the first few, and counts the rest. */
export const firstFew = (names: readonly string[], most: number, all = names.length): string =>
  names.slice(0, most).join(', ') + (all > most ? ` and ${numeral(all - most)} more` : '');
