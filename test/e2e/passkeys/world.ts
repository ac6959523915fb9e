import { verifyPacket } from '@palimpsest/packet';
import { packetBytes } from '../../support/packets.js';
import { enrolPasskey, signingWith } from '../../support/passkey.js';
import { withSecondVerifier } from '../../support/second-verifier.js';
import { contractNamed, storyOf } from '../http/story.js';
import { scene } from '../operations/scene.js';

export const NAME = 'Sample Signer';
export const reason = 'It is faithful.';

/** A ledger with a contract that a reviewer must sign under. The reviewer has no passkey until `enrol`. */
export async function passkeyWorld(options) {
  const s = await scene(options);
  const { server } = s;
  const [app, owner] = [await server.as('app'), await server.person('validation-owner')];
  const reviewer = await server.person('reviewer', { name: NAME });
  const story = storyOf(server, app);
  await story.approve(owner, contractNamed('signed', { signatures: ['reviewer'] }));

  return {
    ...s,
    app,
    owner,
    reviewer,
    story,
    enrol: async (person = reviewer, confirmer = owner) =>
      signingWith(await enrolPasskey(server, person, { confirmer }), person),

    /** Gives a compaction that waits for a signature, and the request that approves it, without credentials. */
    async waiting(contract = 'signed') {
      const { id, conversation, review } = await story.judged(contract);
      const request = [
        `/v1/compactions/${id}/decisions`,
        { decision: 'approve', reason, digest: review.digest },
      ];
      return { id, conversation, request };
    },

    /** Verifies an export of the conversations, under the ledger's real key. */
    async inspect(compactions, trust, { redact } = {}) {
      const conversations = compactions.map(({ conversation }) => conversation);
      return withSecondVerifier(verifyPacket)(
        await packetBytes(server.workspace, { conversations, redact }),
        {
          key: s.key,
          ...trust,
        },
      );
    },
  };
}
