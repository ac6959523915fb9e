import { stringifyInPieces } from '@palimpsest/json';
import { HEAP_BYTES, Problem } from '@palimpsest/problem';
import { damageIn, type Caller, Room, type Workspace } from '@palimpsest/runtime';
import type { FastifyInstance, FastifyReply, FastifyRequest, RouteOptions } from 'fastify';
import { once } from 'node:events';
import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setImmediate } from 'node:timers/promises';

const MIB = 2 ** 20;
/** A reply up to this size takes no more memory than its connection does, so it never waits. */
const SMALL_BYTES = 64 * 1024;
/** A reply up to this size has a queue of its own, so that a usual branch never waits for a huge one. */
const MEDIUM_BYTES = 4 * MIB;
/** The room of each queue. Content is in memory several times over while it is read and sent. */
const ROOM_BYTES = Math.min(HEAP_BYTES / 16, 32 * MIB);

/** Returns how many bytes of stored content a request will hold at once. Its parameters are not yet validated. */
export type Measure = (workspace: Workspace, caller: Caller, request: FastifyRequest) => Promise<number>;

/** A reply whose list under `Key` may be read as it is sent. */
export type Streamed<Dto extends Record<Key, unknown[]>, Key extends string> = Omit<Dto, Key> &
  Record<Key, Dto[Key] | AsyncIterable<Dto[Key][number]>>;

/**
 * Bounds the memory of replies that hold recorded content. Such a request waits for room before it reads anything,
 * and its reply is written as fast as its client takes it.
 */
export class LargeReplies {
  readonly #medium = new Room(ROOM_BYTES);
  readonly #large = new Room(ROOM_BYTES);

  /** `onFailure` is told of an error that came after the status was sent, and so could only cut the reply short. */
  constructor(
    private readonly workspace: Workspace,
    private readonly onFailure: (error: unknown, request: FastifyRequest, reply: FastifyReply) => void,
  ) {}

  get bytes(): number {
    return this.#medium.takenBytes + this.#large.takenBytes;
  }

  get waiting(): number {
    return this.#medium.waiting + this.#large.waiting;
  }

  /** Waits for room, and returns the function that frees it. */
  async reserve(bytes: number): Promise<() => void> {
    if (bytes <= SMALL_BYTES) return () => undefined;
    return (bytes <= MEDIUM_BYTES ? this.#medium : this.#large).reserve(bytes);
  }

  register(fastify: FastifyInstance): void {
    fastify.addHook('onRoute', (route) => {
      const measure = route.config?.policy?.holds;
      if (!measure) return;
      this.#admit(route, measure);
      this.#stream(route);
    });
  }

  #admit(route: RouteOptions, measure: Measure): void {
    const { handler } = route;
    const reserveFor = async (request: FastifyRequest) => {
      const bytes = await measure(this.workspace, request.caller!, request).catch((error: unknown) => {
        // The command refuses what cannot be found, in its own words.
        if (error instanceof Problem && error.kind !== 'unavailable') return 0;
        throw error;
      });
      return this.reserve(bytes);
    };
    const admitted = new WeakSet<FastifyRequest>();
    route.handler = async function (request, reply) {
      // A request that is run again has its room already.
      if (admitted.has(request)) return handler.call(this, request, reply);
      admitted.add(request);
      const { socket } = request;
      // A pipelined request must not take the room for which the one before it waits.
      if (!reply.raw.socket && !socket.destroyed)
        await Promise.race([once(reply.raw, 'socket'), once(socket, 'close')]);
      const sent = socket.destroyed ? Promise.resolve() : finished(reply.raw).catch(() => undefined);
      const release = await reserveFor(request);
      try {
        // A command is carried out even if its client has left, as any other is.
        if (socket.destroyed && request.method !== 'POST') return void reply.hijack();
        return await handler.call(this, request, reply);
      } finally {
        void sent.then(release);
      }
    };
  }

  /** Fastify serialises a reply whole, so it is given an empty one, whose text is then replaced. */
  #stream(route: RouteOptions): void {
    const bodies = new WeakMap<FastifyReply, Buffer | Readable>();
    route.preSerialization = async (request, reply, payload) => {
      const pieces = stringifyInPieces(payload);
      const [first, second] = [(await pieces.next()).value!, (await pieces.next()).value];
      if (second === undefined) bodies.set(reply, first);
      else {
        const body = Readable.from(paced([first, second], pieces), { objectMode: false });
        bodies.set(
          reply,
          body.on('error', (error) => {
            void this.workspace.integrity.report(damageIn(error));
            this.onFailure(error, request, reply);
          }),
        );
      }
      return {};
    };
    route.onSend = (_request, reply, payload, done) => {
      const body = bodies.get(reply);
      bodies.delete(reply);
      done(null, body ?? payload);
    };
  }
}

/** A fast client never makes the socket wait, so other requests get their turn between pieces. */
async function* paced(first: Buffer[], rest: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  yield* first.splice(0);
  for await (const piece of rest) {
    await setImmediate();
    yield piece;
  }
}
