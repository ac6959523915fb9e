import { hasCode } from '@palimpsest/problem';
import { damaged, type LogReader } from '@palimpsest/store';
import {
  checkConsistency,
  checkInclusion,
  Frontier,
  HASH_BYTES,
  nodeHash,
  type NodeId,
  proveConsistency,
  proveInclusion,
  type ReadNodes,
  subtrees,
  type TreeHead,
} from '@palimpsest/tlog';
import { LRUCache } from 'lru-cache';
import type { Head } from './head.js';

/** Every fourth level is stored: one inner hash for 15 events. The rest come from at most 8 stored ones. */
const LEVEL_STEP = 4;
const TILE_WIDTH = 2 ** LEVEL_STEP;

export const isStoredLevel = (level: number): boolean => level % LEVEL_STEP === 0;

/** Reads nodes that are already committed, fetching each run of 16 stored hashes once. */
export function storedNodes(log: LogReader): ReadNodes {
  return async (nodes) => {
    const known = new Map<number, Map<number, Buffer>>();
    const levelOf = (level: number) => known.get(level) ?? known.set(level, new Map()).get(level)!;

    const tiles = new Map<string, [level: number, from: number]>();
    for (const { level, index } of nodes) {
      const above = level % LEVEL_STEP;
      const from = Math.floor((index * 2 ** above) / TILE_WIDTH) * TILE_WIDTH;
      tiles.set(`${level - above} ${from}`, [level - above, from]);
    }
    const reads = [...tiles.values()].map(([level, from]) => log.nodes(level, from, from + TILE_WIDTH));
    for (const { level, index, hash } of (await Promise.all(reads)).flat()) levelOf(level).set(index, hash);

    const hashOf = ({ level, index }: NodeId): Buffer => {
      let hash = levelOf(level).get(index);
      if (hash?.length === HASH_BYTES) return hash;
      if (isStoredLevel(level)) {
        const position = index * 2 ** level;
        throw damaged('tree-altered', `The stored tree lacks a hash at event ${position}`, { position });
      }
      hash = nodeHash(
        hashOf({ level: level - 1, index: index * 2 }),
        hashOf({ level: level - 1, index: index * 2 + 1 }),
      );
      levelOf(level).set(index, hash);
      return hash;
    };
    return nodes.map(hashOf);
  };
}

export async function frontierAt(log: LogReader, size: number): Promise<Frontier> {
  return Frontier.fromBytes(size, Buffer.concat(await storedNodes(log)(subtrees(0, size))))!;
}

/** A subtree's hash never changes, and the proofs of neighbours share most of theirs. */
const provenNodes = new WeakMap<LogReader, LRUCache<number, Buffer>>();
const PROVEN_NODES = 8192;
const cacheKey = ({ level, index }: NodeId): number => index * 64 + level;

/** The head holds the hashes of its largest subtrees, so damage under one never hinders a proof under another. */
function peaksOf({ size, frontier }: Head): Map<number, Buffer> {
  const bytes = frontier.toBytes();
  return new Map(
    subtrees(0, size).map((node, at) => [
      cacheKey(node),
      bytes.subarray(at * HASH_BYTES, (at + 1) * HASH_BYTES),
    ]),
  );
}

/** Proves at once that consecutive leaves stand in the tree from the position `from` on. */
export async function areInTree(
  log: LogReader,
  leaves: Buffer[],
  from: number,
  tree: Head,
): Promise<boolean> {
  const overlaps = ({ level, index }: NodeId) =>
    index * 2 ** level < from + leaves.length && (index + 1) * 2 ** level > from;
  const childrenOf = ({ level, index }: NodeId): [NodeId, NodeId] => [
    { level: level - 1, index: index * 2 },
    { level: level - 1, index: index * 2 + 1 },
  ];
  const siblingsUnder = (node: NodeId): NodeId[] => {
    if (!overlaps(node)) return [node];
    const width = 2 ** node.level;
    const isCovered = node.index * width >= from && (node.index + 1) * width <= from + leaves.length;
    return isCovered ? [] : childrenOf(node).flatMap(siblingsUnder);
  };
  const tops = subtrees(0, tree.size).filter(overlaps);
  const siblings = await storedNodes(log)(tops.flatMap(siblingsUnder)).catch((error: unknown) => {
    if (!hasCode(error, 'tree-altered')) throw error;
  });
  if (!siblings) return false;
  // This walk meets the siblings in the order in which they were listed.
  let used = 0;
  const hashOf = (node: NodeId): Buffer => {
    if (!overlaps(node)) return siblings[used++]!;
    if (node.level === 0) return leaves[node.index - from]!;
    const [left, right] = childrenOf(node);
    return nodeHash(hashOf(left), hashOf(right));
  };
  const peaks = peaksOf(tree);
  return tops.every((top) => hashOf(top).equals(peaks.get(cacheKey(top))!));
}

export async function isInTree(log: LogReader, leaf: Buffer, position: number, tree: Head): Promise<boolean> {
  if (!(position >= 0 && position < tree.size)) return false;
  if (!provenNodes.has(log)) provenNodes.set(log, new LRUCache({ max: PROVEN_NODES }));
  const proven = provenNodes.get(log)!;
  const own = cacheKey({ level: 0, index: position });
  if (proven.get(own)?.equals(leaf)) return true;
  const read = new Map([[own, leaf]]);
  const [proof] = await proveInclusion([position], tree.size, async (nodes) => {
    const peaks = peaksOf(tree);
    const known = nodes.map((node) => proven.get(cacheKey(node)) ?? peaks.get(cacheKey(node)));
    const missing = nodes.filter((_, at) => !known[at]);
    for (const [at, hash] of (await storedNodes(log)(missing)).entries())
      read.set(cacheKey(missing[at]!), hash);
    return nodes.map((node, at) => known[at] ?? read.get(cacheKey(node))!);
  });
  if (!checkInclusion(leaf, position, tree, proof!)) return false;
  for (const [key, hash] of read) proven.set(key, hash);
  return true;
}

export async function isPrefix(log: LogReader, older: TreeHead, newer: TreeHead): Promise<boolean> {
  return checkConsistency(older, newer, await proveConsistency(older.size, newer.size, storedNodes(log)));
}
