import type { LogReader, StoredEvent } from '@palimpsest/store';
import { openSeal, sealedBody, type SealTag } from '../checkpoints/seal.js';
import type { Succession } from '../keys/succession.js';
import type { EventFault } from './findings.js';

async function isSealedAfter(
  log: LogReader,
  signers: Succession,
  position: number,
  body: number,
): Promise<boolean> {
  for await (const stored of log.checkpoints(Number.MAX_SAFE_INTEGER)) {
    const seal = stored.size > position ? openSeal(stored.seal, signers.keyAt(stored.size)) : undefined;
    if (!seal) continue;
    for (let at = Math.max(seal.from, position + 1); at < seal.to; at++) {
      if (seal.tagAt(at).body === body) return true;
    }
  }
  return false;
}

async function isStoredAfter(log: LogReader, position: number, body: number): Promise<boolean> {
  for await (const page of log.events({ from: position + 1, to: Number.MAX_SAFE_INTEGER, bodies: false })) {
    if (page.some(({ envelope }) => sealedBody(envelope) === body)) return true;
  }
  return false;
}

/**
 * Says why `found` stands where another event was sealed. A salted body digest follows an event wherever it is
 * moved, so it shows whether each of the two is still somewhere. Returns undefined if neither is.
 */
export async function diagnose(
  log: LogReader,
  signers: Succession,
  found: StoredEvent,
  sealed: SealTag,
): Promise<EventFault | undefined> {
  const body = sealedBody(found.envelope);
  if (body === sealed.body) return 'envelope-altered';
  const belongsLater = await isSealedAfter(log, signers, found.position, body);
  if (await isStoredAfter(log, found.position, sealed.body))
    return belongsLater ? 'events-reordered' : 'event-added';
  return belongsLater ? 'event-dropped' : undefined;
}
