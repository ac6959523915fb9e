import type { LedgerEvent } from '@palimpsest/ledger/envelope.js';
import { Problem } from '@palimpsest/problem/problem.js';
import type { GraphOptions } from '@palimpsest/provenance/mapping/map-events.js';
import type { ChildProcess } from 'node:child_process';
import { forkWorker } from '../background/child.js';
import type { EngineReply, EngineRequest, Limits, QueryResult } from './protocol.js';

const WASM_PAGE_BYTES = 65_536;
const LOAD_SECONDS = 300;
const EVENTS_A_MESSAGE = 250;

/** One Oxigraph store in a process of its own, which holds at most one graph. Await each call before the next. */
export class Engine {
  readonly #child: ChildProcess;
  #pending: { resolve: (result?: QueryResult) => void; reject: (error: Error) => void } | undefined;
  #ended = false;

  constructor(private readonly limits: Limits) {
    const mebibytes = Math.ceil(limits.memoryBytes / 2 ** 20);
    this.#child = forkWorker('sparql', {
      execArgv: [
        `--wasm-max-mem-pages=${Math.ceil(limits.memoryBytes / WASM_PAGE_BYTES)}`,
        `--max-old-space-size=${mebibytes}`,
      ],
      env: {},
    });
    this.#child.on('message', ({ result, problem }: EngineReply) => {
      if (problem) this.#pending?.reject(new Problem(problem.kind, problem.code, problem.message));
      else this.#pending?.resolve(result);
    });
    this.#child.on('error', (error) => this.stop(error));
    this.#child.once('exit', () => {
      const message = `The query engine ran out of room: it has ${mebibytes} MiB. Narrow the query, or name a case or a shorter period.`;
      this.stop(new Problem('too-large', 'query-out-of-memory', message));
    });
  }

  get alive(): boolean {
    return !this.#ended;
  }

  /** Refuses a query that would be refused when it is run, before a graph is built for it. */
  async check(query: string, accept?: string): Promise<void> {
    await this.#ask({ do: 'check', query, accept }, this.limits.seconds);
  }

  /** Takes whole streams, in any order. */
  async load(pages: AsyncIterable<LedgerEvent[]> | LedgerEvent[][], options: GraphOptions): Promise<void> {
    let events: LedgerEvent[] = [];
    const send = () => this.#ask({ do: 'take', events }, LOAD_SECONDS);
    for await (const page of pages) {
      for (const event of page) {
        if (events.push(event) < EVENTS_A_MESSAGE) continue;
        await send();
        events = [];
      }
    }
    await send();
    await this.#ask({ do: 'load', ...options }, LOAD_SECONDS);
  }

  async query(query: string, accept?: string, seconds = this.limits.seconds): Promise<QueryResult> {
    const limits = { ...this.limits, seconds: Math.min(seconds, this.limits.seconds) };
    return (await this.#ask({ do: 'query', query, accept, limits }, limits.seconds))!;
  }

  stop(
    cause: Error = new Problem('unavailable', 'query-stopped', 'The query was stopped. Send it again.'),
  ): void {
    this.#ended = true;
    this.#child.kill('SIGKILL');
    this.#pending?.reject(cause);
  }

  async #ask(request: EngineRequest, seconds: number): Promise<QueryResult | undefined> {
    const message = `The query was stopped after ${seconds} s. Narrow it, or name a case or a shorter period.`;
    const timer = setTimeout(
      () => this.stop(new Problem('too-large', 'query-timed-out', message)),
      seconds * 1000,
    );
    try {
      return await new Promise((resolve, reject) => {
        this.#pending = { resolve, reject };
        if (this.alive) this.#child.send(request);
        else this.stop();
      });
    } finally {
      clearTimeout(timer);
      this.#pending = undefined;
    }
  }
}
