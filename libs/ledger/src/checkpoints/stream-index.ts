// An inclusion proof shows that an event is genuine, not that it is its stream's last: whoever deleted
// a revocation's row would undo it. So each stream's head is kept in a hash trie under one MAC. The trie
// is brought up to date with each checkpoint, and may lag or be lost: the log gives whatever it lacks.
import { INDEX_ROOT, type IndexChange, type LogReader } from '@palimpsest/store';
import { hash } from 'node:crypto';
import type { ChainHead } from '../chain.js';
import type { LedgerKeys } from '../keys/keys.js';

/** Streams are spread by four hex digits of their name's hash, one for each level. */
const DEPTH = 4;
const TOP = '/';
const STREAMS_AT_ONCE = 16;

/** An inner node maps a digit to its child's digest; a bucket maps a stream to its head. */
type Node = Map<string, string | ChainHead>;

const digest = (text: string): string => hash('sha256', text, 'base64');
const bucketOf = (stream: string): string => TOP + hash('sha256', stream, 'hex').slice(0, DEPTH);
const pathsTo = (bucket: string): string[] => [...bucket].map((_, at) => bucket.slice(0, at + 1));

/** The part of the trie that has been read and checked, as of the log's first `size` events. */
class Trie {
  readonly size: number = 0;
  readonly nodes = new Map<string, Node>();
  readonly #top: string | undefined;

  /** A root that is missing or false gives the trie of no events. */
  constructor(
    root: string | undefined,
    private readonly keys: LedgerKeys | undefined,
  ) {
    const [, size, top] = /^(\d{1,15}) (\S+) \S+$/.exec(root ?? '') ?? [];
    if (!top || (keys && root !== this.root(Number(size), top))) return;
    this.size = Number(size);
    this.#top = top;
  }

  root(size: number, top: string): string {
    return `${size} ${top} ${this.keys!.mac('stream-index', `${size} ${top}`).toString('base64')}`;
  }

  /** Loads the nodes on the way to a bucket. Returns false if one does not match the digest in its parent. */
  open(bucket: string, rows: ReadonlyMap<string, string>): boolean {
    let due: unknown = this.#top;
    for (const path of pathsTo(bucket)) {
      if (!this.nodes.has(path)) {
        const text = due === undefined ? '[]' : rows.get(path);
        if (text === undefined || (due !== undefined && digest(text) !== due)) return false;
        this.nodes.set(path, new Map(JSON.parse(text) as [string, string | ChainHead][]));
      }
      due = this.nodes.get(path)!.get(bucket.charAt(path.length));
    }
    return true;
  }
}

function* inBatches<T>(items: readonly T[]): Iterable<T[]> {
  for (let at = 0; at < items.length; at += STREAMS_AT_ONCE) yield items.slice(at, at + STREAMS_AT_ONCE);
}

/**
 * Looks streams up in the index. Each head is as of a log size between `oldest` and `newest`. A stream that had no
 * events then is absent.
 */
export async function indexedHeads(log: LogReader, keys: LedgerKeys | undefined, streams: readonly string[]) {
  const found = { oldest: Infinity, newest: 0, heads: new Map<string, ChainHead>() };
  for (const batch of inBatches(streams)) {
    const buckets = batch.map(bucketOf);
    const rows = await log.indexNodes([...new Set([INDEX_ROOT, ...buckets.flatMap(pathsTo)])]);
    const trie = new Trie(rows.get(INDEX_ROOT), keys);
    const size = buckets.every((bucket) => trie.open(bucket, rows)) ? trie.size : 0;
    found.oldest = Math.min(found.oldest, size);
    found.newest = Math.max(found.newest, size);
    batch.forEach((stream, at) => {
      const head = trie.nodes.get(buckets[at]!)?.get(stream);
      if (size > 0 && typeof head === 'object') found.heads.set(stream, head);
    });
  }
  return found;
}

/** Returns the rows that bring the trie up to date, or that empty it if it is damaged, so that it is built again. */
export async function indexChange(
  log: LogReader,
  keys: LedgerKeys,
  movedSince: (size: number) => Promise<{ size: number; moved: ChainHead[] }>,
): Promise<IndexChange> {
  const after = (await log.indexNodes([INDEX_ROOT])).get(INDEX_ROOT);
  const trie = new Trie(after, keys);
  const { size, moved } = await movedSince(trie.size);
  const nodes = new Map<string, string>();
  if (moved.length === 0) return { after, nodes };

  for (const batch of inBatches(moved)) {
    const buckets = batch.map(({ stream }) => bucketOf(stream));
    const unread = [...new Set(buckets.flatMap(pathsTo))].filter((path) => !trie.nodes.has(path));
    const rows = await log.indexNodes(unread);
    for (const [at, bucket] of buckets.entries()) {
      if (!trie.open(bucket, rows)) return { after, nodes: nodes.set(INDEX_ROOT, '') };
      trie.nodes.get(bucket)!.set(batch[at]!.stream, batch[at]!);
    }
  }
  // In reverse order of their paths, children come before their parents.
  for (const path of [...trie.nodes.keys()].sort().reverse()) {
    const text = JSON.stringify([...trie.nodes.get(path)!]);
    nodes.set(path, text);
    trie.nodes.get(path.slice(0, -1))?.set(path.slice(-1), digest(text));
  }
  return { after, nodes: nodes.set(INDEX_ROOT, trie.root(size, digest(nodes.get(TOP)!))) };
}
