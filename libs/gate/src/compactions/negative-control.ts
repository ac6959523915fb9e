// The negative control tests a model and platform, so its first result is recorded for later compactions.
import { type Configuration, hasThinking, type Message } from '@palimpsest/claude';
import { type Compaction, type NegativeOutcome, type Request, SYSTEM } from '@palimpsest/domain';
import type { EventRef } from '@palimpsest/ledger';
import {
  bodyOf,
  eventAt,
  namedStream,
  type RecalledEvent,
  storedEvents,
  toNewEvent,
} from '@palimpsest/runtime';
import { configurationAt } from '../conversations/configuration.js';
import type { ConversationTransaction } from '../conversations/resolve.js';
import { buildRequest } from './build-request.js';

/** Returns the stream of a model and platform. A qualification's trial has none, and runs every control itself. */
export const modelStream = (
  { ledger, scope, state }: ConversationTransaction,
  { model, platform }: Configuration,
): string | undefined =>
  state.trial ? undefined : namedStream(ledger, 'model', scope, JSON.stringify([model, platform]));

/** Returns the recorded result for the compaction's model and platform. A result never changes. */
export async function recordedNegative(
  { ledger }: ConversationTransaction,
  { model: stream }: Compaction,
): Promise<EventRef | undefined> {
  return stream && (await ledger.streamHead(stream)) ? { stream, revision: 0 } : undefined;
}

/** Records a negative control's result for its model and platform, if it is their first. */
export async function shareNegative(
  transaction: ConversationTransaction,
  compaction: Compaction,
  asked: RecalledEvent<'compaction.requested'>,
  { outcome, ...found }: { outcome: NegativeOutcome; detail: string; requestId?: string },
): Promise<void> {
  const { scope, stream, otherWrites } = transaction;
  if (!compaction.model || (await recordedNegative(transaction, compaction))) return;
  if (outcome === 'not-applicable' && !(await carriedOwnThinking(transaction, compaction, asked))) return;
  const { model, platform } = await configurationAt(transaction, compaction.configuration);
  const meta = { compaction: compaction.revision, request: { stream, revision: asked.envelope.revision } };
  const event = toNewEvent({ type: 'model.tested', outcome, meta, body: { model, platform, ...found } });
  otherWrites.push({ stream: compaction.model, scope, expected: -1, events: [{ ...event, actor: SYSTEM }] });
}

/** The check does not cover another model's thinking, so only this model's own can show that it runs none. */
async function carriedOwnThinking(
  transaction: ConversationTransaction,
  compaction: Compaction,
  asked: RecalledEvent<'compaction.requested'>,
): Promise<boolean> {
  const firstKept = asked.envelope.meta.tail?.spans[0]?.[0] ?? -1;
  const { request } = await buildRequest(transaction, compaction, asked);
  return firstKept > compaction.configuration && hasThinking(request.get('messages')?.items() as Message[]);
}

/** Returns what a transport verdict must say of a negative control that it did not run, or that did not apply. */
export async function negativeRemark(
  { ledger }: ConversationTransaction,
  controls: Request[],
): Promise<string | undefined> {
  const notApplicable =
    'The negative control is not applicable: the API accepts altered history on this model, so the positive control shows only that the request is accepted.';
  const relied = controls.find(({ negative }) => negative)?.negative;
  if (!relied)
    return controls.some(({ answer }) => answer?.outcome === 'not-applicable') ? notApplicable : undefined;
  const event = await eventAt<'model.tested'>(storedEvents(ledger, relied.stream), relied.revision);
  const { outcome, position, recordedAt = '' } = event.envelope;
  const result = outcome === 'pass' ? 'The negative control passed.' : notApplicable;
  return `${result} That result is from an earlier compaction on ${bodyOf(event).value.model} and this platform (event ${position}, ${recordedAt.slice(0, 10)}).`;
}
