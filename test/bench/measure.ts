export interface Result {
  name: string;
  ratio: number;
  target: number;
  holds: boolean;
  detail?: string;
}

export const atLeast = (name: string, ratio: number, target: number, detail?: string): Result => ({
  name,
  ratio,
  target,
  holds: ratio >= target,
  detail,
});

export const atMost = (name: string, ratio: number, target: number, detail?: string): Result => ({
  ...atLeast(name, ratio, target, detail),
  holds: ratio <= target,
});

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

/** Items a second, where `work` resolves to how many it did. */
export async function rate(work: () => Promise<number>): Promise<number> {
  const began = performance.now();
  return ((await work()) * 1000) / (performance.now() - began);
}

/** Gives a median with the least and the greatest of its values. */
export function spread(values: readonly number[], unit = 'x', digits = 2): string {
  const [middle, least, most] = [median(values), Math.min(...values), Math.max(...values)];
  return `${middle.toFixed(digits)}${unit} (${least.toFixed(digits)} to ${most.toFixed(digits)})`;
}

/** Milliseconds on the clock, and of CPU if that can be had. */
export interface Timing {
  wall: number;
  cpu?: number;
}

/** The milliseconds of CPU that this process has used, in all its threads. */
export function cpuTime(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

export async function timed(work: () => unknown): Promise<Required<Timing>> {
  const [wall, cpu] = [performance.now(), cpuTime()];
  await work();
  return { wall: performance.now() - wall, cpu: cpuTime() - cpu };
}

/** Gives the medians, such as "12.0 ms (9.5 of CPU)". */
export function describeTimings(timings: readonly Timing[]): string {
  const of = (clock: keyof Timing) => median(timings.map((timing) => timing[clock]!)).toFixed(1);
  return `${of('wall')} ms${timings[0]!.cpu === undefined ? '' : ` (${of('cpu')} of CPU)`}`;
}

/**
 * Runs the works in turns, so that a noisy moment falls on all alike, and gives each one's results.
 * The first round warms up and is dropped. The number of rounds never depends on a result.
 */
export async function inTurns<T>(rounds: number, works: (() => Promise<T>)[]): Promise<T[][]> {
  const results = works.map((): T[] => []);
  for (let round = 0; round <= rounds; round++)
    for (const [at, work] of works.entries()) results[at]!.push(await work());
  return results.map((each) => each.slice(1));
}

export const ratiosOf = (ours: readonly number[], theirs: readonly number[]): number[] =>
  ours.map((value, round) => value / theirs[round]!);

/** Gives each one's median, and the median of the rounds' ratios of ours to theirs. */
export async function sideBySide(rounds: number, ours: () => Promise<number>, theirs: () => Promise<number>) {
  const [a, b] = await inTurns(rounds, [ours, theirs]);
  const ratios = ratiosOf(a!, b!);
  return { ours: median(a!), theirs: median(b!), ratio: median(ratios), spread: spread(ratios) };
}

/** Compares two works by one clock. The detail has the ratio's spread, and each one's time by both clocks. */
export async function compareTimes(
  rounds: number,
  clock: keyof Timing,
  ...works: [ours: () => Promise<Timing>, theirs: () => Promise<Timing>]
) {
  const [ours, theirs] = await inTurns(rounds, works);
  const on = (timings: Timing[]) => timings.map((timing) => timing[clock]!);
  const ratios = ratiosOf(on(ours!), on(theirs!));
  const detail = `${spread(ratios)}; ${describeTimings(ours!)} against ${describeTimings(theirs!)}`;
  return { ratio: median(ratios), detail };
}
