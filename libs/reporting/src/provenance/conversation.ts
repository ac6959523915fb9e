import { type ExportOptions, writeProvenance } from '@palimpsest/provenance';
import type { Caller, Workspace } from '@palimpsest/runtime';
import { readSelection } from '../packets/read-selection.js';
import { selectStreams } from '../packets/selection.js';

/**
 * Streams the PROV graph of a conversation, its subagents and all that they rely on. A refusal comes before
 * the first piece. Events appended meanwhile are left out.
 */
export async function conversationProvenance(
  workspace: Workspace,
  caller: Caller,
  id: string,
  { format, shorthand }: Pick<ExportOptions, 'format' | 'shorthand'>,
): Promise<AsyncIterable<string>> {
  const { ledger } = workspace;
  const selection = await selectStreams(workspace, caller, { conversations: [id] });
  return writeProvenance(() => readSelection(ledger, selection), {
    origin: ledger.origin,
    format,
    shorthand,
  });
}
