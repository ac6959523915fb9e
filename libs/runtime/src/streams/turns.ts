/** Runs the jobs of each key one at a time, in order. A mutex for each key would add 3% to an append's cost. */
export class Turns {
  /** The end of each key's last job. A key has an entry only while it has jobs. */
  readonly #last = new Map<string, Promise<void>>();

  take<T>(key: string, job: () => Promise<T>): Promise<T> {
    const result = this.#last.get(key)?.then(job) ?? job();
    const leave = (): void => {
      if (this.#last.get(key) === end) this.#last.delete(key);
    };
    const end = result.then(leave, leave);
    this.#last.set(key, end);
    return result;
  }
}
