import { LRUCache } from 'lru-cache';
import { crc32 } from 'node:zlib';
import { type Dialect, HAS_BODY, IS_PACKED } from './log-schema.js';
import {
  type Attachment,
  type BodyRow,
  bytesOf,
  findAttachments,
  heldIn,
  isShared,
  layoutOf,
  PACK_FROM_BYTES,
  packBody,
  SALT_BYTES,
  unpackBody,
} from './packed-body.js';
import { packEnvelope } from './packed-envelope.js';
import { among, type Reads } from './reads.js';
import type { StoredEvent } from './store.js';

/**
 * Only conversations share attachments, and each only with itself. They are erased whole, so a row seldom has to
 * outlast the one that holds its attachment.
 */
const sharesAttachments = (stream: string): boolean => stream.startsWith('conv_');
const CACHED_STREAMS = 1000;

/** What a stream's rows say of their attachments, up to the revision `next`. It may be out of date after an erasure. */
interface StreamAttachments {
  next: number;
  /** The latest place of each attachment, by its length and checksum. */
  places: Map<string, [position: number, from: number]>;
  /** For a row that holds attachments, the rows that share them. */
  sharers: Map<number, Set<number>>;
}

/** An attachment that is about to be stored. */
type Pending = { position: number; from: number; bytes: Buffer };

export interface PackedEvents {
  /** The events, with `envelope`, `salt` and `body` in their stored forms. */
  events: StoredEvent[];
  /** The earlier rows whose attachments these share. The commit must not happen if one has been erased. */
  holders: number[];
}

/** Reads bodies one at a time, and packs events so that a conversation holds each attachment once. */
export class LogBodies {
  readonly #streams = new LRUCache<string, StreamAttachments>({ max: CACHED_STREAMS });
  readonly #queries;

