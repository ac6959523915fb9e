// Signing with a passkey takes the same request twice. The first is refused with a challenge, which is the digest
// of the event that it would record. The second brings the passkey's answer, and records that very event.
import { CHALLENGE_SECONDS, passkeysInForce, type UsedChallenge } from '@palimpsest/domain';
import { Problem } from '@palimpsest/problem';
import type { Caller, Workspace } from '@palimpsest/runtime';
import { randomBytes } from 'node:crypto';
import { type Account, accountNames, findAccount } from '../accounts/account-streams.js';
import { recordAttempt } from '../credentials/attempts.js';
import { Sealer } from '../credentials/sealer.js';
import { passkeyCheck } from '../passkeys/passkey-check.js';
import { type PasskeyAnswer, type PasskeyChallenge, requestOptions, rpIdOf } from '../passkeys/webauthn.js';
import {
  authenticateSigner,
  checkZone,
  isRepeat,
  type PasskeySigning,
  refusalFor,
  type Signer,
  type SigningCredentials,
} from './signer.js';

const tickets = new Sealer<{ account: string; nonce: string; challenge: UsedChallenge }>(
  'passkey/signing',
  CHALLENGE_SECONDS,
);

/** Returns the refusal that asks the signer's passkey to answer the challenge. */
export async function assertionRequired(
  workspace: Workspace,
  { actor, origin }: Caller,
  { signedAt, nonce, passkeys }: PasskeySigning,
  value: string,
): Promise<Problem> {
  const challenge: PasskeyChallenge = {
    options: await requestOptions(origin, value, passkeys),
    ticket: tickets.seal(workspace, { account: actor, nonce, challenge: { value, askedAt: signedAt } }),
  };
  const message =
    'Nothing is signed yet. Have your passkey answer this challenge, and send the request again with it.';
  return new Problem('precondition', 'assertion-required', message, { challenge });
}

function beginSigning({ clock }: Workspace, { origin }: Caller, { state }: Account): PasskeySigning {
  const host = rpIdOf(origin);
  const passkeys = passkeysInForce(state).filter(({ rpId }) => rpId === host);
  if (passkeys.length > 0)
    return { passkeys, signedAt: clock().toISOString(), nonce: randomBytes(16).toString('hex') };
  const message = `You sign only with a passkey, and have none in force for ${host}. Enrol one on your account page, and have a second person confirm it.`;
  throw new Problem('forbidden', 'no-passkey', message);
}

async function finishSigning(
  workspace: Workspace,
  caller: Caller,
  account: Account,
  { ticket, response }: PasskeyAnswer,
  username: string | undefined,
): Promise<PasskeySigning> {
  const opened = tickets.open(workspace, ticket);
  const begun = opened?.account === account.stream ? opened : undefined;
  const { origin } = caller;
  const evidence = await passkeyCheck(workspace, account, { origin, challenge: begun?.challenge, response });
  const refusal = await refusalFor(workspace, account, username);
  await recordAttempt(workspace, account, { purpose: 'signing', by: caller, refusal }, evidence);
  const { nonce, challenge } = begun!;
  const { passkey, assertion } = evidence.answered!;
  const answer = { challenge: challenge.value, fingerprint: passkey.fingerprint, assertion };
  return { passkeys: [passkey], signedAt: challenge.askedAt, nonce, answer };
}

/**
 * Returns the signer of a request that records a signature. Someone who signs by passkey may have proved nothing
 * yet, so give the result only to a command that ends in `sign`, which then refuses with the challenge.
 */
export async function signerOfRequest(
  workspace: Workspace,
  caller: Caller,
  { passkey: answer, ...given }: SigningCredentials & { passkey?: PasskeyAnswer },
): Promise<Signer> {
  const account = await findAccount(workspace, caller.actor);
  const givesOther = !answer && (given.password ?? given.proof) !== undefined;
  if (!account?.state.passkeyOnly || givesOther) return authenticateSigner(workspace, caller, given);
  const zone = checkZone(given.zone ?? 'UTC');
  const { name } = await accountNames(workspace.ledger, account.stream);
  const signer = { caller, name, method: 'passkey' as const, zone };
  if (await isRepeat(workspace, caller)) return signer;
  const passkey = answer
    ? await finishSigning(workspace, caller, account, answer, given.username)
    : beginSigning(workspace, caller, account);
  return { ...signer, passkey };
}
