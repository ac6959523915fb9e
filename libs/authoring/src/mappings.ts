// Tells a contract's owner which mappings match nothing. It is worked out on reading, so appends pay nothing for it.
import { MappingUsage, type UnmatchedMapping } from '@palimpsest/checks';
import { type ContractVersionView, type ContractView, historyOf, readContract } from '@palimpsest/gate';
import { Problem } from '@palimpsest/problem';
import type { Caller, Workspace } from '@palimpsest/runtime';
import { setImmediate } from 'node:timers/promises';
import { recordedCalls } from './recorded.js';

export interface MappingReport {
  /** The conversations and the successful tool calls that were read. */
  conversations: number;
  calls: number;
  unmatched: UnmatchedMapping[];
  /** The tools that were called, and that the contract does not name. */
  otherTools: string[];
}

export interface InspectedContract extends ContractView {
  /** The latest version and the one in force have `mappings`. */
  versions: (ContractVersionView & { mappings?: MappingReport })[];
}

const MAX_CONVERSATIONS = 20;
const MAX_EVENTS = 500;

async function latestConversations({ projections }: Workspace, contract: string): Promise<string[]> {
  const rows = await projections
    .selectFrom('conversations')
    .select('id')
    .where(
      'id',
      'in',
      projections.selectFrom('event_terms').select('stream').where('term', '=', `under ${contract}`),
    )
    .where('source', '<>', 'qualification')
    .orderBy('position', 'desc')
    .limit(MAX_CONVERSATIONS)
    .execute();
  return rows.map(({ id }) => id);
}

/** Returns a contract, with how its mappings fare on the latest calls of its latest conversations. */
export async function inspectContract(
  workspace: Workspace,
  caller: Caller,
  id: string,
): Promise<InspectedContract> {
  const view = await readContract(workspace, caller, id);
  const current = view.versions.filter(({ status }) => status !== 'superseded');
  const usages = new Map(current.map((version) => [version, new MappingUsage(version.contract)]));
  let conversations = 0;
  for (const stream of await latestConversations(workspace, view.stream)) {
    try {
      const history = await historyOf(workspace, caller, stream);
      for await (const call of recordedCalls(history, Math.max(0, history.revision - MAX_EVENTS))) {
        for (const usage of usages.values()) usage.see(call);
        // SQLite's reads never give way by themselves, and the server's appends must not wait for these.
        await setImmediate();
      }
      conversations++;
    } catch (error) {
      // A conversation that is erased or damaged is not counted, and does not keep anyone from the contract.
      if (!(error instanceof Problem) || error.kind === 'unavailable') throw error;
    }
  }
  const versions = view.versions.map((version) => {
    const usage = usages.get(version);
    return { ...version, mappings: usage && { conversations, ...usage.result() } };
  });
  return { ...view, versions };
}
