import { ADMINS, CONFIRMERS } from '@palimpsest/domain';
import type { AccountView, Invitation } from '@palimpsest/identity';
import { useState } from 'react';
import { useParams } from 'wouter';
import { hasRole, useHasRole, useMe } from '../api/me.js';
import { useRead } from '../api/reads.js';
import { post, route } from '../api/request.js';
import { FormButton, DialogButton } from '../design/dialog.js';
import { Checkbox, Reason, type Values } from '../design/form.js';
import { Loaded } from '../design/loaded.js';
import { Details, Page, Section } from '../design/page.js';
import { Notice } from '../design/status.js';
import { Time } from '../design/time.js';
import { scopeText, words } from '../design/words.js';
import { SigningDialog } from '../signing/signing-dialog.js';
import { AccountStatus, GrantFields, Grants } from './grants.js';
import { Fingerprint, PasskeyTable } from './passkeys.js';
import { InvitationNotice } from './invitation-notice.js';

export function UserPage() {
  const { id } = useParams<{ id: string }>();
  const account = useRead<AccountView>(route`/v1/accounts/${id}`);
  return <Loaded from={account}>{(shown) => <User account={shown} />}</Loaded>;
}

const change =
  ({ id, revision }: AccountView, what: string, more?: object) =>
  (values: Values) =>
    post<Invitation>(route`/v1/accounts/${id}/${what}`, { ...values, seen: revision, ...more });

function User({ account }: { account: AccountView }) {
  const { name, username, kind, lockedUntil, grants, pending } = account;
  const manages = useHasRole(ADMINS) && !account.disabled;
  const [invitation, setInvitation] = useState<Invitation>();
  const invite = account.hasPassword ? 'Reset password' : 'Invite';

  const actions = manages && (
    <>
      {kind === 'person' && (
        <FormButton
          name={invite}
          title={`${invite}: ${name}`}
          className={account.hasPassword ? undefined : 'primary'}
          submit="Make the link"
          onSubmit={(values) =>
            change(account, 'invitations', { resetTotp: !!values.resetTotp })(values).then(setInvitation)
          }
        >
          <p>
            You get a one-time link with which they set a password. A second person must confirm it before
            they can sign.
          </p>
          {account.signsWith === 'password+totp' && (
            <Checkbox label="They have lost their authenticator too" name="resetTotp" />
          )}
          <Reason />
        </FormButton>
      )}
      <FormButton
        name="Disable"
        title={`Disable ${name}`}
        submit="Disable for good"
        grave
        onSubmit={change(account, 'disable')}
      >
        <p>This cannot be undone, and the username is never used again. Their signatures stand.</p>
        <Reason />
      </FormButton>
    </>
  );
  const grant = manages && (
    <FormButton
      name="Grant a role"
      title={`Grant a role to ${name}`}
      submit="Grant"
      onSubmit={change(account, 'grants')}
    >
      <p>A person's role, other than monitor, waits until a second person confirms it.</p>
      <GrantFields lasts="By default never; an inspector, 90d." />
      <Reason />
    </FormButton>
  );

  return (
    <Page
      title={name}
      within={{ href: '/users', name: 'Users' }}
      lead={
        <span className="inline">
          {username} <AccountStatus account={account} />
        </span>
      }
      actions={actions}
    >
      {invitation && <InvitationNotice name={name} invitation={invitation} />}
      {lockedUntil && (
        <Notice tone="bad" title="Locked out after failed attempts">
          <p>
            Until <Time at={lockedUntil} />.
          </p>
          {manages && (
            <FormButton
              name="Unlock"
              title={`Unlock ${name}`}
              submit="Unlock"
              onSubmit={change(account, 'unlock', { seen: account.lockRevision })}
            >
              <Reason />
            </FormButton>
          )}
        </Notice>
      )}
      {pending.map((request) => (
        <Pending key={request.request} account={account} request={request} />
      ))}
      <Section title="Roles" actions={grant}>
        <Grants
          grants={grants}
          action={manages ? (held) => <Revoke account={account} {...held} /> : undefined}
        />
      </Section>
      {account.passkeys.length > 0 && (
        <Section title="Passkeys">
          <PasskeyTable account={account} mayRemove={manages} />
        </Section>
      )}
    </Page>
  );
}

function Revoke({ account, role = '', scope }: { account: AccountView; role?: string; scope?: string }) {
  return (
    <FormButton
      name="Revoke"
      title={`Revoke ${words(role)} from ${account.name}`}
      record={scope}
      submit="Revoke"
      grave
      onSubmit={change(account, 'revocations', { role, scope })}
    >
      <Reason />
    </FormButton>
  );
}

type Request = AccountView['pending'][number];

/** Returns what waits, and what the second person states by confirming it. */
function wordsFor({ kind, role, scope = '' }: Request): { what: string; meaning: string } {
  switch (kind) {
    case 'role':
      return {
        what: `The role ${words(role ?? '')} in ${scopeText(scope)}`,
        meaning: 'I agree that this person should hold this role.',
      };
    case 'reset':
      return {
        what: 'A password set by invitation',
        meaning: 'I have asked this person, and they set the password themselves.',
      };
    case 'passkey':
      return {
        what: 'A new passkey',
        meaning:
          'I have asked this person. They enrolled this passkey themselves, and gave me the same fingerprint.',
      };
  }
}

function Pending({ account, request }: { account: AccountView; request: Request }) {
  const me = useMe();
  const isRole = request.kind === 'role';
  const { what, meaning } = wordsFor(request);
  const terms = {
    Fingerprint: request.fingerprint && <Fingerprint of={request.fingerprint} />,
    Expires: isRole && (request.expiresAt ? <Time at={request.expiresAt} /> : 'Never'),
    'Asked for by': request.askedBy,
    'Their reason': request.reason,
  };
  const scopes = (isRole ? [request] : [...account.grants, ...account.pending]).flatMap(
    ({ scope }) => scope ?? [],
  );
  const isSecond =
    scopes.every((scope) => hasRole(me, CONFIRMERS, scope)) && ![account.id, ...request.by].includes(me.id);
  const isUnaccepted = account.kind === 'person' && !account.hasPassword && account.signsWith !== 'oidc';
  const mayConfirm = isSecond && !isUnaccepted;
  if (request.expired)
    return (
      <Notice title={`${what} ended before anyone confirmed it`}>
        <Details of={terms} />
        {hasRole(me, ADMINS) && <Revoke account={account} {...request} />}
      </Notice>
    );
  return (
    <Notice tone="attention" title={`${what} waits for a second person`}>
      {request.kind !== 'reset' && <Details of={terms} />}
      {!isSecond && <p>Another admin or an owner must confirm it.</p>}
      {isUnaccepted && <p>It can be confirmed once they have accepted an invitation.</p>}
      <div className="actions">
        {mayConfirm && (
          <DialogButton name="Confirm…" className="primary">
            {(close) => (
              <SigningDialog
                title="Confirm as the second person"
                isConfirmation
                what={{ Person: `${account.name} (${account.username})`, Request: what, ...terms }}
                seen={account.revision}
                meaning={meaning}
                to={route`/v1/accounts/${account.id}/confirmations`}
                body={({ reason }) => ({ request: request.request, reason })}
                record={request.request}
                onClose={close}
              >
                <Reason placeholder="How you checked it" />
              </SigningDialog>
            )}
          </DialogButton>
        )}
        {isRole && hasRole(me, ADMINS) && <Revoke account={account} {...request} />}
      </div>
    </Notice>
  );
}
