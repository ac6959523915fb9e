import { constants } from 'node:os';
import { warn } from './output.js';

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/** A second signal finds no listener, and ends the process at once. */
export function untilSignalled(): Promise<void> {
  return new Promise((resolve) => {
    const stop = () => {
      for (const signal of SIGNALS) process.off(signal, stop);
      resolve();
    };
    for (const signal of SIGNALS) process.on(signal, stop);
  });
}

/** Exiting, unlike being killed, lets an unfinished file be removed. */
export function exitOnSignal(): void {
  for (const signal of SIGNALS) process.once(signal, () => process.exit(128 + constants.signals[signal]));
}

/** A first signal lets the calls in flight finish. A second ends the process. */
export async function untilInterrupted<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const release = (): unknown => process.off('SIGINT', stop).off('SIGTERM', stop);
  const stop = (): void => {
    release();
    warn('Stopping once the calls in flight are recorded.');
    controller.abort();
  };
  process.on('SIGINT', stop).on('SIGTERM', stop);
  return work(controller.signal).finally(release);
}
