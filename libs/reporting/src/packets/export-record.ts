// What the ledger records of an export: its cases, its purpose and recipient, and a failure.
import type { Draft } from '@palimpsest/domain';
import { CASES_AN_EVENT, casesOf, readingWrite } from '@palimpsest/identity';
import { NO_STREAM, type Receipt, type StreamWrite } from '@palimpsest/ledger';
import { Problem } from '@palimpsest/problem';
import { type Caller, damageIn, newStream, toNewEvent, type Workspace } from '@palimpsest/runtime';
import { type Criteria, suggestedStreams } from './choose.js';

export interface ExportTerms {
  /** The purpose and the recipient are recorded in the ledger and shown in the packet, even a redacted one. */
  purpose?: string;
  recipient?: string;
}

/** An export's event names as many cases as fit. Readings of its stream name the rest, in the same append. */
function exportWrites(
  workspace: Workspace,
  caller: Caller,
  { stream, scope, cases }: { stream: string; scope: string; cases: readonly string[] },
  draft: Draft<'packet.exported' | 'packet.failed'>,
): StreamWrite[] {
  const [named, rest] = [cases.slice(0, CASES_AN_EVENT), cases.slice(CASES_AN_EVENT)];
  const events = [toNewEvent({ ...draft, subjects: named.length > 0 ? named : undefined })];
  const own = { stream, scope, expected: NO_STREAM, events };
  if (rest.length === 0) return [own];
  return [readingWrite(workspace, caller, scope, { view: 'packet', of: stream }, rest), own];
}

/** Records an export. The receipt is of another stream if the caller's idempotency key was used before. */
export const recordExport = (
  workspace: Workspace,
  caller: Caller,
  ...write: [Parameters<typeof exportWrites>[2], Draft<'packet.exported'>]
): Promise<Receipt> => workspace.streams.append(caller, exportWrites(workspace, caller, ...write));

const failure = (error: unknown, { purpose, recipient }: ExportTerms): Draft<'packet.failed'> => ({
  type: 'packet.failed',
  meta: { code: error instanceof Problem ? error.code : 'interrupted' },
  body: { purpose, recipient },
});

/** Records an export that damage stopped before it began, in each scope that it asked for. */
export async function recordRefusal(
  workspace: Workspace,
  caller: Caller,
  request: Criteria & ExportTerms,
  error: unknown,
): Promise<void> {
  if (damageIn(error).length === 0) return;
  await workspace.integrity.report(damageIn(error));
  for (const [scope, streams] of await suggestedStreams(workspace, caller, request)) {
    const cases = await casesOf(
      workspace,
      streams.map((stream) => ({ scope, stream })),
    );
    const target = { stream: newStream('export'), scope, cases };
    const writes = exportWrites(workspace, caller, target, failure(error, request));
    await workspace.streams.append({ ...caller, idempotency: undefined }, writes);
  }
}

/** Records that an export which is on the record did not finish. */
export async function recordFailure(
  workspace: Workspace,
  caller: Caller,
  { stream, scope, cases }: Parameters<typeof exportWrites>[2],
  terms: ExportTerms,
  error: unknown,
): Promise<void> {
  await workspace.integrity.report(damageIn(error));
  const subjects = cases.length > 0 ? cases.slice(0, CASES_AN_EVENT) : undefined;
  const events = [toNewEvent({ ...failure(error, terms), subjects })];
  await workspace.streams.append({ ...caller, idempotency: undefined }, [
    { stream, scope, expected: 'any', events },
  ]);
}
