import type { FactValue } from '@palimpsest/checks';
import { spaced, type Standing, zonedTime } from '@palimpsest/domain';
import type { Ledger } from '@palimpsest/ledger';
import type { Dossier, DossierSignature } from '@palimpsest/runtime';
import type { Block, Cell, Span, Text, Tone } from './document.js';
import { RESULT_WORDS, type ResultCode } from './result-words.js';

export const quiet = (text: string): Span => ({ text, tone: 'quiet' });
export const strong = (text: string, tone?: Tone): Span => ({ text, tone, strong: true });

export const ABSENT = quiet('Withheld');

/**
 * Rewords part of the report for an erased record. Nothing in such a record is withheld, so each gap says
 * "Erased".
 */
export function asErased<Part>(part: Part): Part {
  if (part === ABSENT) return quiet('Erased') as Part;
  if (Array.isArray(part)) return part.map(asErased) as Part;
  if (typeof part !== 'object' || part === null || !('kind' in part)) return part;
  return Object.fromEntries(Object.entries(part).map(([name, value]) => [name, asErased(value)])) as Part;
}

export const sentence = (code: string): string =>
  spaced(code).replace(/^./, (initial) => initial.toUpperCase());

export const heading = (level: 1 | 2 | 3 | 4, text: string, anchor?: string): Block => ({
  kind: 'heading',
  level,
  text,
  anchor,
});
export const paragraph = (...text: (string | Span)[]): Block => ({ kind: 'paragraph', text });

export const note = (text: string): Block => ({ kind: 'note', text });

export const list = (items: Text[]): Block[] => (items.length > 0 ? [{ kind: 'list', items }] : []);

/** A field with no value is left out. */
export const fields = (rows: Record<string, Text | undefined | false>): Block => ({
  kind: 'fields',
  rows: Object.entries(rows).filter((row): row is [string, Text] => Boolean(row[1])),
});

/** `columns` gives each heading its share of the width. A table with no rows gives way to `otherwise`. */
export function table(columns: Record<string, number>, rows: Cell[][], otherwise?: string): Block[] {
  if (rows.length > 0) return [{ kind: 'table', columns: Object.entries(columns), rows }];
  return otherwise ? [paragraph(quiet(otherwise))] : [];
}

function joined(texts: (Text | undefined | false)[], separator: string): (string | Span)[] {
  const parts: (string | Span)[] = [];
  for (const text of texts) {
    if (!text) continue;
    if (parts.length > 0) parts.push(separator);
    if (Array.isArray(text)) for (const part of text) parts.push(part);
    else parts.push(text);
  }
  return parts;
}

/** Puts each text on a line of its own, and skips the empty ones. */
export const stacked = (...lines: (Text | undefined | false)[]): Text => joined(lines, '\n');

/** Runs the texts on, and skips the empty ones. */
export const runOn = (...texts: (Text | undefined | false)[]): Text => joined(texts, ' ');

/** Puts each value on a line of its own, after its label. One with no value is left out. */
export const labelled = (values: Record<string, Text | undefined | false>): Text =>
  stacked(...Object.entries(values).map(([label, value]) => value && runOn(quiet(`${label}:`), value)));

/** Returns what every page of a report must say of its ledger. */
export const ledgerMarks = ({ marks }: Ledger): string[] =>
  [
    marks.sample && 'SAMPLE DATA: not a real record',
    marks.development && 'DEVELOPMENT LEDGER: people may approve their own work',
  ].filter((mark) => mark !== false);

export const utc = (time: string): string => `${time.slice(0, 10)} ${time.slice(11, 19)} UTC`;

/** Formats a signature's time in the signer's own zone, as recorded at signing. */
export function signingTime({
  signedAt,
  zone,
  recordedAt,
}: Pick<DossierSignature, 'signedAt' | 'zone' | 'recordedAt'>): string {
  if (!signedAt || !zone || zone === 'UTC') return utc(signedAt ?? recordedAt);
  return zonedTime({ signedAt, zone });
}

export function valueText(value: FactValue | undefined): string | Span {
  if (value === undefined) return ABSENT;
  return value === null ? 'unknown' : [value].flat().join('; ') || 'none';
}

const RESULT_TONES: Record<ResultCode, Tone> = {
  pass: 'good',
  fail: 'bad',
  error: 'bad',
  'not-run': 'doubt',
  unanswered: 'doubt',
  unfounded: 'doubt',
  'not-applicable': 'quiet',
  match: 'good',
  'cross-checked': 'good',
  pinned: 'doubt',
  mismatch: 'bad',
  undecided: 'doubt',
  advice: 'doubt',
  'not-probed': 'quiet',
  absent: 'quiet',
};

export const result = (code: ResultCode): Span => strong(RESULT_WORDS[code], RESULT_TONES[code]);

/** A pass that holds only with pins is never shown as a plain one. */
export const verdictResult = (outcome: Standing['outcome'], repaired: boolean): Span =>
  repaired && outcome === 'pass' ? strong('Repaired, then passed', 'doubt') : result(outcome);

export function standingText({ outcome, by }: Standing, repaired: boolean): Span {
  const shown = verdictResult(outcome, repaired);
  return by === 'reviewer' || by === 'validator' ? { ...shown, text: `${shown.text} by ${by}` } : shown;
}

export function toneOf({ validated, state, status }: Pick<Dossier, 'validated' | 'state' | 'status'>): Tone {
  if (state === 'recovered') return 'bad';
  // A semicolon in the status introduces something that has happened to the compaction since.
  return validated && !status.includes(';') ? 'good' : 'doubt';
}
