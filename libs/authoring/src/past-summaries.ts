// A conversation's summaries, gated or not, each with the record as it stood then.
import type { Treatment } from '@palimpsest/checks';
import type { Message } from '@palimpsest/claude';
import {
  type Branch,
  type Candidate,
  checksOf,
  type Compaction,
  compactionId,
  type ConversationState,
  isCrossCheck,
  tailOf,
} from '@palimpsest/domain';
import { candidateMessage, type Charge, readingOf } from '@palimpsest/gate';
import { bodyAt, eventAt, type Workspace } from '@palimpsest/runtime';
import type { Recorded } from './recorded.js';

/** What a candidate's cross-checks found at the time. */
export interface PastCrossCheck {
  treatments: Treatment[];
  charges: Charge[];
  /** What it left out: an owed item's statement, with its revision, or a passage of the source. */
  omissions: { about?: number; text: string }[];
}

export interface PastSummary {
  compaction: string;
  /** Counted from 1. An ungated compaction has none. */
  attempt?: number;
  was: 'committed' | 'quarantined' | 'not-committed' | 'ungated';
  /** Absent where an ungated compaction's summary is not known. */
  message?: Message;
  covers: Branch;
  kept: Branch;
  state: ConversationState;
  crossCheck?: PastCrossCheck;
}

async function crossCheckOf(
  recorded: Recorded,
  compaction: Compaction,
  candidate: Candidate,
): Promise<PastCrossCheck | undefined> {
  let found: PastCrossCheck | undefined;
  for (const request of checksOf(compaction, candidate).filter(isCrossCheck)) {
    if (!request.answer || request.answer.outcome === 'error') return undefined;
    const { charges, missing, omitted, treatments } = await readingOf(recorded, request);
    found ??= { treatments: [], charges: [], omissions: [] };
    found.treatments.push(...treatments);
    found.charges.push(...charges);
    found.omissions.push(
      ...missing.map(({ about, statement }) => ({ about, text: statement })),
      ...omitted.map(({ why, quotation }) => ({ text: why ?? quotation?.text ?? '' })),
    );
  }
  return found;
}

/** Oldest first. */
export async function* pastSummaries({ streams }: Workspace, recorded: Recorded): AsyncIterable<PastSummary> {
  const stateAt = async (revision: number) =>
    (await streams.readAt(recorded.target, (await eventAt(recorded, revision)).envelope.position!)).state;
  for await (const page of recorded.events({ from: 0, to: recorded.revision, bodies: false })) {
    for (const { envelope } of page) {
      const revision = envelope.revision;
      const id = compactionId({ stream: recorded.target.stream, revision });
      if (envelope.type === 'compaction.ungated' && envelope.meta.resumes === undefined) {
        const { covers, kept } = envelope.meta;
        const message = (await bodyAt(recorded, revision)).get<Message['value']>('message');
        yield { compaction: id, was: 'ungated', message, covers, kept, state: await stateAt(revision) };
      }
      const compaction = recorded.state.compactions[revision];
      for (const [index, candidate] of compaction?.candidates.entries() ?? []) {
        const { covers, commit } = compaction!;
        const state = await stateAt(candidate.evaluation.screen ?? candidate.revision);
        yield {
          compaction: id,
          attempt: index + 1,
          was: candidate.quarantined ? 'quarantined' : commit ? 'committed' : 'not-committed',
          message: await candidateMessage(recorded, candidate.revision),
          covers,
          kept: tailOf(state.branch, covers),
          state,
          crossCheck: await crossCheckOf(recorded, compaction!, candidate),
        };
      }
    }
  }
}
