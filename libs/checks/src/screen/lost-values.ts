import type { Finding, LostValue, ScreenResult } from '../state.js';
import { coarser } from '../values/date.js';
import type { Mention } from '../values/mentions.js';
import { dimensionOf } from '../values/quantity.js';
import { detached, excerpt } from '../values/text.js';
import { isDose } from '../values/units.js';
import { JOINERS, abbreviations, isHash, isLabelled, isPartOf, strengthOf } from './identifiers.js';
import type { Piece } from './pieces.js';
import type { Prose } from './prose.js';

type Tier = 'stated' | 'changed' | 'discussed';

export interface Stretch {
  from: number;
  limit: number;
}

interface Candidate {
  value: string;
  detail: string;
  source: { revision: number; passage: string };
}

/** How many of each tier are listed, and how many one piece may give before it counts as pasted output. */
const LISTED: Record<Tier, number> = { stated: 12, changed: 6, discussed: 2 };
const PER_PIECE: Record<Tier, number> = { stated: 20, changed: 3, discussed: 4 };
const MAX_HELD = 100;
/** The counts stop here, so that memory does. */
const MAX_COUNTED = 1_000_000;
const SHORT_ARGUMENTS = 400;
const TICKET = /^[A-Z]+-\d|^[a-z]+-\w*\d/;

