import { checkBody, readProven } from '@palimpsest/ledger';
import { randomBytes, randomUUID } from 'node:crypto';
import { appendOf, keyed } from '../support/appends.js';
import { atLeast, inTurns, median, ratiosOf, type Result, spread, timed } from './measure.js';

const texts = Array.from({ length: 64 }, () => randomBytes(700).toString('base64'));
/** About 1 KB as JSON. */
const message = (n: number) => ({
  role: 'user',
  turn: n,
  content: [{ type: 'text', text: texts[n % texts.length] }],
});
const newStream = () => `conv_${randomBytes(12).toString('hex')}`;
export const perSecond = (value: number) => `${Math.round(value).toLocaleString('en')}/s`;

const perEvent = ({ wall, cpu }, count: number) => ({
  rate: (count * 1000) / wall,
  cpu: (cpu * 1000) / count,
});
const rates = (rounds) => rounds.map((round) => round.rate);
const figures = (rounds) =>
  `${perSecond(median(rates(rounds)))}, ${median(rounds.map(({ cpu }) => cpu)).toFixed(1)} µs`;

/** Emmett's `append`, on a ledger. Only ours keeps idempotency keys. */
const appendTo = (ledger) => (stream: string, items: object[], count: number) => {
  const bodies = items.map((item) => JSON.stringify(item));
  return ledger.append(appendOf(stream, bodies, { expected: count - 1, ...keyed(randomUUID(), bodies[0]) }));
};

/** Each writer has a stream, and waits for one receipt before it sends the next event. */
async function write(append, writers: number, milliseconds: number): Promise<number> {
  const end = performance.now() + milliseconds;
  let total = 0;
  const writer = async (stream: string) => {
    for (let count = 0; performance.now() < end; count++) await append(stream, [message(total++)], count);
  };
  await Promise.all(Array.from({ length: writers }, () => writer(newStream())));
  return total;
}

async function replay(ledger): Promise<number> {
  let count = 0;
  for await (const page of ledger.read({ from: 1 })) {
    for (const { body } of page) if (JSON.parse(body).role) count++;
  }
  return count;
}

/** Reads as the API and the command line do: each envelope is proven against the head, and each body by its digest. */
async function checkedReplay(ledger): Promise<number> {
  let count = 0;
  for await (const page of readProven(ledger, { from: 1 })) {
    for (const { envelope, salt, body } of page) {
      if (checkBody(JSON.parse(envelope.toString()), salt, body)) throw new Error('A body was altered');
      if (JSON.parse(body.toString()).role) count++;
    }
  }
  return count;
}

/** One writer may instead come within a tenth of `insert`, which syncs a plain row, since the disk then sets the pace. */
export async function appending(
  { name, ledger, emmett, insert },
  writers: number,
  target: number,
  quick: boolean,
): Promise<Result> {
  const measured =
    (append, finish = () => {}) =>
    async () => {
      let count = 0;
      const timing = await timed(async () => {
        count = await write(append, writers, quick ? 300 : 1000);
        await finish();
      });
      return perEvent(timing, count);
    };
  const bare = (stream: string, [item]: object[]) => insert(stream, JSON.stringify(item));
  const [ours, theirs, plain] = await inTurns(quick ? 5 : 7, [
    // Signing what was appended is part of our cost.
    measured(appendTo(ledger), () => ledger.checkpoint()),
    measured(emmett.append),
    ...(writers === 1 ? [measured(bare)] : []),
  ]);
  const ratios = ratiosOf(rates(ours), rates(theirs));
  const title = `append, ${name}, ${writers === 1 ? 'one writer' : `${writers} writers`}`;
  const result = atLeast(
    title,
    median(ratios),
    target,
    `${spread(ratios)}: ${figures(ours)}; Emmett ${figures(theirs)}`,
  );
  if (!plain) return result;
  const shares = ratiosOf(rates(ours), rates(plain));
  const detail = `${result.detail}; ${spread(shares)} bare synced inserts, ${figures(plain)}`;
  return { ...result, holds: result.holds || median(shares) >= 0.9, detail };
}

/** Fills both stores alike, then reads and parses every event. */
export async function replaying(
  { name, ledger, emmett, settle = async () => {} },
  quick: boolean,
): Promise<Result[]> {
  const [events, batch] = [quick ? 20_000 : 100_000, 100];
  for (let first = 0; first < events; first += batch) {
    const items = Array.from({ length: batch }, (_, n) => message(first + n));
    await Promise.all([appendTo(ledger)(newStream(), items, 0), emmett.append(newStream(), items, 0)]);
  }
  await ledger.checkpoint();
  await settle();
  const measured = (read: () => Promise<number>) => async () => {
    let count = 0;
    return perEvent(await timed(async () => (count = await read())), count);
  };
  const [unchecked, checked, theirs] = await inTurns(7, [
    measured(() => replay(ledger)),
    measured(() => checkedReplay(ledger)),
    measured(emmett.replay),
  ]);
  const result = (title: string, ours, target: number) => {
    const ratios = ratiosOf(rates(ours), rates(theirs));
    const detail = `${spread(ratios)}: ${figures(ours)}; Emmett ${figures(theirs)}`;
    return atLeast(`${title}, ${name}`, median(ratios), target, detail);
  };
  return [result('replay, unchecked', unchecked, 2.5), result('replay, checked', checked, 1)];
}
