import type { Series } from '@palimpsest/projections';
import { mapInSeries } from '@palimpsest/runtime';
import { addDays } from './days.js';
import {
  type Change,
  type Days,
  FIRST_RESULTS,
  type FirstAttempts,
  firstAttempts,
  type Setup,
} from './model.js';
import { type Names, type Selection, type Totals } from './select.js';
import { shiftBetween } from './shift.js';
import { groupBy, type Sum, Tally } from './tally.js';

/** First attempts are compared over this many days on each side of a change. */
const WINDOW_DAYS = 28;

type DayRow = Series & Sum & { day: string };

/** The tables' rows in the scopes and apps to look at. */
export interface Sources {
  totals: Totals;
  marks: Selection<'overview_marks'>;
  names: Names;
}

export function firstAttemptsIn(sums: Sum[]): FirstAttempts {
  const tally = new Tally().add(sums);
  return Object.fromEntries(FIRST_RESULTS.map((result) => [result, tally.of(result)])) as FirstAttempts;
}

export const within = <Row extends { day: string }>(rows: Row[], { from, to }: Days): Row[] =>
  rows.filter(({ day }) => day >= from && day <= to);

/**
 * Finds the changes whose window reaches into the days, newest first. A change is the first day on which an app's
 * summaries are judged under a setup that it has not used for a whole window.
 */
export async function findChanges(sources: Sources, { from, to }: Days): Promise<Change[]> {
  const earliest = addDays(from, 1 - WINDOW_DAYS);
  const rows = await sources.totals
    .select(['scope', 'app', 'contract', 'version', 'model', 'day', 'measure', 'amount'])
    .where('measure', 'in', FIRST_RESULTS)
    .where('day', '>=', addDays(earliest, -WINDOW_DAYS))
    .where('day', '<=', to)
    .where('model', '<>', '')
    .orderBy('day')
    .orderBy('id')
    .execute();
  const changes: Change[] = [];
  for (const ofApp of groupBy(rows, ({ scope, app }) => `${scope} ${app}`).values()) {
    const setups = [...groupBy(ofApp, (row) => `${row.contract} ${row.version} ${row.model}`).values()];
    for (const own of setups) {
      const starts = own.filter(({ day }, at) => at === 0 || day > addDays(own[at - 1]!.day, WINDOW_DAYS));
      for (const start of starts.filter(({ day }) => day >= earliest)) {
        const others = setups.filter((rows) => rows !== own);
        changes.push(...(await changeAt(sources, start, own, others, to)));
      }
    }
  }
  return changes.sort((a, b) => b.day.localeCompare(a.day));
}

/** Compares a new setup with the one that the app had last used, under the same contract if there is one. */
async function changeAt(
  sources: Sources,
  start: DayRow,
  own: DayRow[],
  others: DayRow[][],
  last: string,
): Promise<Change[]> {
  const { day, scope, app, contract } = start;
  const earlier = { from: addDays(day, -WINDOW_DAYS), to: day };
  const later = { from: day, to: [addDays(day, WINDOW_DAYS - 1), last].sort()[0]! };
  const candidates = await mapInSeries(others, async (all) => {
    const rows = within(all, earlier);
    return rows[0] && (await beganBefore(sources, rows[0], start)) ? [rows] : [];
  });
  const [previous] = candidates
    .flat()
    .sort(
      (a, b) =>
        Number(b[0]!.contract === contract) - Number(a[0]!.contract === contract) ||
        b.at(-1)!.day.localeCompare(a.at(-1)!.day) ||
        firstAttempts(firstAttemptsIn(b)) - firstAttempts(firstAttemptsIn(a)),
    );
  if (!previous) return [];
  const { names } = sources;
  const before = await setupOf(names, previous, earlier);
  const after = await setupOf(names, within(own, later), later);
  return [
    { day, scope, app: await names.choice('app', app), before, after, shift: shiftBetween(before, after) },
  ];
}

/** Two setups that began on one day are put in order by their first marks. */
async function beganBefore({ marks }: Sources, a: DayRow, b: DayRow): Promise<boolean> {
  if (a.day !== b.day) return a.day < b.day;
  const [first, second] = await mapInSeries([a, b], ({ scope, app, contract, version, model, day }) =>
    marks
      .select((eb) => eb.fn.min('position').as('position'))
      .where('measure', 'in', FIRST_RESULTS)
      .where('id', '>=', day)
      .where('id', '<', addDays(day, 1))
      .where((eb) => eb.and({ scope, app, contract, version, model }))
      .executeTakeFirstOrThrow(),
  );
  return first!.position < second!.position;
}

async function setupOf(names: Names, rows: DayRow[], days: Days): Promise<Setup> {
  const { model, contract, version } = rows[0]!;
  const proposed = contract && (await names.records.event<'contract.proposed'>(contract, version));
  return {
    ...days,
    model: await names.choice('model', model),
    contract: await names.choice('contract', contract),
    version: proposed ? proposed.envelope.meta.version : null,
    ...firstAttemptsIn(rows),
  };
}
