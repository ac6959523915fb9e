import {
  AccessDeniedError,
  BACKWARDS,
  binaryEvent,
  END,
  KurrentDBClient,
  NO_STREAM,
  NotLeaderError,
  type ReadStreamOptions,
  StreamDeletedError,
  StreamNotFoundError,
  WrongExpectedVersionError,
} from '@kurrent/kurrentdb-client';
import { Problem } from '@palimpsest/problem';
import { damaged, ledgerClosed, unreachable } from './problems.js';
import { badStoreUrl, type KurrentAddress } from './store-url.js';
import type { StoredEvent } from './store.js';

/** The client leaves the deadline of a batch append to the server, and gives reads none. */
const SILENCE_MS = 10_000;

/**
 * Returns an event's id. The server takes a repeated id for the same event without comparing bytes, so the id comes
 * from them.
 */
const idOf = (leaf: Buffer): string =>
  leaf.toString('hex', 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');

/** The KurrentDB stream that holds a ledger's envelopes, each at the revision that is its position. */
export class KurrentStream {
  readonly name: string;
  #client: KurrentDBClient | undefined;
  #closed = false;

  constructor(private readonly address: KurrentAddress) {
    this.name = address.name;
  }

  /** Returns the stream's last envelope, or undefined if the stream is empty. */
  async last(): Promise<[position: number, envelope: Buffer] | undefined> {
    return [...(await this.#read({ direction: BACKWARDS, fromRevision: END, maxCount: 1 }))][0];
  }

  /** Returns the envelopes that the stream has in [from, to), by position. */
  read(from: number, to: number): Promise<Map<number, Buffer>> {
    return this.#read({ fromRevision: BigInt(from), maxCount: to - from });
  }

  /** Appends the events. Returns false if the stream does not end just before them. */
  append(events: readonly StoredEvent[]): Promise<boolean> {
    const { position } = events[0]!;
    // The envelopes go as bytes, because the client would reorder the keys of JSON and round its integers.
    const data = events.map(({ leaf, envelope }) =>
      binaryEvent({ id: idOf(leaf), type: 'palimpsest.envelope', data: envelope }),
    );
    return this.#call(async (client) => {
      try {
        const streamState = position === 0 ? NO_STREAM : BigInt(position - 1);
        return (await client.appendToStream(this.address.stream, data, { streamState })).success;
      } catch (error) {
        if (error instanceof WrongExpectedVersionError) return false;
        throw error;
      }
    });
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#client?.dispose();
  }

  /** Reads from the leader, since an event that a follower does not have yet would look deleted. */
  #read(options: ReadStreamOptions): Promise<Map<number, Buffer>> {
    const read = async (client: KurrentDBClient) => {
      const envelopes = new Map<number, Buffer>();
      try {
        for await (const { event } of client.readStream(this.address.stream, {
          ...options,
          requiresLeader: true,
        })) {
          if (!event) continue;
          envelopes.set(
            Number(event.revision),
            Buffer.from(event.isJson ? JSON.stringify(event.data) : event.data),
          );
        }
      } catch (error) {
        if (!(error instanceof StreamNotFoundError)) throw error;
      }
      return envelopes;
    };
    return this.#call((client) =>
      read(client).catch((error: unknown) => {
        if (!(error instanceof NotLeaderError)) throw error;
        // The follower named the leader, and the client's next call goes there.
        return read(client);
      }),
    );
  }

  #connect(): KurrentDBClient {
    if (this.#closed) throw ledgerClosed();
    try {
      return KurrentDBClient.connectionString(this.address.url);
    } catch {
      throw badStoreUrl(
        'was refused by the KurrentDB client. Check its hosts, its options and the files that they name.',
      );
    }
  }

  async #call<T>(work: (client: KurrentDBClient) => Promise<T>): Promise<T> {
    const client = (this.#client ??= this.#connect());
    let timer: NodeJS.Timeout | undefined;
    const silence = new Promise<never>(
      (_, reject) => (timer = setTimeout(reject, SILENCE_MS, new Error('no answer'))),
    );
    try {
      return await Promise.race([work(client), silence]);
    } catch (error) {
      if (error instanceof StreamDeletedError)
        throw damaged('store-damaged', `The stream ${this.name} was deleted`);
      if (error instanceof AccessDeniedError) {
        const message = `${this.name} refused access. Check the user and password in its URL, and the stream's permissions.`;
        throw new Problem('unavailable', 'store-refused', message);
      }
      // A client keeps some failures for good, so the next call gets a new one.
      if (this.#client === client) this.#client = undefined;
      void client.dispose();
      throw unreachable(this.name, (error as Error).message.split('\n', 1)[0]!);
    } finally {
      clearTimeout(timer);
    }
  }
}
