import type { FindingCode } from '@palimpsest/problem';
import {
  eventAltered,
  type EventBytes,
  type LogReader,
  type StoredEvent,
  type StoreRange,
} from '@palimpsest/store';
import { leafHash } from '@palimpsest/tlog';
import type { IntegrityFinding } from '../chain.js';
import type { Head } from '../checkpoints/head.js';
import { areInTree } from '../checkpoints/stored-tree.js';
import type { CheckedPage, Ledger, LogRange, StreamRange } from '../ledger.js';
import { damagedBy } from '../problems.js';

/** Consecutive positions that share a fault. `last` is inclusive. */
interface Run {
  code: keyof typeof FAULTS;
  first: number;
  last: number;
}

const FAULTS = {
  'event-dropped': 'missing',
  'event-altered': 'not as committed',
  // A lost or forged hash also leaves the events beside it without a proof.
  'tree-altered': "not provable against the ledger's tree",
} satisfies Partial<Record<FindingCode, string>>;

function findingOf({ code, first, last }: Run): IntegrityFinding {
  const which = first === last ? `Event ${first} is` : `Events ${first} to ${last} are`;
  return { code, message: `${which} ${FAULTS[code]}.`, position: first };
}

/** Sorts a page into proven events and damage. A sound page costs one proof, and any other is halved. */
async function checkPage(log: LogReader, head: Head, rows: StoredEvent[], due: number): Promise<CheckedPage> {
  const events: EventBytes[] = [];
  const runs: Run[] = [];
  const mark = (code: Run['code'], first: number, last = first) => {
    const open = runs.at(-1);
    if (open?.code === code && open.last + 1 === first) open.last = last;
    else runs.push({ code, first, last });
  };
  const leaves = rows.map(({ envelope }) => leafHash(envelope));

  async function check(from: number, to: number): Promise<void> {
    const { position, leaf } = rows[from]!;
    if (position > due) mark('event-dropped', due, position - 1);
    due = position;
    const isDense = rows[to - 1]!.position - position === to - 1 - from;
    if (isDense && (await areInTree(log, leaves.slice(from, to), position, head))) {
      events.push(...rows.slice(from, to));
    } else if (to - from > 1) {
      await check(from, (from + to) >> 1);
      return check((from + to) >> 1, to);
    } else mark(leaves[from]!.equals(leaf) ? 'tree-altered' : 'event-altered', position);
    due += to - from;
  }

  await check(0, rows.length);
  return { events, damage: runs.map(findingOf) };
}

/** Implements `Ledger.readChecked`, for a range that lies below `head`. */
export async function* readCheckedLog(
  log: LogReader,
  head: Head,
  range: StoreRange,
): AsyncIterable<CheckedPage> {
  let due = range.from;
  for await (const rows of log.events(range)) {
    yield await checkPage(log, head, rows, due);
    due = rows.at(-1)!.position + 1;
  }
  if (due < range.to)
    yield { events: [], damage: [findingOf({ code: 'event-dropped', first: due, last: range.to - 1 })] };
}

/** Yields the proven events up to the first damage, which is then an `integrity` problem. */
export async function* readProven(ledger: Ledger, range: LogRange): AsyncIterable<EventBytes[]> {
  for await (const { events, damage } of ledger.readChecked(range)) {
    const before = events.filter(({ position }) => position < (damage[0]?.position ?? Infinity));
    if (before.length > 0) yield before;
    const cause = damage.find(({ code }) => code !== 'tree-altered') ?? damage[0];
    if (cause) throw damagedBy(cause);
  }
}

/** Yields a stream's events as they are stored, each held against the checked stream. */
export async function* readProvenStream(
  ledger: Ledger,
  stream: string,
  range: StreamRange,
): AsyncIterable<EventBytes[]> {
  for await (const checked of ledger.readStream(stream, { ...range, bodies: false })) {
    const [from, to] = [checked[0]!.envelope.revision, checked.at(-1)!.envelope.revision];
    let at = 0;
    for await (const page of ledger.readStreamBytes(stream, { from, to, bodies: range.bodies })) {
      for (const { envelope, position } of page)
        if (leafHash(envelope).toString('base64') !== checked[at++]?.leaf) throw eventAltered(position);
      yield page;
    }
    if (at < checked.length) throw eventAltered(checked[at]!.envelope.position);
  }
}
