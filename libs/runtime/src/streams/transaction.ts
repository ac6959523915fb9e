import {
  type Aggregate,
  type Draft,
  type Occurrence,
  RULES_VERSION,
  type Violation,
} from '@palimpsest/domain';
import { stringify } from '@palimpsest/json';
import type { EventRef, Ledger, NewEvent, StreamWrite } from '@palimpsest/ledger';
import { Problem } from '@palimpsest/problem';
import { type EventSource, type Recorded, type Selection, storedEvents } from './event-source.js';

/** A stream's state as of its last stored event. */
export interface Fold<State> {
  stream: string;
  scope: string | undefined;
  revision: number;
  state: State;
  /**
   * This is set while earlier commands' events, which `state` already includes, are on their way to the store. It
   * never rejects.
   */
  appending?: Promise<unknown>;
}

export const refusalOf = ({ code, message }: Violation): Problem =>
  new Problem(code === 'own-work' || code === 'wrong-role' ? 'forbidden' : 'conflict', code, message);

// Drafts have many shapes, and spreading them is several times slower than naming their members.
export function toNewEvent(draft: Draft, actor?: string): NewEvent {
  const { type, meta, outcome, relies, subjects, occurredAt, body } = draft as Omit<NewEvent, 'body'> & Draft;
  return { type, meta, outcome, relies, subjects, occurredAt, actor, body: stringify(body) };
}

/**
 * One command's work on one stream. Each event is checked against the rules, and updates the state, as it is
 * recorded.
 */
export class Transaction<State> implements EventSource {
  readonly pending: NewEvent[] = [];
  readonly otherWrites: StreamWrite[] = [];
  readonly reads: EventRef[] = [];
  refusal: Problem | undefined;

  constructor(
    readonly ledger: Ledger,
    private readonly aggregate: Aggregate<State>,
    private readonly fold: Fold<State>,
    readonly scope: string,
    readonly actor: string,
    readonly now: Date,
  ) {}

  get stream(): string {
    return this.fold.stream;
  }

  get state(): State {
    return this.fold.state;
  }

  /** The revision of the last event, stored or just recorded. */
  get revision(): number {
    return this.fold.revision + this.pending.length;
  }

  /** Records an event and returns its revision. Throws if the rules forbid the event. */
  record(draft: Draft, actor = this.actor): number {
    const occurrence = this.check(draft, actor);
    this.pending.push(toNewEvent(draft, actor));
    this.aggregate.evolve(this.state, occurrence);
    return occurrence.revision;
  }

  /** Returns the event as it would be recorded next, and records nothing. Throws if the rules forbid it. */
  check(draft: Draft, actor = this.actor): Occurrence {
    const occurrence = this.#occurrence(draft, actor, this.revision + 1);
    const violation = this.aggregate.violation(this.state, occurrence, this.ledger.marks);
    if (violation) throw refusalOf(violation);
    return occurrence;
  }

  /** Refuses the command. The events recorded so far are still appended, and then the caller gets this problem. */
  refuse(problem: Problem): void {
    this.refusal = problem;
  }

  async digest(range: { from: number; to: number }): Promise<string | undefined> {
    await this.fold.appending;
    return range.to <= this.fold.revision ? this.ledger.digestStream(this.stream, range) : undefined;
  }

  async *events({ from = 0, to = Infinity, ...selection }: Selection): AsyncIterable<Recorded[]> {
    const stored = this.fold.revision;
    await this.fold.appending;
    if (from <= stored)
      yield* storedEvents(this.ledger, this.stream).events({ from, to: Math.min(to, stored), ...selection });
    const first = Math.max(from, stored + 1);
    const pending = this.pending.slice(first - stored - 1, Math.max(0, to - stored));
    if (pending.length === 0) return;
    yield pending.map((event, index) => ({
      envelope: this.#occurrence(event, event.actor ?? this.actor, first + index),
      body: event.body,
    }));
  }

  #occurrence(header: Omit<NewEvent, 'body'>, actor: string, revision: number): Occurrence {
    const { type, meta, outcome, relies, subjects, occurredAt } = header;
    return {
      type,
      meta,
      outcome,
      relies,
      subjects,
      occurredAt,
      stream: this.stream,
      scope: this.scope,
      actor,
      rules: RULES_VERSION,
      revision,
    } as Occurrence;
  }
}
