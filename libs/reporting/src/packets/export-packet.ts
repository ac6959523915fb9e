import { type Draft, sizeOf } from '@palimpsest/domain';
import { type Ledger, noticesOf } from '@palimpsest/ledger';
import {
  formatContents,
  PACKET_FORMAT,
  type PacketSource,
  PacketWriter,
  PAYLOAD_FILES,
  type PinnedStream,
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
import { KeptEvents } from '../report/packet-records.js';
import { checkNotErased, readSelection } from './read-selection.js';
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
/** Progress counts events, which are about this much of the work. */
const SHARE_OF_EVENTS = 0.8;

/** What stopped an export may also stop the record of that, and the first cause is the one to tell. */
const keepCause = (): void => undefined;

/**
 * Reads and checks the content, records the export, then streams its zip and ends `output`. A refusal leaves
 * `output` untouched. Damage refuses it, and is recorded as a failed export. One that fails later stays on the
 * record beside its failure, since part of it may have left.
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
  const refuse = async (error: unknown): Promise<never> => {
    await recordRefusal(workspace, caller, request, error).catch(keepCause);
    throw error;
  };
  const selection = await selectStreams(workspace, caller, request, earlier).catch(refuse);
  const { scope, streams, order } = selection;
  const redacted = request.redact === true;
  const contents = formatContents({
    format: PACKET_FORMAT,
    scope,
    redacted,
    files: [...PAYLOAD_FILES],
    streams,
  });
  const event = exportEvent(request, selection, contents);
  if (earlier && earlier.contents !== event.meta.contents) throw exportChanged();

  const draft = {
    selection,
    contents,
    redacted,
    writer: new PacketWriter(ledger, streams, sinceSize),
    kept: new KeptEvents(selection.results),
  };
  try {
    await addEvents(ledger, draft, order, request.onProgress).catch(refuse);
    const write = { stream: newStream('export'), scope, cases: selection.cases };
    const { stream: id, position, leaf } = await recordExport(workspace, caller, write, event);
    // Another request with the same key got there first.
    if (id !== write.stream && !earlier) return await exportPacket(workspace, caller, request, output);
    const own: PinnedStream = { stream: id, revision: 0, leaf, role: 'supporting', withheld: [] };
    const size = await finish(ledger, draft, own, output).catch(async (error: unknown) => {
      await recordFailure(workspace, caller, { ...write, stream: id }, request, error).catch(keepCause);
      throw error;
    });
    return {
      id,
      position,
      scope,
      chosen: streams.filter(({ role }) => role === 'chosen').map(({ stream }) => stream),
      events: order.length + 1,
      withheld: sizeOf(streams.flatMap(({ withheld }) => withheld)),
      erased: sizeOf(streams.flatMap(({ erased = [] }) => erased)),
      size,
    };
  } finally {
    await draft.writer.close();
  }
}

/** A packet that is being written. */
interface PacketDraft {
  selection: Selection;
  contents: string;
  redacted: boolean;
  writer: PacketWriter;
  kept: KeptEvents;
}

async function addEvents(
  ledger: Ledger,
  { writer, kept }: PacketDraft,
  order: PinnedStream[],
  onProgress?: ExportRequest['onProgress'],
): Promise<void> {
  let done = 0;
  for await (const page of readSelection(ledger, { order })) {
    await writer.add(page);
    kept.add(page);
    onProgress?.((done += page.length), Math.ceil(order.length / SHARE_OF_EVENTS));
  }
}

/** Ends the packet with the export's own stream, and writes it. Returns the size of its checkpoint. */
async function finish(
  ledger: Ledger,
  draft: PacketDraft,
  own: PinnedStream,
  output: Writable,
): Promise<number> {
  const { selection, contents, redacted, kept } = draft;
  const { streams, results, titles } = selection;
  const checkpoint = await ledger.checkpoint();
  await addEvents(ledger, draft, [own]);
  const { envelope: exported } = await Records.of(ledger).event(own.stream, 0);
  const succession = await ledger.succession();
  const notices = noticesOf(succession);
  const source = {
    ledger: signingWith(ledger, succession.keyAt(selection.size), selection),
    notices,
    timestamps: await timestampsCovering(ledger, selection.span, checkpoint.size),
    cosignatures: await gatherCosignatures(ledger, checkpoint),
    exported,
    redacted,
    contents,
    checkpoint,
    results,
    report: reportFiles(ledger, {
      streams: [...streams, own],
      results,
      titles,
      kept,
      exported,
      checkpoint,
      redacted,
      notices,
    }),
  };
  try {
    await draft.writer.finish(source, output);
    return checkpoint.size;
  } catch (error) {
    // This ends the requests to the witnesses, which would keep a command from exiting.
    await source.cosignatures().catch(keepCause);
    throw error;
  }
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

/**
 * The signature is the last step before anything leaves. It is refused if an erasure overtook the export, or a
 * rotation did: a packet's events name its key, so it would never verify.
 */
function signingWith(ledger: Ledger, key: VerifierKey, { streams, size }: Selection): PacketSource['ledger'] {
  return {
    marks: ledger.marks,
    async signNote(text) {
      if ((await ledger.size()) > size + 1) await checkNotErased(ledger, streams);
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
