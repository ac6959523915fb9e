// `node:timers/promises`. The worker has a thread of its own, so it need never give way.

export const setImmediate = (): Promise<void> => Promise.resolve();
