import { setImmediate as nextTurn } from 'node:timers/promises';

let tuned: Promise<void> | undefined;

/**
 * If a collection happens to find one whole page alive, V8 takes events for long-lived and puts all later ones
 * in its old generation. That slows every read by a third for as long as the process lives.
 */
const keepEventsYoung = async (): Promise<void> =>
  (await import('node:v8')).setFlagsFromString('--no-allocation-site-pretenuring');

/** An embedded database answers at once, so a long read would keep appends waiting. */
export async function betweenPages(): Promise<void> {
  await (tuned ??= keepEventsYoung());
  await nextTurn();
}