/** Values with no digit: links, addresses, paths, and codes that a label introduces. */
const WORDY =
  /\bhttps?:\/\/[^\s"'<>)\]]{3,300}|(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,64}(?:\.[\w-]{1,64}){1,4}|(?<![\w./-])(?:[\w.-]{0,64}\/){1,12}[\w-]{1,80}\.[a-z]{1,5}\b|(?<=(?:\bID|[\b_ ]id|number|code|reference)"?(?: is|:)? "?)[A-Z]{5,10}\b/g;

/** "Correction: it is 5 mg, not 50 mg" takes the second value back, so a summary need not keep it. */
const CORRECTS = /\b(?:correct(?:ion|ed)|typo|mistake|actually|sorry)\b/i;
const TAKES_BACK = /(?:[,(] ?not|\binstead of|\brather than|\bcorrected from) $/i;

function isTakenBack({ origin, text }: Piece, at: number): boolean {
  const before = text.slice(Math.max(0, at - 200), at);
  return origin === 'user' && TAKES_BACK.test(before) && CORRECTS.test(before);
}

function hashOf(key: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < key.length; at += 1) hash = Math.imul(hash ^ key.charCodeAt(at), 0x01000193);
  return hash >> 1;
}

function tierOf({ origin, call, text }: Piece): Tier | undefined {
  if (origin === 'user' || origin === 'system') return 'stated';
  if (origin === 'result')
    return call?.changes && !/^\s*error\b/i.test(text.slice(0, 20)) ? 'changed' : undefined;
  if (origin === 'input') return call?.changes && text.length <= SHORT_ARGUMENTS ? 'changed' : undefined;
  return origin === 'assistant' || origin === 'summary' ? 'discussed' : undefined;
}

function describe({ origin, call }: Piece, value: string): string {
  const said = {
    user: `The user gave ${value}`,
    system: `A system message gave ${value}`,
    result: `${call?.tool} returned ${value}`,
    input: `${call?.tool} was called with ${value}`,
    summary: `The previous summary held ${value}`,
  }[origin as string];
  return `${said ?? `The assistant mentioned ${value}`}, which is not in the summary.`;
}

/** Counts the source's values that a summary dropped, and picks the few that a person would want to see. */
export class LostValues {
  readonly #present = new Set<string>();
  readonly #seen = new Set<number>();
  readonly #held: Record<Tier, Map<string, Candidate>> = {
    stated: new Map(),
    changed: new Map(),
    discussed: new Map(),
  };
  readonly #lost: LostValue[] = [];
  #absent = 0;
  #piece!: Piece;
  #tier: Tier | undefined;
  #found: { key: string; value: string; at: number }[] = [];

  /** `judged` are the values of facts, which are screened by the contract instead. */
  constructor(
    private readonly visible: Prose[],
    private readonly judged: Set<string>,
    private readonly stretch?: Stretch,
  ) {
    for (const { kind, readings, text } of visible.flatMap((prose) => prose.mentions)) {
      const token = text.toLowerCase();
      const parts =
        kind === 'token' ? [...token.split('/'), ...token.split(JOINERS), ...abbreviations(token)] : [token];
      const wider = kind === 'date' ? readings.flatMap(coarser) : [];
      for (const key of [...readings, ...parts, ...wider]) this.#present.add(key);
      if (isHash(token)) this.#present.add(`#${token.slice(0, 7)}`);
    }
  }

  begin(piece: Piece): void {
    this.#piece = piece;
    this.#tier = tierOf(piece);
    this.#found = [];
  }

  see({ kind, text, start, readings, implied }: Mention): void {
    const tier = this.#tier;
    if (kind !== 'token') {
      if (tier !== 'stated' || implied || !isWorthKeeping(kind, readings[0] ?? '')) return;
      const absent = !readings.some((reading) => this.#present.has(reading));
      if (this.#count(readings[0]!, text, start, () => absent) !== 'full' && absent)
        this.#offer(readings[0]!, text, start);
      return;
    }
    const labelled = () => tier !== undefined && isLabelled(this.#piece.text, start, text);
    const own = strengthOf(text);
    const strength = own !== 'strong' && labelled() ? 'strong' : own;
    if (!strength) return;
    const key = readings[0]!;
    const isNew = this.#count(key, text, start, () => !this.#has(key)) !== 'seen';
    // A changing call's result matters for what it made, not for what it echoes.
    if (!tier || this.#isFull || (this.#piece.origin === 'result' && !isNew) || this.#has(key)) return;
    // Unless a person typed it, a path is no identifier, and nor is a number with no label.
    const plausible = tier === 'stated' || !/^\d+$|\//.test(text) || labelled();
    if ((strength === 'strong' && plausible) || (tier === 'stated' && TICKET.test(text)))
      this.#offer(key, text, start);
  }

  end(): void {
    const [piece, tier] = [this.#piece, this.#tier];
    if (!tier) return;
    if (tier !== 'discussed' && !this.#isFull && piece.text.length < 20_000) this.#seeWordy(piece.text, tier);
    const found = this.#found.sort((a, b) => a.at - b.at);
    if (found.length > PER_PIECE[tier] && tier !== 'changed') return;
    // A call's first identifier is, as a rule, what it acts on.
    const most = piece.origin === 'input' ? 1 : PER_PIECE[tier];
    const held = this.#held[tier];
    for (const { key, value, at } of found.slice(0, most)) {
      if (held.has(key)) continue;
      if (held.size >= MAX_HELD) held.delete(held.keys().next().value!);
      const source = { revision: piece.revision, passage: excerpt(piece.text, at) };
      held.set(detached(key), { value: detached(value), detail: detached(describe(piece, value)), source });
    }
  }

  result(): ScreenResult {
    const listed = new Map<string, Finding>();
    for (const tier of Object.keys(LISTED) as Tier[]) {
      const unlisted = [...this.#held[tier]].filter(([key]) => !listed.has(key));
      for (const [key, candidate] of unlisted.slice(-LISTED[tier]))
        listed.set(key, { kind: 'lost-identifier', severity: 'advice', ...candidate });
    }
    const findings = [...listed.values()];
    const absent = Math.max(this.#absent, findings.length);
    const counts = { values: this.#seen.size, absent, unlisted: absent - findings.length };
    return { findings, counts, ...(this.stretch && { lost: this.#lost }) };
  }

  get #isFull(): boolean {
    return this.#found.length > PER_PIECE.stated;
  }

  #seeWordy(text: string, tier: Tier): void {
    for (const match of text.matchAll(WORDY)) {
      const value = match[0].replace(/[.,;:]{1,5}$/, '');
      const key = value.toLowerCase();
      const link = key.startsWith('http');
      if (tier === 'changed' && !link && value.includes('/')) continue;
      // It stands for the tokens within it.
      const within = ({ at }: { at: number }) => at >= match.index && at < match.index + value.length;
      const counted = this.#found.some(within);
      this.#found = this.#found.filter((each) => !within(each));
      const needle = link
        ? key.replace(/^https?:\/\/(?:www\.)?|\/$/g, '')
        : key.slice(key.lastIndexOf('/') + 1);
      const absent = !this.visible.some((prose) => isPartOf(needle, prose.lower));
      const isNew = counted || this.#count(key, value, match.index, () => absent) !== 'seen';
      if (absent && (isNew || tier === 'stated')) this.#offer(key, value, match.index);
    }
  }

  #offer(key: string, value: string, at: number): void {
    if (this.#isFull || this.judged.has(key)) return;
    if (isTakenBack(this.#piece, at)) this.#held.stated.delete(key);
    else if (!this.#found.some((each) => each.key === key)) this.#found.push({ key, value, at });
  }

  #count(key: string, value: string, at: number, isAbsent: () => boolean): 'new' | 'seen' | 'full' {
    const hash = hashOf(key);
    if (this.#seen.has(hash)) return 'seen';
    if (this.#seen.size >= MAX_COUNTED) return 'full';
    this.#seen.add(hash);
    if (isAbsent()) this.#noteLost(value, at);
    return 'new';
  }

  #noteLost(value: string, at: number): void {
    const index = this.#absent++;
    if (!this.stretch || index < this.stretch.from || this.#lost.length >= this.stretch.limit) return;
    const { revision, text } = this.#piece;
    this.#lost.push({ index, value: detached(value), revision, passage: excerpt(text, at) });
  }

  #has(key: string): boolean {
    if (this.#present.has(key) || (isHash(key) && this.#present.has(`#${key.slice(0, 7)}`))) return true;
    return abbreviations(key).some(
      (tail) => this.#present.has(tail) && (/[a-z]/.test(tail) || tail.length > 4),
    );
  }
}

function isWorthKeeping(kind: Mention['kind'], reading: string): boolean {
  return kind === 'date' ? reading.length > 4 : isDose(dimensionOf(reading)) || /usd|eur|gbp/.test(reading);
}
