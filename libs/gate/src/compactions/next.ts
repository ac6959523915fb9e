import {
  awaitedRequests,
  type ProbePurpose,
  type Request,
  commitViolation,
  type Compaction,
  type ControlKind,
  type Examination,
  isSummary,
  type RecoveryCause,
  type Remedy,
  type RequestKind,
} from '@palimpsest/domain';
import type { RawJson } from '@palimpsest/json';
import { bodyOf, eventAt, recallEvent } from '@palimpsest/runtime';
import type { ConversationHistory } from '../conversations/materials.js';
import { buildRequest } from './build-request.js';

/** Each request may carry the whole source, so one reply lists only so many, and no more once they are this long. */
const MAX_AT_ONCE = 8;
const MAX_CHARACTERS_AT_ONCE = 8 * 1024 * 1024;

export interface NextRequest {
  kind: RequestKind;
  control?: ControlKind;
  /** What a probe is for. */
  purpose?: ProbePurpose | 'recall';
  /** Send this to Claude unchanged, with these betas, and post the answer to `postTo`. */
  request: RawJson;
  betas: string[];
  postTo: string;
  /** The revision that issued it. */
  issued: number;
  /** Seconds to wait first. */
  retryAfter?: number;
}

/** The requests in `also` may be sent at the same time, and otherwise come up in their turn. */
export type NextRequests = NextRequest & { also?: NextRequest[] };

/** What the app does now. */
export type Next =
  | NextRequests
  | { kind: 'commit'; postTo: string }
  | { kind: 'wait'; reason: string; until: string }
  | { kind: 'done'; outcome: 'committed' }
  | {
      kind: 'done';
      outcome: 'recovered';
      cause: RecoveryCause;
      detail: string;
      remedy?: Remedy;
      escalated: boolean;
    };

export async function nextFor(
  history: ConversationHistory,
  compaction: Compaction,
  id: string,
  now: Date,
): Promise<Next> {
  const { commit, recovery } = compaction;
  if (commit) return { kind: 'done', outcome: 'committed' };
  if (recovery) {
    const event = await eventAt<'compaction.recovered'>(history, recovery.revision);
    const halted = compaction.requests.find(({ answer }) => answer?.remedy === 'halt');
    const remedy = (halted ?? compaction.requests.findLast(isSummary))?.answer?.remedy;
    const escalated = event.envelope.meta.escalated ?? false;
    return {
      kind: 'done',
      outcome: 'recovered',
      cause: recovery.cause,
      ...bodyOf(event).value,
      remedy,
      escalated,
    };
  }
  const route = `/v1/compactions/${id}`;
  const postTo = (kind: RequestKind): string => `${route}/${kind === 'summary' ? 'attempts' : 'probes'}`;
  const requests = await nextRequests(history, compaction, awaitedRequests(compaction), { postTo, now });
  if (requests) return requests;
  const violation = commitViolation(history.state, compaction);
  return violation
    ? { kind: 'wait', reason: `It waits for a person. ${violation.message}`, until: compaction.expiresAt }
    : { kind: 'commit', postTo: `${route}/commit` };
}

interface Asking {
  postTo: (kind: RequestKind) => string;
  now: Date;
}

export async function nextRequests(
  history: ConversationHistory,
  compaction: Examination,
  awaited: Request[],
  asking: Asking,
): Promise<NextRequests | undefined> {
  const requests: NextRequest[] = [];
  let characters = 0;
  for (const request of awaited.slice(0, MAX_AT_ONCE)) {
    const next = await nextRequest(history, compaction, request, asking);
    requests.push(next);
    if ((characters += next.request.text.length) > MAX_CHARACTERS_AT_ONCE) break;
  }
  const [first, ...also] = requests;
  return first && { ...first, also: also.length > 0 ? also : undefined };
}

async function nextRequest(
  history: ConversationHistory,
  compaction: Examination,
  { revision: issued, kind, control, purpose }: Request,
  { postTo, now }: Asking,
): Promise<NextRequest> {
  const event = await recallEvent<'compaction.requested'>(history, issued);
  const { meta, recordedAt = '' } = event.envelope;
  // A clock that has stepped back must not lengthen the wait.
  const from = Math.max(now.getTime(), Date.parse(recordedAt) || 0);
  const wait = Math.ceil((Date.parse(meta.notBefore ?? '') - from) / 1000);
  return {
    kind,
    control,
    purpose: kind === 'probe' ? (purpose ?? 'recall') : undefined,
    ...(await buildRequest(history, compaction, event)),
    postTo: `${postTo(kind)}?request=${issued}`,
    issued,
    retryAfter: wait > 0 ? wait : undefined,
  };
}
