import { type Draft, sizeOf } from '@palimpsest/domain';
import { type Ledger, noticesOf } from '@palimpsest/ledger';
import {
  formatContents,
  PACKET_FORMAT,
  type PacketSource,
  PAYLOAD_FILES,
  type PinnedStream,
  writePacket,
} from '@palimpsest/packet';
import { invalidField, Problem } from '@palimpsest/problem';
import { MAPPING_VERSION } from '@palimpsest/provenance';
import {
  type Caller,
  gatherCosignatures,
  newStream,
  Records,
  timestampsCovering,
  type Workspace,
} from '@palimpsest/runtime';
import { isSignedBy, parseCheckpoint, parseNote, type VerifierKey } from '@palimpsest/tlog';
import { createHash } from 'node:crypto';
import type { Writable } from 'node:stream';
import { reportFiles } from '../report/files.js';
import { checkBodies, readSelection, readSelectionBytes } from './read-selection.js';
import { earlierExport, exportChanged } from './earlier-export.js';
import { type ExportTerms, recordExport, recordFailure, recordRefusal } from './export-record.js';
import { type Selection, type SelectionRequest, selectStreams } from './selection.js';

export interface ExportRequest extends SelectionRequest, ExportTerms {
  /** An earlier checkpoint of this ledger, which the recipient wants to check the packet against. */
  since?: string;
  onProgress?: (done: number, total: number) => void;
}

export interface ExportedPacket {
  /** The export's stream, and its event's position. */
  id: string;
  position: number;
  scope: string;
  /** The conversations, subagents and app streams that were chosen. */
  chosen: string[];
  events: number;
  withheld: number;
  erased: number;
  /** The size of the packet's checkpoint. */
  size: number;
}

const MAX_TEXT_CHARACTERS = 1000;

/** What stopped an export may also stop the record of that, and the first cause is the one to tell. */
const keepCause = (): void => undefined;

/**
 * Records the export, then streams its zip and ends `output`. A refusal leaves `output` untouched.
 * Damage refuses it, and is recorded as a failed export. One that fails later stays on the record beside its
 * failure, since part of it may have left.
 * A repeated idempotency key gets the first export again, and records nothing.
 */
export async function exportPacket(
  workspace: Workspace,
  caller: Caller,
  request: ExportRequest,
  output: Writable,
): Promise<ExportedPacket> {
  const { ledger } = workspace;
  checkTexts(request);
  const sinceSize = request.since === undefined ? undefined : await sizeOfOwn(ledger, request.since);
  const earlier = await earlierExport(ledger, caller);
  const selection = await selectStreams(workspace, caller, request, earlier)
    .then((selected) => checkBodies(ledger, selected).then(() => selected))
    .catch(async (error: unknown) => {
      await recordRefusal(workspace, caller, request, error).catch(keepCause);
      throw error;
    });
  const { scope, streams, results, titles } = selection;
  const redacted = request.redact === true;
  const files = PAYLOAD_FILES.map(({ path }) => path);
  const contents = formatContents({ format: PACKET_FORMAT, scope, redacted, files, streams });

  const event = exportEvent(request, selection, contents);
  if (earlier && earlier.contents !== event.meta.contents) throw exportChanged();

  const write = { stream: newStream('export'), scope, cases: selection.cases };
  const { stream: id, position, leaf } = await recordExport(workspace, caller, write, event);
  // Another request with the same key got there first.
  if (id !== write.stream && !earlier) return exportPacket(workspace, caller, request, output);
  const checkpoint = await ledger.checkpoint();
  const own: PinnedStream = { stream: id, revision: 0, leaf, role: 'supporting', withheld: [] };
  const all = { order: [...selection.order, own] };

  const { envelope: exported } = await Records.of(ledger).event(id, 0);
  const succession = await ledger.succession();
  const notices = noticesOf(succession);
  const source = {
    ledger: signingWith(ledger, succession.keyAt(selection.size)),
    notices,
    timestamps: await timestampsCovering(ledger, selection.span, checkpoint.size),
    cosignatures: await gatherCosignatures(ledger, checkpoint),
    exported,
    redacted,
    contents,
    checkpoint,
    sinceSize,
    results,
    report: reportFiles(ledger, {
      streams: [...streams, own],
      results,
      titles,
      exported,
      checkpoint,
      redacted,
      notices,
    }),
    events: () => readSelection(ledger, all),
    eventBytes: (bodies: boolean) => readSelectionBytes(ledger, all, bodies),
  };
  try {
    await writePacket(source, output, (path) => request.onProgress?.(files.indexOf(path), files.length));
  } catch (error) {
    await recordFailure(workspace, caller, exported, request, error).catch(keepCause);
    // This ends the requests to the witnesses, which would keep a command from exiting.
    await source.cosignatures().catch(keepCause);
    throw error;
  }
  return {
    id,
    position,
    scope,
    chosen: streams.filter(({ role }) => role === 'chosen').map(({ stream }) => stream),
    events: all.order.length,
    withheld: sizeOf(streams.flatMap(({ withheld }) => withheld)),
    erased: sizeOf(streams.flatMap(({ erased = [] }) => erased)),
    size: checkpoint.size,
  };
}

function exportEvent(
  request: ExportRequest,
  selection: Selection,
  contents: string,
): Draft<'packet.exported'> {
  const { size, streams, period, subject } = selection;
  const digest = createHash('sha256').update(contents).digest('hex');
  return {
    type: 'packet.exported',
    meta: {
      mapping: MAPPING_VERSION,
      streams: streams.length,
      contents: digest,
      size,
      asked: subject ? [subject] : [],
    },
    body: {
      purpose: request.purpose,
      recipient: request.recipient,
      ...period,
      redacted: request.redact === true,
      heads: streams.map(({ stream, revision }) => ({ stream, revision })),
    },
  };
}

function checkTexts({ purpose = '', recipient = '' }: ExportRequest): void {
  for (const [field, text] of Object.entries({ purpose, recipient })) {
    if (text.length > MAX_TEXT_CHARACTERS)
      throw invalidField(field, `is over ${MAX_TEXT_CHARACTERS} characters.`);
  }
}

/** A packet's events name its key, so one that a rotation overtook would never verify. */
function signingWith(ledger: Ledger, key: VerifierKey): PacketSource['ledger'] {
  return {
    marks: ledger.marks,
    subtreeHashes: (spans) => ledger.subtreeHashes(spans),
    async signNote(text) {
      const note = await ledger.signNote(text);
      if (isSignedBy(parseNote(note), key)) return note;
      throw new Problem(
        'conflict',
        'key-rotated',
        "The ledger's key was rotated during the export. Export again.",
      );
    },
  };
}

async function sizeOfOwn(ledger: Ledger, note: string): Promise<number> {
  const [checkpoint, succession] = [parseCheckpoint(note), await ledger.succession()];
  if (succession.hasSigned(checkpoint)) return checkpoint.size;
  throw invalidField('since', `is not a checkpoint that ${ledger.origin} signed.`);
}
