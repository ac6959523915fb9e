// What the packages read of `process`. Its usual stand-in runs each tick on a timer, which a hidden tab slows down.

export const env = {};

export const nextTick = (run: (...given: unknown[]) => void, ...given: unknown[]): void =>
  queueMicrotask(() => run(...given));
