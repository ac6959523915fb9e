import type { SourceMessage } from '@palimpsest/checks';
import type { Branch, Span } from '@palimpsest/domain';
import { type History, historyOf, messageEnvelopes, readMessages } from '@palimpsest/gate';
import { Problem } from '@palimpsest/problem';
import { type Caller, eventAt, type Workspace } from '@palimpsest/runtime';

const PAGE_BYTES = 4 * 1024 * 1024;

export interface BranchMessage extends SourceMessage {
  /** It carries a repair's pins, which are the ledger's words. With `via`, it carries nothing else. */
  pins?: true;
}

export interface BranchPage {
  /** The messages are in the order in which they are sent to the model. */
  messages: BranchMessage[];
  /** The number of messages on the whole branch. */
  count: number;
  /** The cursor of the messages before these. */
  next: string | null;
}

/**
 * Returns the last messages before the revision `cursor`, on the branch as it is now or was at position `at`.
 */
export async function readBranchPage(
  workspace: Workspace,
  caller: Caller,
  id: string,
  { at, ...page }: { at?: number; cursor?: number; limit?: number } = {},
): Promise<BranchPage> {
  const history = await historyOf(workspace, caller, id, at);
  return branchPageOf(history, history.state.branch, page, (revisions) =>
    fitting(workspace, history.stream, revisions),
  );
}

/** `fit` returns as many of the last turns as may be sent together. */
export async function branchPageOf(
  history: History,
  branch: Branch,
  { cursor = Infinity, limit = 50 }: { cursor?: number; limit?: number },
  fit = (revisions: number[]) => Promise.resolve(revisions),
): Promise<BranchPage> {
  const revisions = await lastTurns(history, branch, cursor, limit + 1);
  const shown = await fit(revisions.slice(-limit));
  const more = revisions.length > shown.length;
  const [first = Infinity] = shown;
  const spans = clip(branch.spans, first, revisions.at(-1) ?? -1);
  const messages = await readMarked(history, { ...branch, summary: more ? null : branch.summary, spans });
  return { messages, count: branch.count, next: more ? String(first) : null };
}

/** Returns as many of the last turns as fit a page, to within a half. The last one always does. */
async function fitting(workspace: Workspace, stream: string, revisions: number[]): Promise<number[]> {
  if (revisions.length <= 1) return revisions;
  const { total } = await workspace.ledger.bodySizes({
    stream,
    from: revisions[0]!,
    to: revisions.at(-1)! + 1,
  });
  return total <= PAGE_BYTES ? revisions : fitting(workspace, stream, revisions.slice(revisions.length >> 1));
}

export async function readMarked(history: History, part: Branch): Promise<BranchMessage[]> {
  const pins = new Set(
    (await messageEnvelopes(history, part)).flatMap(({ meta, revision }) =>
      meta.pins === undefined ? [] : revision,
    ),
  );
  return (await readMessages(history, part)).map((message) =>
    pins.has(message.revision) ? { ...message, pins: true } : message,
  );
}

const clip = (spans: readonly Span[], from: number, to: number): Span[] =>
  spans
    .map(([first, last]): Span => [Math.max(first, from), Math.min(last, to)])
    .filter(([first, last]) => first <= last);

/** Walks back from the end of the branch, so that it reads little more than it returns. */
async function lastTurns(history: History, branch: Branch, before: number, most: number): Promise<number[]> {
  const revisions: number[] = [];
  for (const [first, last] of clip(branch.spans, 0, before - 1).reverse()) {
    for (let to = last; to >= first && revisions.length < most; to -= most) {
      const window = { ...branch, spans: clip([[to - most + 1, to]], first, last) };
      revisions.unshift(...(await messageEnvelopes(history, window)).map(({ revision }) => revision));
    }
  }
  return revisions.slice(-most);
}

/** Returns one message or summary, whether or not it is on the branch. */
export async function readMessage(
  workspace: Workspace,
  caller: Caller,
  id: string,
  revision: number,
): Promise<BranchMessage> {
  const history = await historyOf(workspace, caller, id);
  const { envelope } = await eventAt(history, revision, { bodies: false });
  const isSummary =
    envelope.type === 'compaction.committed' ||
    (envelope.type === 'compaction.ungated' && envelope.meta.summarised);
  const part: Branch = {
    summary: isSummary ? revision : null,
    spans: isSummary ? [] : [[revision, revision]],
    count: 1,
  };
  const [message] = await readMarked(history, part);
  if (!message)
    throw new Problem('not-found', 'no-message', `The event at revision ${revision} is no message.`);
  return message;
}