  constructor(
    private readonly reads: Reads,
    dialect: Dialect,
  ) {
    const salt = dialect.asBytes('salt');
    const packed = `${salt} FROM log_events JOIN log_bodies USING (position) WHERE ${IS_PACKED}`;
    this.#queries = {
      row: `SELECT ${salt}, ${dialect.asBytes('body')} FROM log_bodies WHERE position = ? AND ${HAS_BODY}`,
      streamEnd: 'SELECT coalesce(max(revision) + 1, 0) FROM log_events WHERE stream = ?',
      ofStream: `SELECT position, ${packed} AND stream = ? AND revision >= ? AND revision < ? ORDER BY revision`,
      among: `SELECT position, stream, ${packed} AND position`,
    };
  }

  async #row(position: number): Promise<BodyRow | undefined> {
    const [row] = await this.reads.rows<[Buffer, Buffer]>(this.#queries.row, [position]);
    return row && { salt: row[0], body: row[1] };
  }

  /** Returns an event's salt and body, or undefined if any part of the body is absent. */
  async read(position: number): Promise<BodyRow | undefined> {
    let last: Buffer | undefined;
    // An erasure may have given the row a copy of its own since it was read, so it is read until it stays the same.
    for (let row; (row = await this.#row(position)) && !last?.equals(row.salt); last = row.salt) {
      const whole = await this.#unpack(position, row);
      if (whole) return whole;
    }
    return undefined;
  }

  async #unpack(position: number, row: BodyRow): Promise<BodyRow | undefined> {
    const layout = layoutOf(row.salt);
    if (!layout) return row;
    const holders = new Map<number, BodyRow | undefined>([[position, row]]);
    const shared: Buffer[] = [];
    for (const [, length, holder, from] of layout.attachments.filter(isShared)) {
      if (!holders.has(holder)) holders.set(holder, await this.#row(holder));
      const bytes = holders.get(holder) && heldIn(holders.get(holder)!, from);
      if (bytes?.length !== length) return undefined;
      shared.push(bytes);
    }
    return { salt: row.salt.subarray(0, SALT_BYTES), body: unpackBody(row.body, layout, shared) };
  }

  async pack(plain: readonly StoredEvent[]): Promise<PackedEvents> {
    const holders = new Set<number>();
    const pending = new Map<string, Pending>();
    const events: StoredEvent[] = [];
    for (const event of plain) {
      const { position, stream, revision, leaf } = event;
      let { salt, body } = event;
      if (body && body.length >= PACK_FROM_BYTES && salt?.length === SALT_BYTES) {
        const attachments = await this.#place(event, pending, holders);
        ({ salt, body } = packBody({ salt, body }, attachments));
      }
      events.push({ position, stream, revision, leaf, envelope: packEnvelope(event.envelope), salt, body });
    }
    return { events, holders: [...holders] };
  }

  /** Decides which of an event's attachments its row holds. One is shared only if every byte is the same. */
  async #place(
    { position, stream, body }: Pick<StoredEvent, 'position' | 'stream' | 'body'>,
    pending: Map<string, Pending>,
    holders?: Set<number>,
  ): Promise<Attachment[]> {
    const spans = findAttachments(body!);
    if (!sharesAttachments(stream) || spans.length === 0) return [];
    const stored = holders && (await this.#attachmentsOf(stream));
    const attachments: Attachment[] = [];
    for (const span of spans) {
      const bytes = bytesOf(body!, span);
      const checksum = crc32(bytes);
      const key = `${bytes.length} ${checksum}`;
      const near = pending.get(`${stream} ${key}`);
      const place = stored?.places.get(key);
      if (near?.bytes.equals(bytes)) {
        attachments.push([...span, near.position, near.from]);
      } else if (place && (await this.#holds(place, bytes))) {
        attachments.push([...span, ...place]);
        holders!.add(place[0]);
      } else {
        attachments.push([...span, checksum]);
        pending.set(`${stream} ${key}`, { position, from: span[0], bytes });
      }
    }
    return attachments;
  }

  async #holds([position, from]: [number, number], bytes: Buffer): Promise<boolean> {
    const row = await this.#row(position);
    return (row && heldIn(row, from)?.equals(bytes)) === true;
  }

  /** Reads only the layouts that the stream has gained since this was last asked. No index outlasts an erasure. */
  async #attachmentsOf(stream: string): Promise<StreamAttachments> {
    const known: StreamAttachments = this.#streams.get(stream) ?? {
      next: 0,
      places: new Map(),
      sharers: new Map(),
    };
    this.#streams.set(stream, known);
    const [end] = await this.reads.column<number>(this.#queries.streamEnd, [stream]);
    const rows = await this.reads.rows<[number, Buffer]>(this.#queries.ofStream, [stream, known.next, end!]);
    for (const [position, salt] of rows) {
      for (const attachment of layoutOf(salt)?.attachments ?? []) {
        if (isShared(attachment)) {
          const holder = attachment[2];
          known.sharers.set(holder, (known.sharers.get(holder) ?? new Set<number>()).add(position));
        } else known.places.set(`${attachment[1]} ${attachment[2]}`, [position, attachment[0]]);
      }
    }
    known.next = end!;
    return known;
  }

  /**
   * Sorts the rows that are to be erased. Those with attachments come newest first, so that a row goes before the one
   * whose attachment it shares.
   */
  async sortForErasure(positions: readonly number[]) {
    const packed = await among<[number, string, Buffer]>(this.reads, this.#queries.among, positions);
    const attached = packed
      .filter(([, , salt]) => layoutOf(salt)?.attachments.length)
      .map(([position, stream]) => ({ position, stream }))
      .sort((a, b) => b.position - a.position);
    // The streams are read now, so that little is left to read while appends wait.
    for (const stream of new Set(attached.map((row) => row.stream))) {
      this.#streams.delete(stream);
      await this.#attachmentsOf(stream);
    }
    const taken = new Set(attached.map(({ position }) => position));
    return { attached, others: positions.filter((position) => !taken.has(position)) };
  }

  /**
   * Yields each row that shares an attachment of `holder`, packed again with copies of its own. The caller keeps
   * appends out from before this until the holder is erased.
   */
  async *heirsOf(holder: {
    position: number;
    stream: string;
  }): AsyncIterable<BodyRow & { position: number }> {
    const { stream } = holder;
    for (const position of (await this.#attachmentsOf(stream)).sharers.get(holder.position) ?? []) {
      const plain = position === holder.position ? undefined : await this.read(position);
      if (!plain) continue;
      const attachments = await this.#place({ position, stream, body: plain.body }, new Map());
      yield { position, ...packBody(plain, attachments) };
      this.#streams.delete(stream);
    }
  }
}
