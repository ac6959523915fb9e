import { setImmediate } from 'node:timers/promises';

/** Lets long work share the thread. Await `yieldIfDue` often, and appends get to run every few milliseconds. */
export class Yielder {
  #since = performance.now();

  constructor(private readonly sliceMs = 5) {}

  async yieldIfDue(): Promise<void> {
    if (performance.now() - this.#since < this.sliceMs) return;
    await setImmediate();
    this.#since = performance.now();
  }
}
