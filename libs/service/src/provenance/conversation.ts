import { type ExportOptions, writeProvenance } from '@palimpsest/provenance/export.js';
import type { Caller } from '../caller.js';
import { readWholeSelection } from '../packets/read-selection.js';
import { selectStreams } from '../packets/selection.js';
import type { Workspace } from '../workspace.js';

/**
 * The PROV graph of a conversation, its subagents and all that they rely on, in pieces.
 * A refusal comes before the first piece. Events appended meanwhile are left out.
 */
export async function conversationProvenance(
  workspace: Workspace,
  caller: Caller,
  id: string,
  { format, shorthand }: Pick<ExportOptions, 'format' | 'shorthand'>,
): Promise<AsyncIterable<string>> {
  const { ledger } = workspace;
  const selection = await selectStreams(workspace, caller, { conversations: [id] });
  return writeProvenance(() => readWholeSelection(ledger, selection), {
    origin: ledger.origin,
    format,
    shorthand,
  });
}
