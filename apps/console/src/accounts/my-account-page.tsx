import { useMe } from '../api/me.js';
import { post } from '../api/request.js';
import { FormButton } from '../design/dialog.js';
import type { Values } from '../design/form.js';
import { Page, Section } from '../design/page.js';
import { Notice } from '../design/status.js';
import { Credentials } from '../signing/credentials.js';
import { Authenticator } from './authenticator.js';
import { Grants } from './grants.js';
import { NewPassword, newPasswordOf } from './new-password.js';
import { MyPasskeys } from './passkeys.js';

const changePassword = async ({ password, code, ...chosen }: Values) =>
  post('/v1/me/password', { password, code, newPassword: newPasswordOf(chosen) });

export function MyAccountPage() {
  const me = useMe();
  const hasPassword = me.signsWith !== 'oidc';
  const change = hasPassword && (
    <FormButton name="Change password" title="Change your password" submit="Change" onSubmit={changePassword}>
      <p>This ends your sessions, so you will sign in again.</p>
      <Credentials />
      <NewPassword />
    </FormButton>
  );
  return (
    <Page title={me.name} lead={`You are signed in as ${me.username}.`} actions={change}>
      {me.mustEnrol && (
        <Notice tone="attention" title="Add an authenticator to go on">
          This ledger asks everyone for a second factor.
        </Notice>
      )}
      {me.pending.some(({ kind }) => kind !== 'passkey') && (
        <Notice tone="attention" title="Some of your roles wait for a second person">
          Ask an owner, or an admin other than the one who invited you, to confirm them under Users. On a new
          ledger, the first admin confirms them under Set-up.
        </Notice>
      )}
      <MyPasskeys />
      {hasPassword && <Authenticator />}
      <Section title="Your roles">
        <Grants grants={me.grants} />
      </Section>
    </Page>
  );
}
