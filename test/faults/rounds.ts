import fc from 'fast-check';

/** `npm run test:faults` sets FAULT_ROUNDS. Without it, each test runs its quick share. */
export const isLongRun = process.env.FAULT_ROUNDS !== undefined;
export const ROUNDS = Number(process.env.FAULT_ROUNDS ?? 4);

/** Numbers from 0 to 1 that FAULT_SEED fixes. */
export const chances = (count) =>
  fc
    .sample(fc.nat(1000), { seed: Number(process.env.FAULT_SEED ?? 9), numRuns: count, unbiased: true })
    .map((n) => n / 1000);
