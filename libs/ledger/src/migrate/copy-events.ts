import { Problem } from '@palimpsest/problem';
import { damaged, type LogStore, type StoredHead } from '@palimpsest/store';
import { type Frontier, leafHash, type TreeHead, type TreeNode } from '@palimpsest/tlog';
import { isStoredLevel } from '../checkpoints/stored-tree.js';

export interface EventCopy {
  /** The target's tree, which grows with the copy, and the MAC of its head. */
  tree: Frontier;
  after: Buffer | null;
  end: TreeHead;
  /** Returns the head for `tree` as it is at the time of the call. */
  sign: () => StoredHead;
  onProgress?: (done: number, total: number) => void;
}

/** Copies events with their bodies, and makes their tree again. Refuses unless they give the root of `end`. */
export async function copyEvents(
  source: LogStore,
  target: LogStore,
  { tree, after, end, sign, onProgress }: EventCopy,
): Promise<void> {
  for await (const events of source.log.events({ from: tree.size, to: end.size, bodies: true })) {
    const nodes: TreeNode[] = [];
    for (const { envelope } of events)
      tree.append(leafHash(envelope), (node) => isStoredLevel(node.level) && nodes.push(node));
    const head = sign();
    await target.append({ after, head, events, nodes, receipts: [] }, () => {
      const message = 'Another process is writing to the new store. Let it finish.';
      throw new Problem('precondition', 'target-in-use', message);
    });
    after = head.mac;
    onProgress?.(tree.size, end.size);
  }
  if (tree.size !== end.size || !tree.root().equals(end.root))
    throw damaged('history-rewritten', "The events do not give the ledger's root, so the copy was given up");
}
