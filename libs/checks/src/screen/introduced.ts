import type { Finding } from '../state.js';
import { coarser, readDate } from '../values/date.js';
import type { Mention } from '../values/mentions.js';
import { dimensionOf } from '../values/quantity.js';
import { isDose } from '../values/units.js';
import { JOINERS, isHash, isLabelled, isPartOf, shapeOf, strengthOf } from './identifiers.js';
import type { Prose } from './prose.js';

interface Claim {
  what: 'identifier' | 'dose' | 'date';
  mention: Mention;
  value: string;
  supported: boolean;
}

const EXAMPLE = /(?:e\.g\.|for example|such as|like|format),? ["'(]?$/;
/** Ordinary words that a writer joins to an identifier, as in "case-10979236" and "L21724-related". */
const JOINED_WORDS = /^(?:[A-Z]?[a-z]{2,20}[-.]){1,3}(?=[A-Z\d])|(?:-[a-z]{4,20}){1,3}$|[-.]v\d\d?$/g;

const BETWEEN_SEGMENTS = new RegExp(JOINERS, 'g');
const BETWEEN_WORDS = /[^a-z\d]/g;
const AFTER_LETTERS = /^[a-z]+(\d{5,})$/;

/** Finds the identifiers, doses and dates of a summary that its source never had. */
export class Introduced {
  readonly #claims = new Map<string, Claim>();
  /** Unsupported dates and doses by reading, and identifiers by their longest segment with a digit. */
  readonly #readings = new Map<string, Claim[]>();
  readonly #segments = new Map<string, Claim[]>();

  /** `shapes` are those of identifiers known to matter; a token of such a shape is surely one too. */
  constructor(
    private readonly summary: Prose,
    shapes: Set<string>,
  ) {
    for (const mention of summary.mentions) {
      if (mention.kind === 'date') this.#claim('date', mention, mention.text, mention.readings);
      else if (mention.kind === 'quantity') {
        if (isDose(dimensionOf(mention.readings[0] ?? '')))
          this.#claim('dose', mention, mention.text, mention.readings);
      } else {
        for (const written of mention.text.split('/')) {
          const part = written.replace(JOINED_WORDS, '');
          const strength = isLabelled(summary.text, mention.start, part) ? 'strong' : strengthOf(part);
          if (strength !== 'strong' && !(strength && shapes.has(shapeOf(part)))) continue;
          const lower = part.toLowerCase();
          const [longest] = lower
            .split(JOINERS)
            .filter((segment) => /\d/.test(segment))
            .sort((a, b) => b.length - a.length);
          this.#claim(
            'identifier',
            mention,
            part,
            isHash(lower) ? [longest!, lower.slice(0, 7)] : [longest!],
          );
        }
      }
    }
  }

  /** Takes one value of the source. */
  see(mention: Mention): void {
    if (this.#readings.size > 0) {
      if (mention.kind !== 'token') this.#seeReadings(mention.kind, mention.readings);
      else if (mention.text.length > 8) {
        const within = /(?<!\d)(?:19|20)\d\d(?:-\d\d-\d\d|\d{4})(?!\d)/.exec(mention.text);
        if (within) this.#seeReadings('date', readDate(within[0]));
      }
    }
    if (this.#segments.size === 0) return;
    const token = mention.kind === 'token' ? mention.readings[0]! : mention.text.toLowerCase();
    const separators = mention.kind === 'token' ? BETWEEN_SEGMENTS : BETWEEN_WORDS;
    for (let from = (separators.lastIndex = 0); from <= token.length;) {
      const to = separators.test(token) ? separators.lastIndex - 1 : token.length;
      const segment = token.slice(from, to);
      this.#seeSegment(segment, token);
      if (segment.length > 7) this.#seeSegment(segment.slice(0, 7), token);
      // "lot4471" vouches for 4471.
      const number = segment.length > 5 && AFTER_LETTERS.exec(segment)?.[1];
      if (number && this.#segments.has(number)) this.#seeSegment(number, token.replace(/^[a-z]+/, ''));
      from = to + 1;
    }
  }

  /** Each is only advice, since a value may be worked out, or spelt in a way that is not known here. */
  findings(caveat: string): Finding[] {
    return [...this.#claims.values()]
      .filter(({ supported }) => !supported)
      .map(({ what, value, mention }) => ({
        kind: 'unsupported-value',
        severity: 'advice',
        value,
        detail: `The summary gives the ${what} ${value}, which was not found in the recorded source${caveat}.`,
        summaryPassage: this.summary.passage(mention),
      }));
  }

  #claim(what: Claim['what'], mention: Mention, value: string, keys: string[]): void {
    const id = what === 'identifier' ? value.toLowerCase() : mention.readings.join();
    const before = this.summary.lower.slice(Math.max(0, mention.start - 16), mention.start);
    if (this.#claims.has(id) || EXAMPLE.test(before)) return;
    const claim = { what, mention, value, supported: false };
    this.#claims.set(id, claim);
    const index = what === 'identifier' ? this.#segments : this.#readings;
    for (const key of new Set(keys)) if (!index.get(key)?.push(claim)) index.set(key, [claim]);
  }

  #seeReadings(kind: Mention['kind'], readings: string[]): void {
    for (const reading of readings) {
      this.#seeReading(reading);
      if (kind === 'date') for (const wider of coarser(reading)) this.#seeReading(wider);
    }
  }

  #seeReading(reading: string): void {
    const claims = this.#readings.get(reading);
    if (!claims) return;
    for (const claim of claims) claim.supported = true;
    this.#readings.delete(reading);
  }

  #seeSegment(segment: string, token: string): void {
    const claims = this.#segments.get(segment);
    if (!claims) return;
    for (const claim of claims) {
      const value = claim.value.toLowerCase();
      if (isPartOf(value, token) || (isHash(value) && isHash(token) && token.startsWith(value)))
        claim.supported = true;
    }
    const open = claims.filter((claim) => !claim.supported);
    if (open.length > 0) this.#segments.set(segment, open);
    else this.#segments.delete(segment);
  }
}
