import { contractNamed, eventsOf } from '../e2e/http/story.js';
import { passkeyHolder } from '../support/passkey.js';
import { PASSWORD as password } from '../support/server.js';
import { reason } from './cases.js';

/**
 * Signatures by a passkey of each algorithm, under a contract that requires them. The last follows another
 * signature, and its key is then removed. Gives the fingerprints.
 */
export async function recordOwnSignatures({ server, story, app }) {
  const owner = await passkeyHolder(server, 'validation-owner', { algorithm: 'RS256', name: 'Keyed owner' });
  const first = await passkeyHolder(server, 'reviewer', { algorithm: 'ES256', name: 'Keyed reviewer' });
  const second = await passkeyHolder(server, 'workflow-owner', { algorithm: 'Ed25519', name: 'Keyed lead' });
  const policy = { signatures: ['reviewer', 'workflow-owner'], requirePasskeys: true };
  await story.approve(owner, contractNamed('own-keys', policy));
  const path = `/v1/compactions/${(await story.judged('own-keys')).id}`;
  for (const signer of [first, second]) {
    const { digest } = (await signer.ok(path)).review;
    await signer.ok(`${path}/decisions`, { decision: 'approve', reason, digest, password });
  }
  await app.ok(`${path}/commit`, {});
  const { actor } = (await eventsOf(server, 'compaction.decided')).at(-1);
  await second.ok(`/v1/accounts/${actor}/passkeys/removals`, { passkey: second.passkey.id, reason });
  return [owner, first, second].map(({ passkey }) => passkey.fingerprint);
}
