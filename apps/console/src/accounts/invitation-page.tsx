import { useQuery } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import { useLocation } from 'wouter';
import type { InvitedDto, RedirectDto } from '../../../server/src/signin/signin.dto.js';
import { post } from '../api/request.js';
import { CommandButton, Field, Form, type Values } from '../design/form.js';
import { Loading } from '../design/loaded.js';
import { Notice } from '../design/status.js';
import { SignedOutFrame } from './signed-out-frame.js';
import { NewPassword, newPasswordOf } from './new-password.js';
import { SignInPage, useMethods } from './sign-in-page.js';

/** Another link in the same tab changes only the fragment, which loads no page. */
export function InvitationPage() {
  const [secret, setSecret] = useState(location.hash.slice(1));
  useEffect(() => {
    const follow = () => setSecret(location.hash.slice(1));
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  return <Invitation key={secret} secret={secret || 'missing'} />;
}

function Invitation({ secret }: { secret: string }) {
  const [isAccepted, setAccepted] = useState(false);
  const [, navigate] = useLocation();
  const provider = useMethods()?.oidc;
  const { data: invited, error } = useQuery({
    queryKey: ['invitation', secret],
    queryFn: () => post<InvitedDto>('/v1/invitations/inspect', { secret }),
  });

  async function accept(values: Values): Promise<void> {
    await post('/v1/invitations/accept', { secret, password: newPasswordOf(values) });
    history.replaceState(null, '', location.pathname);
    setAccepted(true);
  }
  const link = async () => location.assign((await post<RedirectDto>('/v1/invitations/oidc', { secret })).url);

  if (isAccepted)
    return (
      <SignInPage onSignedIn={() => navigate('/', { replace: true })}>
        <Notice tone="good">Your password is set. Sign in as {invited?.username}.</Notice>
      </SignInPage>
    );
  return (
    <SignedOutFrame title={invited ? `Welcome, ${invited.name}` : 'Invitation'}>
      {error && <Notice tone="bad">{error.message}</Notice>}
      {!invited && !error && <Loading />}
      {invited && (
        <Form submit="Set password" onSubmit={accept}>
          <Field label="Username" value={invited.username} autoComplete="username" readOnly />
          <NewPassword />
        </Form>
      )}
      {invited && provider && (
        <div className="actions">
          <CommandButton run={link}>Use {provider.name} instead</CommandButton>
        </div>
      )}
    </SignedOutFrame>
  );
}
