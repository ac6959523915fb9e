// The browser's half of each passkey ceremony.
import type { CreationOptions, PasskeyChallenge } from '@palimpsest/identity';
import { startAuthentication, startRegistration } from '@simplewebauthn/browser';
import { ApiError, post } from '../api/request.js';

/** Browsers give one error for a refusal, a timeout and a missing passkey, so that a page cannot tell them apart. */
function explain(error: Error): never {
  if (error.name === 'InvalidStateError')
    throw new Error('This device already has a passkey for your account.');
  if (error.name !== 'NotAllowedError') throw error;
  throw new Error(
    'No passkey answered, so nothing was done. It may have been cancelled, or not be on this device.',
  );
}

const answer = async ({ ticket, options }: PasskeyChallenge) => ({
  ticket,
  response: await startAuthentication({ optionsJSON: options }).catch(explain),
});

export async function signInWithPasskey(): Promise<void> {
  const challenge = await post<PasskeyChallenge>('/v1/sign-in/passkey/challenge');
  await post('/v1/sign-in/passkey', await answer(challenge));
}

/** The ledger refuses the request once, with the digest of the event that it would record. The passkey signs that. */
export async function postWithPasskey(path: string, body: object): Promise<void> {
  try {
    await post(path, body);
  } catch (error) {
    if (!(error instanceof ApiError && error.details.challenge)) throw error;
    await post(path, { ...body, passkey: await answer(error.details.challenge) });
  }
}

export const ENROLMENT = '/v1/me/passkeys/challenge';

export async function addPasskey(credentials: object, label?: string): Promise<void> {
  const { ticket, options } = await post<PasskeyChallenge<CreationOptions>>(ENROLMENT, credentials);
  const response = await startRegistration({ optionsJSON: options }).catch(explain);
  await post('/v1/me/passkeys', { ticket, response, label });
}
