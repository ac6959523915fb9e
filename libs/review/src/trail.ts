import {
  describe,
  describesBody,
  EVERY_SCOPE,
  kindOf,
  signatureOf,
  signingTimeOf,
  typed,
} from '@palimpsest/domain';
import { compactionNamedBy } from '@palimpsest/gate';
import { recordListReading, type Shown, shownIn } from '@palimpsest/identity';
import type { Envelope } from '@palimpsest/ledger';
import { selectCasesNamed, selectCaseStreams } from '@palimpsest/projections';
import {
  type Caller,
  damageIn,
  fallsIn,
  mapInSeries,
  may,
  parsePeriod,
  type Period,
  PERMISSIONS,
  Records,
  requireAnywhere,
  type Workspace,
} from '@palimpsest/runtime';
import { backwards, type Damage, isDamage } from './checked-log.js';
import { exceptionIn } from './exceptions.js';
import { truncate } from './passages.js';
import { accountOf, mayOpenShared } from './shared-events.js';
import type { TrailEntry, TrailPage } from './views.js';

/** One page scans at most this many events, which bounds its work. */
const MOST_SCANNED = 200_000;
const LONGEST_TEXT = 1000;

export interface TrailFilter extends Period {
  scope?: string;
  /** `first` and `last` are positions, both inclusive. */
  first?: number;
  last?: number;
  /** An id, a username, or part of a name. */
  actor?: string;
  /** A type, or a family such as `compaction`. */
  type?: string;
  /** A case number, in any letter case. */
  subject?: string;
  exceptions?: boolean;
  /** False leaves out the events that record who read what. */
  readings?: boolean;
}

export const isInScope = (scope: string, envelope: Envelope): boolean =>
  scope === EVERY_SCOPE || envelope.scope === scope;

/** The audit trail as one caller may see it, newest first. */
export class Trail {
  readonly #actors = new Map<string, boolean>();

  private constructor(
    private readonly workspace: Workspace,
    private readonly caller: Caller,
    private readonly filter: TrailFilter,
    /** The case's own stream, and its conversations'. */
    private readonly streams: ReadonlySet<string> | undefined,
    private readonly records = Records.of(workspace.ledger),
  ) {}

  static async of(workspace: Workspace, caller: Caller, filter: TrailFilter): Promise<Trail> {
    requireAnywhere(caller, PERMISSIONS.readTrail);
    const checked = { ...filter, ...parsePeriod(filter) };
    if (filter.subject === undefined) return new Trail(workspace, caller, checked, undefined);
    const rows = await selectCaseStreams(workspace.projections)
      .select(['subjects.id', 'scope', 'stream'])
      .where('subjects.id', 'in', selectCasesNamed(workspace.projections, filter.subject))
      .execute();
    const readable = rows.filter(({ scope }) => may(caller, PERMISSIONS.readContent, scope));
    const streams = readable.flatMap(({ id, stream }) => (kindOf(stream) === 'app' ? id : [id, stream]));
    return new Trail(workspace, caller, checked, new Set(streams));
  }

