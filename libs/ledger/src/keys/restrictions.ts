// A restore must not give back what was taken away after its backup. So each event that restricts is copied to the
// keys folder before any checkpoint there covers it, and is acknowledged only once one does.
import { diskProblem, type LogReader, makeFolder, replaceFile } from '@palimpsest/store';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Envelope } from '../envelope.js';
import type { Append } from '../ledger.js';
import { readEntryFile } from './key-files.js';
import type { LedgerKeys } from './keys.js';
import type { Succession } from './succession.js';

/**
 * The types that restrict, and the fields of their bodies that are kept. No erasure reaches the keys folder, so
 * nothing that can be erased may be listed.
 */
const KEPT_FIELDS = {
  'hold.placed': ['reason'],
  'retention.set': [],
  'erasure.cancelled': ['reason'],
  'signature.withdrawn': ['signature'],
  'branch.rolled-back': [],
  'check.referred': [],
  'token.revoked': ['reason'],
  'role.revoked': ['reason'],
  'account.disabled': ['reason'],
  'account.credentials-voided': [],
  'account.identity-linked': [],
  'account.authenticator-enrolled': [],
  'account.passkey-confirmed': [],
  'account.passkey-removed': ['fingerprint', 'reason'],
  'password.invited': [],
  'password.set': [],
  'authentication.configured': ['reason'],
} satisfies Record<string, string[]>;

export type RestrictionType = keyof typeof KEPT_FIELDS;

/** What the ledger only observed, such as an app that went back by itself, is no one's decision. */
const isRestriction = ({ type, meta }: { type: string; meta?: object }): boolean =>
  Object.hasOwn(KEPT_FIELDS, type) && !(meta as { observed?: true } | undefined)?.observed;

export const restricts = ({ writes }: Append): boolean =>
  writes.some(({ events }) => events.some(isRestriction));

/** Saves parsing the envelopes that cannot be restrictions. */
const MAY_RESTRICT = new RegExp(`"type":"(${Object.keys(KEPT_FIELDS).join('|')})"`);

const FOLDER = 'restrictions';
/** This file holds the log's size when the folder was begun. Release 0.1.0 kept no restrictions. */
const SINCE = 'since';
const FILE = /^([0-9a-f]{32})-(\d{1,15})\.json$/;

/** The position at which a log took each origin after its first. */
type Lineage = { origin: string; position: number }[];

/** The positions [from, to). */
export interface Span {
  from: number;
  to: number;
}

interface KeptRestriction {
  lineage: Lineage;
  envelope: Envelope;
  body: Record<string, unknown>;
}

export interface LostRestriction extends Omit<KeptRestriction, 'lineage'> {
  /** How many events this log has in common with the one that recorded the restriction. */
  shared: number;
}

const lineageOf = ({ changes }: Succession): Lineage =>
  changes
    .filter(({ type }) => type !== 'ledger.key-rotated')
    .map(({ key, position }) => ({ origin: key.name, position }));

function countShared(ours: Lineage, theirs: Lineage): number {
  const parted = ours.findIndex(({ origin }, at) => origin !== theirs[at]?.origin);
  const at = parted < 0 ? ours.length : parted;
  return Math.min(ours[at]?.position ?? Infinity, theirs[at]?.position ?? Infinity);
}

/** The restrictions that one ledger's entry in the keys folder holds, from all its origins. */
export class Restrictions {
  readonly #folder: string;

  constructor(private readonly keys: LedgerKeys) {
    this.#folder = join(keys.folder, FOLDER);
  }

  /** Returns the position from which on no restriction that these keys' checkpoint covers is missing. */
  since(): number {
    const parse = (text: string) => (/^\d+\s*$/.test(text) ? { size: Number(text) } : undefined);
    return readEntryFile(join(this.#folder, SINCE), parse)?.size ?? Infinity;
  }

  /** Copies the restrictions in `span`, given that `without` has none. The caller holds the keys' lock. */
  async keep(log: LogReader, succession: Succession, span: Span, without?: Span): Promise<void> {
    if (!existsSync(join(this.#folder, SINCE))) await this.#write(SINCE, span.from);
    const from = without && without.from <= span.from ? Math.max(span.from, without.to) : span.from;
    const { to } = span;
    if (from >= to) return;
    const found: Envelope[] = [];
    for await (const page of log.texts({ from, to, bodies: false }))
      for (const { envelope } of page)
        if (MAY_RESTRICT.test(envelope)) found.push(JSON.parse(envelope) as Envelope);
    for (const envelope of found.filter(isRestriction)) {
      const [type, position] = [envelope.type as RestrictionType, envelope.position];
      let whole: Record<string, unknown> = {};
      for await (const [event] of log.texts({ from: position, to: position + 1, bodies: true }))
        whole = JSON.parse(event?.body ?? '{}') as typeof whole;
      const body = Object.fromEntries(KEPT_FIELDS[type].map((field) => [field, whole[field]]));
      const kept: KeptRestriction = { lineage: lineageOf(succession), envelope, body };
      await this.#write(`${this.keys.origin.split('/')[1]}-${position}.json`, kept);
    }
  }

  /**
   * Returns the restrictions that a log lacks, oldest first: those past the point where it left an origin or now
   * ends, and those of origins that it replaced.
   */
  async lostBy(log: LogReader, succession: Succession): Promise<LostRestriction[]> {
    // The names are read before the size, so that a restriction which another process adds is not taken for lost.
    const names = this.#names();
    if (names.length === 0) return [];
    const size = await log.size();
    const lineage = lineageOf(succession);
    const origins = [succession.first.name, ...lineage.map(({ origin }) => origin)];
    const ends = new Map(origins.map((origin, at) => [origin, lineage[at]?.position ?? size]));
    const replaced = succession.changes.flatMap(({ others }) => others.map(({ origin }) => origin));
    const isSuperseded = this.keys.successor() !== undefined;
    return names
      .filter((name) => {
        const [, id, position] = FILE.exec(name)!;
        const origin = `palimpsest/${id}`;
        return (
          Number(position) >= (ends.get(origin) ?? (isSuperseded || replaced.includes(origin) ? 0 : Infinity))
        );
      })
      .flatMap((name) => readEntryFile(join(this.#folder, name), (text) => this.#parse(name, text)) ?? [])
      .map(({ lineage: theirs, ...lost }) => ({
        ...lost,
        shared: Math.min(countShared(lineage, theirs), size),
      }))
      .sort(
        ({ envelope: a }, { envelope: b }) =>
          a.recordedAt.localeCompare(b.recordedAt) || a.position - b.position,
      );
  }

  #names(): string[] {
    try {
      return existsSync(this.#folder) ? readdirSync(this.#folder).filter((name) => FILE.test(name)) : [];
    } catch (error) {
      throw diskProblem(error, this.#folder);
    }
  }

  /** A file that was damaged could name another target, so each carries a check of its name and content. */
  #checkOf(name: string, content: unknown): string {
    return this.keys.fingerprint('restriction', JSON.stringify([name, content])).toString('base64');
  }

  #parse(name: string, text: string): KeptRestriction | undefined {
    const { check, ...kept } = JSON.parse(text) as KeptRestriction & { check: string };
    return check === this.#checkOf(name, kept) ? kept : undefined;
  }

  async #write(name: string, content: KeptRestriction | number): Promise<void> {
    const stored =
      typeof content === 'number' ? content : { ...content, check: this.#checkOf(name, content) };
    try {
      await makeFolder(this.#folder);
      await replaceFile(join(this.#folder, name), `${JSON.stringify(stored)}\n`);
    } catch (error) {
      throw diskProblem(error, this.#folder);
    }
  }
}
