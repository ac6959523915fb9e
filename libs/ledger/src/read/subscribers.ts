import { hasCode } from '@palimpsest/problem';
import { eventAltered, UNREACHABLE } from '@palimpsest/store';
import type { LedgerEvent } from '../envelope.js';
import type { Ledger, LogRange } from '../ledger.js';

/** How soon an idle subscriber sees what another process appends. This process's appends wake it at once. */
const POLL_MS = 50;

/** Subscribers read from the store at their own pace, so a slow one holds up nobody and buffers nothing. */
export class Subscribers {
  readonly #sleepers = new Set<() => void>();
  #wakes = 0;
  #ended = false;

  wake(): void {
    this.#wakes++;
    for (const wake of this.#sleepers) wake();
  }

  end(): void {
    this.#ended = true;
    this.wake();
  }

  async *follow(
    ledger: Pick<Ledger, 'read'>,
    { from = 0, bodies }: Omit<LogRange, 'to'>,
    signal: AbortSignal,
  ): AsyncIterable<LedgerEvent[]> {
    const isOver = () => signal.aborted || this.#ended;
    while (!isOver()) {
      const wakes = this.#wakes;
      try {
        for await (const page of ledger.read({ from, bodies })) {
          for (const { envelope } of page) if (envelope.position !== from++) throw eventAltered(from - 1);
          yield page;
          if (isOver()) return;
        }
      } catch (error) {
        if (!hasCode(error, 'ledger-closed') && !hasCode(error, UNREACHABLE)) throw error;
      }
      if (wakes === this.#wakes && !isOver()) await this.#sleep(signal);
    }
  }

  #sleep(signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        signal.removeEventListener('abort', wake);
        this.#sleepers.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, POLL_MS);
      signal.addEventListener('abort', wake);
      this.#sleepers.add(wake);
    });
  }
}