  /** Returns up to `limit` entries from below the position `cursor`, once their reading is recorded as `view`. */
  async page(
    view: string,
    { cursor = Infinity, limit = 100 }: { cursor?: number; limit?: number } = {},
  ): Promise<TrailPage> {
    const { workspace, caller } = this;
    const { found, next } = await this.#find(cursor, limit);
    const page: TrailPage = { entries: [], damage: found.filter(isDamage), next };
    const shown: Shown[] = [];
    for (const item of found) {
      if (isDamage(item)) continue;
      page.entries.push(await this.#entry(item, page.damage));
      if (may(caller, PERMISSIONS.readTrail, item.scope)) shown.push(shownIn(item));
    }
    await recordListReading(workspace, caller, shown, view);
    return page;
  }

  /** Damage passes every filter, since nothing that a damaged event says of itself can be trusted. */
  async #find(cursor: number, limit: number) {
    const { last = Infinity } = this.filter;
    const first = Math.max(this.filter.first ?? 0, await this.#beginning());
    const top = Math.min(last, cursor - 1, (await this.workspace.ledger.size()) - 1);
    const floor = Math.max(first, top - MOST_SCANNED + 1);
    const found: (Envelope | Damage)[] = [];
    for await (const window of backwards(this.workspace, floor, top)) {
      for (const item of window) {
        if (!isDamage(item) && !(this.#fits(item) && (await this.#isFor(item)))) continue;
        if (found.length === limit) return { found, next: String(found.at(-1)!.position) };
        found.push(item);
      }
    }
    return { found, next: floor > first ? String(floor) : null };
  }

  /** Returns the position before which nothing can be of the case, so that the search ends there. */
  async #beginning(): Promise<number> {
    if (!this.streams) return 0;
    let first = Infinity;
    for (const stream of this.streams) {
      const position = this.records.event(stream, 0).then(({ envelope }) => envelope.position);
      first = Math.min(first, await this.#unlessDamaged(position, 0));
    }
    return first;
  }

  #fits(envelope: Envelope): boolean {
    const { scope = EVERY_SCOPE, type, exceptions, readings = true } = this.filter;
    return (
      isInScope(scope, envelope) &&
      (type === undefined || envelope.type === type || envelope.type.startsWith(`${type}.`)) &&
      this.#isOfCase(envelope) &&
      (readings || envelope.type !== 'content.read') &&
      (!exceptions || exceptionIn(envelope) !== undefined) &&
      fallsIn(this.filter, envelope)
    );
  }

  #isOfCase({ stream, subjects = [], meta }: Envelope): boolean {
    const { streams } = this;
    if (!streams || streams.has(stream)) return true;
    // A qualification trial names its case too, and is no part of its record.
    if (kindOf(stream) === 'conv') return false;
    const read = (meta as { of?: string } | undefined)?.of ?? '';
    return streams.has(read) || subjects.some((subject) => streams.has(subject));
  }

  /** Whether the caller may see the event, and it is of the actor whom they asked for. */
  async #isFor(envelope: Envelope): Promise<boolean> {
    const { caller, workspace } = this;
    const { first, last, actor } = this.filter;
    const isCited = first !== undefined && first === last;
    const isVisible =
      may(caller, PERMISSIONS.readTrail, envelope.scope) ||
      (isCited && (await mayOpenShared(workspace.ledger, caller, envelope)));
    if (!isVisible || !actor?.trim()) return isVisible;
    const { stream } = envelope;
    return (
      (await this.#isWanted(envelope.actor)) ||
      (kindOf(stream) === 'signin' && this.#isWanted(accountOf(stream)))
    );
  }

  async #isWanted(actor: string): Promise<boolean> {
    if (this.#actors.has(actor)) return this.#actors.get(actor)!;
    const wanted = this.filter.actor!.trim().toLowerCase();
    const name = await this.#unlessDamaged(this.records.name(actor), actor);
    const { username } =
      kindOf(actor) === 'account' && name !== actor
        ? await this.records.body<'account.created'>(actor, 0)
        : {};
    const isWanted =
      wanted === actor || wanted === username?.toLowerCase() || name.toLowerCase().includes(wanted);
    this.#actors.set(actor, isWanted);
    return isWanted;
  }

  /** Reports damage that a read meets, and goes on with `otherwise`, so that it never hides the sound events. */
  async #unlessDamaged<T>(read: Promise<T>, otherwise: T, note?: () => void): Promise<T> {
    try {
      return await read;
    } catch (error) {
      if (damageIn(error).length === 0) throw error;
      await this.workspace.integrity.report(damageIn(error));
      note?.();
      return otherwise;
    }
  }

  async #entry(envelope: Envelope, damage: TrailPage['damage']): Promise<TrailEntry> {
    const { records, caller } = this;
    const { position, recordedAt, occurredAt, scope, type, outcome, stream, revision, actor } = envelope;
    const readsContent = may(
      caller,
      scope === EVERY_SCOPE ? ['admin', 'inspector'] : PERMISSIONS.readContent,
      scope,
    );
    const message = `The content of event ${position} does not pass its check, and is left out.`;
    const { body } =
      readsContent && (describesBody(envelope) || signatureOf(envelope))
        ? await this.#unlessDamaged<{ body: string | null }>(
            records.event(stream, revision),
            { body: null },
            () => damage.push({ code: 'body-altered', message, position }),
          )
        : { body: null };
    const named = (id: string) => this.#unlessDamaged(records.name(id), id);
    const nameOf = async (id: string) => (readsContent || kindOf(id) === 'account' ? named(id) : id);
    const event = typed(envelope);
    const about = event.type === 'content.read' ? (event.meta.of ?? stream) : accountOf(stream);
    return {
      position,
      recordedAt,
      occurredAt,
      scope,
      type,
      outcome,
      text: truncate(describe(event, body), LONGEST_TEXT),
      actor: { id: actor, name: await named(actor) },
      stream: { id: about, name: await nameOf(about) },
      revision,
      compaction: compactionNamedBy(event),
      subjects: await mapInSeries(envelope.subjects ?? [], nameOf),
      signed: signingTimeOf(envelope, body),
      exception: exceptionIn(envelope),
    };
  }
}
