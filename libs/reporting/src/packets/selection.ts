import { isStreamId, kindOf, revisionsIn, spansOf, typed, without } from '@palimpsest/domain';
import { type Envelope, type Ledger, LEDGER_STREAM } from '@palimpsest/ledger';
import { extendRuns, type PinnedStream, reliedOn, type Results, ResultsTally } from '@palimpsest/packet';
import { Problem } from '@palimpsest/problem';
import type { Caller, Period, Workspace } from '@palimpsest/runtime';
import { type Choice, chooseStreams, type Criteria } from './choose.js';
import type { EarlierExport } from './earlier-export.js';

export interface SelectionRequest extends Criteria {
  /** Withholds every body but the ledger's own. */
  redact?: boolean;
}

/** Whole streams as they stood when the ledger had `size` events. */
export interface Selection {
  scope: string;
  size: number;
  period: Period;
  /** The stream of the case that was asked for. */
  subject?: string;
  /** The streams of every case that the chosen events concern, with the one that was asked for first. */
  cases: string[];
  streams: PinnedStream[];
  /** The positions of the chosen streams' first and last events. */
  span: number[];
  /** The stream of each event, in position order. */
  order: PinnedStream[];
  results: Results;
  /** The revision of each conversation's last title. */
  titles: Map<string, number>;
}

/**
 * Pins the chosen conversations, their subagents, the caller's account, and all that those rely on.
 * `earlier` is an export to make again.
 */
export async function selectStreams(
  workspace: Workspace,
  caller: Caller,
  request: SelectionRequest,
  earlier?: EarlierExport,
): Promise<Selection> {
  const choice = await chooseStreams(workspace, caller, request);
  const size = earlier?.size ?? (await workspace.ledger.size());
  const held = earlier && new Set(earlier.streams);
  const chosen = new Set(choice.streams.filter((stream) => held?.has(stream) ?? true));
  const needed = new Set([LEDGER_STREAM, ...chosen]);
  if (isStreamId('account', caller.actor)) needed.add(caller.actor);
  /** The accounts and subjects that a disclosed event names. */
  const named = new Set(request.redact ? [] : [caller.actor]);
  const concerned = new Set<string>();
  const streams: PinnedStream[] = [];
  const titles = new Map<string, number>();
  const tally = new ResultsTally();
  const events: { position: number; pin: PinnedStream }[] = [];

  // The set grows as it is walked, until nothing relies on anything outside it.
  for (const stream of needed) {
    const role = chosen.has(stream) ? 'chosen' : 'supporting';
    const pin: PinnedStream = { stream, revision: -1, leaf: '', role, withheld: [] };
    await walk(workspace.ledger, pin, size, (envelope) => {
      events.push({ position: envelope.position, pin });
      tally.add(envelope, role);
      const event = typed(envelope);
      if (event.type === 'conversation.titled') titles.set(stream, event.revision);
      if (event.type === 'bodies.erased') (pin.erased ??= []).push(...event.meta.revisions);
      for (const ref of reliedOn(envelope)) needed.add(ref.stream);
      if (role === 'chosen' && choice.wants(envelope))
        for (const subject of envelope.subjects ?? []) concerned.add(subject);
      if (!request.redact && discloses(choice, role, envelope)) {
        named.add(envelope.actor);
        for (const subject of envelope.subjects ?? []) named.add(subject);
      } else if (stream !== LEDGER_STREAM) extendRuns(pin.withheld, envelope.revision);
    });
    streams.push(pin);
  }
  for (const pin of streams) {
    if (named.has(pin.stream)) discloseName(pin);
    if (!pin.erased) continue;
    pin.erased = spansOf(new Set(revisionsIn(pin.erased)));
    pin.withheld = without(pin.withheld, pin.erased);
  }

  const order = events.sort((a, b) => a.position - b.position).map(({ pin }) => pin);
  const isChosen = ({ pin }: (typeof events)[number]) => pin.role === 'chosen';
  const span = [events.find(isChosen), events.findLast(isChosen)].flatMap((event) => event?.position ?? []);
  const subject = choice.subjects.find((stream) => needed.has(stream));
  const cases = [...new Set([...(subject ? [subject] : []), ...concerned])];
  const { scope, period } = choice;
  return { scope, size, period, subject, cases, streams, span, order, titles, results: tally.finish() };
}

function discloses({ scope, wants }: Choice, role: PinnedStream['role'], envelope: Envelope): boolean {
  if (envelope.scope !== scope) return false;
  return role === 'chosen'
    ? wants(envelope)
    : ['contract', 'erasure', 'model'].includes(kindOf(envelope.stream));
}

/** Discloses the first event of an account or a subject, which gives its name. */
function discloseName(pin: PinnedStream): void {
  // After its first event, a subject's stream holds only the marks of erasures and its name again.
  pin.withheld = pin.revision > 0 && kindOf(pin.stream) !== 'subject' ? [[1, pin.revision]] : [];
}

/** Moves the pin along its stream's events below `size`, which the ledger checks as it reads them. */
async function walk(ledger: Ledger, pin: PinnedStream, size: number, visit: (envelope: Envelope) => void) {
  for await (const page of ledger.readStream(pin.stream, { bodies: false })) {
    for (const { envelope, leaf } of page) {
      if (envelope.position >= size) return;
      pin.revision = envelope.revision;
      pin.leaf = leaf;
      visit(envelope);
    }
  }
  if (pin.leaf) return;
  const message = `The ledger has no stream ${pin.stream}, though an event relies on it. Run \`palimpsest verify\`.`;
  throw new Problem('integrity', 'stream-missing', message);
}
