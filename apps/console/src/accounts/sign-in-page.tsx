import { type ReactNode, useState } from 'react';
import type { MethodsDto } from '../../../server/src/signin/signin.dto.js';
import { useRead } from '../api/reads.js';
import { post, ApiError } from '../api/request.js';
import { CommandButton, Field, Form, type Values } from '../design/form.js';
import { CodeField } from '../signing/credentials.js';
import { usePasskeyOrigin } from '../signing/passkey-origin.js';
import { signInWithPasskey } from '../signing/passkey.js';
import { rememberDestination } from '../signing/single-sign-on.js';
import { SignedOutFrame } from './signed-out-frame.js';

export const useMethods = () => useRead<MethodsDto>('/v1/sign-in').data;

export function SignInPage({ onSignedIn, children }: { onSignedIn: () => unknown; children?: ReactNode }) {
  const methods = useMethods();
  const passkeys = usePasskeyOrigin();
  const [needsCode, setNeedsCode] = useState(false);

  async function signIn(values: Values): Promise<void> {
    try {
      await post('/v1/sign-in', values);
      await onSignedIn();
    } catch (error) {
      if (needsCode || !(error instanceof ApiError && error.code === 'code-required')) throw error;
      setNeedsCode(true);
    }
  }

  return (
    <SignedOutFrame title="Sign in">
      {children}
      <Form submit="Sign in" onSubmit={signIn}>
        <Field
          label="Username"
          name="username"
          autoComplete="username"
          autoCapitalize="none"
          required
          autoFocus
        />
        <Field label="Password" name="password" type="password" autoComplete="current-password" required />
        {needsCode && <CodeField autoFocus />}
      </Form>
      {passkeys.isHere && (
        <div className="actions">
          <CommandButton run={() => signInWithPasskey().then(onSignedIn)}>
            Sign in with a passkey
          </CommandButton>
        </div>
      )}
      {passkeys.isHere === false && (
        <small>
          To sign in with a passkey, go to <a href={passkeys.origin + location.pathname}>{passkeys.origin}</a>
          .
        </small>
      )}
      {methods?.oidc && (
        <div className="actions">
          <a className="button" href="/v1/sign-in/oidc" onClick={rememberDestination}>
            Sign in with {methods.oidc.name}
          </a>
        </div>
      )}
      <small>
        {methods?.sample
          ? 'This ledger holds sample data. The demo printed a link that signs you in.'
          : 'No password, or forgotten it? Ask an admin for an invitation.'}
      </small>
    </SignedOutFrame>
  );
}
