import { type Aggregate, unless } from '../aggregate.js';
import { reviewerViolation } from './acceptance.js';
import type { PositionRange } from './events.js';
import { evolvePeriodic, periodicViolation, type PinnedFigures } from './periodic.js';

export interface TrailState {
  /** The pinned ranges, by the revision that pinned each. */
  pins: Record<number, PositionRange & { actor: string }>;
  reviews: (PositionRange & { revision: number; pin: number; withdrawal?: number })[];
  figures: PinnedFigures;
}

/** The signed reviews of one scope's audit trail, or of its Overview. */
export const trail: Aggregate<TrailState> = {
  name: 'trail/2',
  initial: () => ({ pins: {}, reviews: [], figures: {} }),

  violation(state, event) {
    if (event.type === 'trail.pinned') {
      const { from, to } = event.meta;
      // Only a stored event has a position. The command checks a new one against the ledger's size.
      const { position = Infinity } = event as { position?: number };
      return unless(from >= 0 && from <= to && to < position, 'no-range', 'The ledger held no such range.');
    }
    if (event.type !== 'trail.reviewed') return periodicViolation(state.figures, event);
    const { from, to, pin, signature } = event.meta;
    const pinned = state.pins[pin];
    return (
      reviewerViolation(signature) ??
      unless(
        pinned?.from === from && pinned.to === to && signature.over.join() === String(pin),
        'record-changed',
        'The signature is not over this range.',
      ) ??
      unless(pinned?.actor === signature.signer, 'record-changed', 'Someone else pinned this range.') ??
      unless(
        state.reviews.every((review) => review.pin !== pin),
        'already-signed',
        'This review is signed already.',
      )
    );
  },

  evolve(state, event) {
    const { revision, actor } = event;
    evolvePeriodic(state.figures, event);
    if (event.type === 'trail.pinned') {
      state.pins[revision] = { from: event.meta.from, to: event.meta.to, actor };
    } else if (event.type === 'trail.reviewed') {
      const { from, to, pin } = event.meta;
      state.reviews.push({ revision, from, to, pin });
    } else if (event.type === 'signature.withdrawn') {
      const review = state.reviews.find((signed) => signed.revision === event.meta.signed);
      if (review) review.withdrawal = revision;
    }
  },
};

/** Returns the revisions of the ranges and figures that an actor has pinned and not signed, in order. */
export function unsignedPins({ pins, reviews, figures }: TrailState, actor: string): number[] {
  const ranges = Object.keys(pins).filter((pin) => pins[Number(pin)]?.actor === actor);
  const periods = Object.keys(figures).filter((pin) => figures[Number(pin)] === actor);
  return [...ranges, ...periods].map(Number).filter((pin) => reviews.every((review) => review.pin !== pin));
}

/** Returns the positions below `size` that none of the ranges covers. */
export function unreviewedRanges(reviewed: readonly PositionRange[], size: number): PositionRange[] {
  const gaps: PositionRange[] = [];
  let next = 0;
  for (const { from, to } of reviewed.toSorted((a, b) => a.from - b.from)) {
    if (from > next) gaps.push({ from: next, to: from - 1 });
    next = Math.max(next, to + 1);
  }
  return next < size ? [...gaps, { from: next, to: size - 1 }] : gaps;
}
