export { accountTarget, allAccounts, findAccount, accountNames } from './accounts/account-streams.js';
export { type AccountInput, createAccount, disableAccount, unlockAccount } from './accounts/accounts.js';
export { confirmRequest, type GrantInput, grantRole, revokeRole } from './accounts/grants.js';
export {
  CASES_AN_EVENT,
  casesOf,
  readingWrite,
  recordListReading,
  recordReading,
  type Shown,
  shownIn,
} from './accounts/reading.js';
export { reinstate } from './accounts/reinstate.js';
export { endActivity, IDLE_SECONDS } from './credentials/activity.js';
export { authenticate, callerOf, knownCaller } from './credentials/authenticate.js';
export { checkPassword, MAX_PASSWORD_LENGTH, MIN_PASSWORD_LENGTH } from './credentials/password-hash.js';
export {
  acceptInvitation,
  changePassword,
  findInvited,
  inspectInvitation,
  type Invitation,
  invite,
  setPassword,
} from './credentials/passwords.js';
export { isTotpRequired, requireTotp } from './credentials/policy.js';
export { Sealer } from './credentials/sealer.js';
export { accountOfSecret } from './credentials/secrets.js';
export { credentialObstacle } from './credentials/standing.js';
export {
  createToken,
  type IssuedToken,
  revokeToken,
  TOKEN_LIFETIME,
  type TokenInput,
  tokenManagersOf,
} from './credentials/tokens.js';
export {
  type AccountView,
  listAccounts,
  listTokens,
  type PasskeyView,
  readAccount,
  type TokenView,
} from './directory.js';
export { createFirstAdmin, firstCredentials } from './first-admin.js';
export { beginPasskey, enrolPasskey, removePasskey } from './passkeys/enrolment.js';
export { challengeToSignIn, signInByPasskey } from './passkeys/sign-in.js';
export type { CreationOptions, PasskeyAnswer, PasskeyChallenge } from './passkeys/webauthn.js';
export { type Alert, ALERT_DAYS, listAlerts } from './signin/alerts.js';
export { beginEnrolment, confirmEnrolment, type Enrolment } from './signin/enrolment.js';
export { type Identity, linkIdentity, signInByIdentity } from './signin/identities.js';
export { intendSigning, type SigningIntent, proveIntent } from './signin/reauthentication.js';
export { sampleLinkSecret, signInByLink } from './signin/sample-link.js';
export { type NewSession, signIn, signOut } from './signin/sessions.js';
export { signerOfRequest } from './signing/passkey-signer.js';
export { pinForSigning } from './signing/pins.js';
export { digestOver, sign, signatureAt, type SignatureView, type SigningTerms } from './signing/sign.js';
export { authenticateSigner, checkZone, type Signer } from './signing/signer.js';
export { completeSetup, readSetup, SETUP_STATUSES, type SetupInput, type SetupStatus } from './setup.js';
