import type { TypedEnvelope } from '@palimpsest/domain';
import type { Rows, Table } from '../projection.js';

/** What the Overview counts. `docs/overview.md` defines each. */
export const COUNTS = [
  'firstPassed',
  'firstRepaired',
  'firstUndecided',
  'firstFailed',
  'committed',
  'recovered',
  'repairs',
  'quarantined',
  'rejected',
  'approved',
  'adjudicated',
  'overrides',
  'lost',
  'ungated',
  'ungatedFailed',
  'deviations',
  'gaps',
  'calls',
  'uncostedCalls',
] as const;
/** These are stored in whole billionths of a US dollar, so that they add up exactly. */
export const AMOUNTS = ['turnsUsd', 'summariesUsd', 'checksUsd', 'savedUsd'] as const;
export const UNITS_A_DOLLAR = 1e9;

export type Measure = (typeof COUNTS)[number] | (typeof AMOUNTS)[number];

/** What a figure can be told apart by. A text is empty, and the version 0, where there is none. */
export interface Series {
  scope: string;
  /** The contract's stream, and the revision that proposed the version in force. */
  contract: string;
  version: number;
  /** The `modelKey` of the model's name. */
  model: string;
  /** The account that started the conversation. */
  app: string;
}

export interface Cell extends Series {
  /** The day in UTC. */
  day: string;
  /** The queue's two measures are changes: in the number of items, and in the sum of the seconds at which they came. */
  measure: Measure | 'queued' | 'queuedAt';
  /** For `lost`: what was lost. */
  item: string;
}

/** One day's sum of one measure in one series. A page reads these alone, so its cost does not grow with the log. */
export interface TotalRow extends Cell {
  id: string;
  amount: number;
  /** How many marks and waits were added up here. An erasure removes a total that has none left. */
  parts: number;
}

/** One conversation's part of a total. Its id begins with its day, so that a period is a range of ids. */
export interface MarkRow extends Cell {
  id: string;
  stream: string;
  /** The revision that began the compaction concerned, if there is one. */
  compaction: number | null;
  position: number;
  recorded_at: string;
  amount: number;
}

/** One stay of an item in the review queue. Its id begins with the time at which it came. */
export interface WaitRow extends Series {
  id: string;
  kind: string;
  stream: string;
  revision: number;
  position: number;
  since: string;
  /** `STILL_WAITING`, until it leaves. */
  until: string;
}

export const STILL_WAITING = '9999';

/** Working state, as JSON. `owner` is set where a stream repeats the calls of another. */
export interface NoteRow {
  id: string;
  stream: string;
  owner: string | null;
  note: string;
}

const SERIES = { scope: 'TEXT', contract: 'TEXT', version: 'BIGINT', model: 'TEXT', app: 'TEXT' } as const;
const CELL = { ...SERIES, day: 'TEXT', measure: 'TEXT', item: 'TEXT' } as const;

export const totalsTable: Table<TotalRow> = {
  name: 'overview_totals',
  columns: { ...CELL, amount: 'BIGINT', parts: 'BIGINT' },
  indexes: ['measure, day'],
};

export const marksTable: Table<MarkRow> = {
  name: 'overview_marks',
  columns: {
    ...CELL,
    stream: 'TEXT',
    compaction: 'BIGINT',
    position: 'BIGINT',
    recorded_at: 'TEXT',
    amount: 'BIGINT',
  },
  indexes: ['measure, id', 'stream'],
  // Only the marks of calls and gaps change after they are written.
  isFinal: (id) => !/(?:Usd|[cC]alls|gaps)$/.test(id),
  ownerOf: ({ stream }) => stream,
};

export const waitsTable: Table<WaitRow> = {
  name: 'overview_waits',
  columns: {
    ...SERIES,
    kind: 'TEXT',
    stream: 'TEXT',
    revision: 'BIGINT',
    position: 'BIGINT',
    since: 'TEXT',
    until: 'TEXT',
  },
  indexes: ['until', 'stream'],
};

export const notesTable: Table<NoteRow> = {
  name: 'overview_notes',
  columns: { stream: 'TEXT', owner: 'TEXT', note: 'TEXT' },
  indexes: ['stream', 'owner'],
  ownerOf: ({ id, stream }) => (id.startsWith(stream) ? stream : undefined),
};

/** A conversation's note changes with most events, so it becomes text only when it is stored. */
class OpenNote implements NoteRow {
  readonly owner = null;

  constructor(
    readonly id: string,
    readonly stream: string,
    readonly value: unknown,
  ) {}

  get note(): string {
    return JSON.stringify(this.value);
  }
}

export const putNote = (rows: Rows, id: string, stream: string, value: unknown): void =>
  rows.put(notesTable, new OpenNote(id, stream, value));

export async function getNote<T>(rows: Rows, id: string): Promise<T | undefined> {
  const row = await rows.get(notesTable, id);
  return (row instanceof OpenNote ? row.value : row && JSON.parse(row.note)) as T | undefined;
}

export const seriesOf = ({ scope, contract, version, model, app }: Series): Series => ({
  scope,
  contract,
  version,
  model,
  app,
});

/** An imported event counts when it happened, but no client can move one into the future. */
export const timeOf = ({ recordedAt, occurredAt = recordedAt }: TypedEnvelope): string =>
  occurredAt < recordedAt ? occurredAt : recordedAt;

export const dayOf = (time: string): string => time.slice(0, 10);

// These run for most events, so they name each field: spreading an object costs several times as much.

export async function addToTotal(rows: Rows, cell: Cell, amount: number, parts: number): Promise<void> {
  const { day, measure, item, scope, contract, version, model, app } = cell;
  const id = [day, measure, scope, contract, version, model, app, item].join(' ');
  const total = (await rows.get(totalsTable, id)) ?? {
    id,
    scope,
    contract,
    version,
    model,
    app,
    day,
    measure,
    item,
    amount: 0,
    parts: 0,
  };
  total.amount += amount;
  total.parts += parts;
  rows.put(totalsTable, total);
}

/** Where in the log a mark is made. */
export interface Place extends Pick<MarkRow, 'day' | 'stream' | 'compaction' | 'position' | 'recorded_at'> {
  series: Series;
}

export const isSameCell = ({ day, series: a }: Place, { day: other, series: b }: Place): boolean =>
  day === other && a.model === b.model && a.contract === b.contract && a.version === b.version;

/** Sets a mark's amount, and moves its total to match. `before` is its amount so far, if it has been set. */
export function setMark(
  rows: Rows,
  { series, day, stream, compaction, position, recorded_at }: Place,
  {
    measure,
    item = '',
    amount = 1,
    before,
  }: { measure: Measure; item?: string; amount?: number; before?: number },
): Promise<void> {
  const { scope, contract, version, model, app } = series;
  const id = [day, String(position).padStart(16, '0'), item, measure].join('/');
  const mark = {
    id,
    scope,
    contract,
    version,
    model,
    app,
    day,
    measure,
    item,
    stream,
    compaction,
    position,
    recorded_at,
    amount,
  };
  rows.put(marksTable, mark);
  return addToTotal(rows, mark, amount - (before ?? 0), before === undefined ? 1 : 0);
}
