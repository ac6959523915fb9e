import { type Draft, type TrailState, unsignedPins } from '@palimpsest/domain';
import { stringify } from '@palimpsest/json';
import { type Caller, eventAt, type Target, type Transaction, type Workspace } from '@palimpsest/runtime';
import { isDeepStrictEqual } from 'node:util';

/**
 * Records what a review is about to be signed over, and returns its revision. A passkey's signing takes two
 * requests, which must name the same event, so the caller's last unsigned pin serves again if it says the same.
 */
export async function pinForSigning(
  { streams }: Workspace,
  target: Target<TrailState>,
  caller: Caller,
  pin: Draft<'trail.pinned' | 'overview.pinned'>,
  check: (transaction: Transaction<TrailState>) => Promise<void>,
): Promise<number> {
  let revision = -1;
  await streams.transact(target, { ...caller, idempotency: undefined }, async (transaction) => {
    await check(transaction);
    const last = unsignedPins(transaction.state, caller.actor).at(-1);
    const earlier = last === undefined ? undefined : await eventAt<typeof pin.type>(transaction, last);
    const isSame =
      earlier?.body === stringify(pin.body) && isDeepStrictEqual(earlier.envelope.meta, pin.meta);
    revision = isSame ? earlier.envelope.revision : transaction.record(pin);
  });
  return revision;
}
