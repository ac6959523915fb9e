import {
  aggregateOf,
  challengeOf,
  parseCompactionId,
  signedBodyDigest,
  underReview,
} from '@palimpsest/domain';
import { createAccount, digestOver, findAccount } from '@palimpsest/identity';
import { operator, storedEvents } from '@palimpsest/runtime';
import { assertionOf, originOf, softPasskey } from '../../support/passkey.js';

/** What someone can do who holds every key of the ledger, and so can record any event in anyone's name. */
export function forgerOf(server) {
  const record = (stream, actor, draft) =>
    server.workspace.streams.transact({ stream, aggregate: aggregateOf(stream) }, operator, (transaction) => {
      transaction.record(draft, actor);
    });

  return {
    record,

    /** Puts a key in force in an account: by default, one of the forger's own. */
    async plantKey(account, passkey = softPasskey(originOf(server))) {
      const enrolled = { type: 'account.passkey-enrolled', meta: passkey.terms, body: { label: 'Laptop' } };
      const { revision: request } = await record(account, account, enrolled);
      await record(account, 'operator', { type: 'account.passkey-confirmed', meta: { request }, body: {} });
      return passkey;
    },

    async inventReviewer(name) {
      await createAccount(server.workspace, operator, {
        username: 'double',
        name,
        grants: [{ role: 'reviewer' }],
      });
      return (await findAccount(server.workspace, 'double')).stream;
    },

    /**
     * Records an approval of a waiting compaction. With `passkey` that key signs it, `changes` being what its device
     * says, and otherwise it claims a password. `edit` alters the event after the signing.
     */
    async approve(id, { signer, name, passkey, changes, edit }) {
      const { stream, revision: compaction } = parseCompactionId(id);
      const { ledger, streams } = server.workspace;
      const { candidate, over } = await streams.read(
        { stream, aggregate: aggregateOf(stream) },
        ({ state }) => {
          const open = state.compactions[compaction];
          const last = open.candidates.at(-1);
          return { candidate: last.revision, over: underReview(open, last) };
        },
      );
      const digest = await digestOver(storedEvents(ledger, stream), over);
      const method = passkey ? 'passkey' : 'password';
      const draft = {
        type: 'compaction.decided',
        outcome: 'approved',
        meta: {
          compaction,
          candidate,
          signature: { signer, role: 'reviewer', meaning: 'approval', method, over, digest },
        },
        body: {
          signature: { name, signedAt: new Date().toISOString(), zone: 'UTC' },
          reason: 'It is faithful.',
        },
      };
      if (passkey) {
        const body = signedBodyDigest(JSON.stringify(draft.body));
        const place = { ledger: ledger.firstKey, follows: null, body };
        const challenge = challengeOf({ ...draft, stream, scope: 'default' }, place);
        const assertion = assertionOf(passkey.get({ challenge }, changes));
        draft.meta.signature.passkey = { fingerprint: passkey.fingerprint, body, assertion };
      }
      edit?.(draft);
      return record(stream, signer, draft);
    },
  };
}
