import { ADMINS, EVERY_SCOPE, type Role } from '@palimpsest/domain';
import type { AccountView, Invitation } from '@palimpsest/identity';
import type { FirstStart } from '@palimpsest/review';
import { useState } from 'react';
import { Link } from 'wouter';
import { AccountStatus } from '../accounts/grants.js';
import { InvitationNotice } from '../accounts/invitation-notice.js';
import { useHasRole, useMe } from '../api/me.js';
import { post, route } from '../api/request.js';
import { DialogButton, FormButton } from '../design/dialog.js';
import { CommandButton, Field, Reason, Select, type Values } from '../design/form.js';
import { Badge, Empty, Notice } from '../design/status.js';
import { Lines, Table } from '../design/table.js';
import { scopeText, words } from '../design/words.js';
import { SigningDialog } from '../signing/signing-dialog.js';
import { SETUP } from './first-start.js';
import { Step } from './step.js';

const FIRST_ROLES = {
  'validation-owner': 'Validation owner: approves contracts',
  'application-owner': 'Application owner: proposes contracts, connects apps',
  reviewer: 'Reviewer: judges and signs summaries',
  'workflow-owner': 'Workflow owner: answers for the facts',
  admin: 'Admin: manages accounts, reads no content',
} satisfies Partial<Record<Role, string>>;
const NEEDED: Role[] = ['validation-owner', 'application-owner', 'reviewer'];
const REASON = 'The first set-up.';

const hasAccepted = ({ hasPassword, signsWith }: AccountView) => hasPassword || signsWith === 'oidc';

const rolesOf = ({ grants, pending }: AccountView) => [...grants, ...pending].filter(({ role }) => role);

const rolesText = (person: AccountView) =>
  rolesOf(person)
    .map(({ role = '', scope = '' }) => `${words(role)} in ${scopeText(scope)}`)
    .join(', ');

const lacking = (people: AccountView[], roles: Role[]) =>
  roles.filter((role) => !people.some((person) => rolesOf(person).some((held) => held.role === role)));

export function PeopleSteps({ start, accounts }: { start: FirstStart; accounts: AccountView[] }) {
  const people = accounts.filter(
    (each) => each.kind === 'person' && !each.disabled && each.id !== start.admin && rolesOf(each).length > 0,
  );
  return (
    <>
      <AddPeople people={people} isOpen={start.status === 'open'} />
      <Step title="2. Confirm them" by="the first admin" isDone={start.status !== 'open'}>
        {start.status === 'open' ? (
          <Confirm people={people} admin={start.admin} />
        ) : (
          <p>
            Each further role waits until another admin or an owner confirms it, under{' '}
            <Link href="/users">Users</Link>.
          </p>
        )}
      </Step>
    </>
  );
}

function AddPeople({ people, isOpen }: { people: AccountView[]; isOpen: boolean }) {
  const isAdmin = useHasRole(ADMINS, EVERY_SCOPE);
  const [links, setLinks] = useState<Record<string, Invitation>>({});
  const missing = lacking(people, NEEDED);

  async function invite({ id }: AccountView): Promise<void> {
    const invitation = await post<Invitation>(route`/v1/accounts/${id}/invitations`, { reason: REASON });
    setLinks((before) => ({ ...before, [id]: invitation }));
  }
  async function add({ username, name, role }: Values): Promise<void> {
    const grants = [{ role, scope: EVERY_SCOPE, reason: REASON }];
    await invite(await post<AccountView>('/v1/accounts', { username, name, grants }));
  }

  return (
    <Step title="1. Add the first people" by="an admin" isDone={missing.length === 0}>
      <p>
        Add a validation owner, an application owner and at least one reviewer. Each gets a link with which
        they choose their own password.
      </p>
      <Table
        name="People"
        rows={people}
        empty={<Empty title="No one yet" />}
        columns={{
          Person: (person) => (
            <Lines below={rolesText(person)}>
              <Link href={route`/users/${person.id}`}>{person.name}</Link>
            </Lines>
          ),
          Status(person) {
            if (hasAccepted(person))
              return isOpen ? <Badge tone="good">Has accepted</Badge> : <AccountStatus account={person} />;
            return (
              <span className="inline">
                <Badge>Has not accepted yet</Badge>
                {isAdmin && <CommandButton run={() => invite(person)}>New link</CommandButton>}
              </span>
            );
          },
        }}
      />
      {people.map((person) => {
        const link = !hasAccepted(person) && links[person.id];
        return link && <InvitationNotice key={link.secret} name={person.name} invitation={link} />;
      })}
      {isAdmin && (
        <div className="actions">
          <FormButton
            name="Add a person"
            title="Add a person"
            submit="Add and invite"
            className={missing.length > 0 ? 'primary' : undefined}
            onSubmit={add}
          >
            <div className="pair">
              <Field label="Full name" name="name" hint="As their signatures will show it." required />
              <Field label="Username" name="username" hint="It is never used again." required />
            </div>
            <Select label="Role" name="role" options={FIRST_ROLES} defaultValue={missing[0] ?? 'reviewer'} />
            <p>The role holds in every scope. For one study or product only, add the person under Users.</p>
          </FormButton>
        </div>
      )}
    </Step>
  );
}

function Confirm({ people, admin }: { people: AccountView[]; admin?: string }) {
  const isFirstAdmin = useMe().id === admin;
  const ready = people.filter(
    (person) => hasAccepted(person) && person.pending.some(({ kind }) => kind !== 'passkey'),
  );
  const awaited = lacking(ready, ['validation-owner', 'application-owner']);
  const later = people.filter((person) => !hasAccepted(person)).map(({ name }) => name);
  return (
    <>
      <p>
        A role normally waits for a second person. None exists yet, so the first admin confirms the first
        people alone, once. Until then they can do nothing, and afterwards the admin can never do it again.
      </p>
      {awaited.length > 0 && (
        <Notice>Waiting for the {awaited.map(words).join(' and the ')} to accept an invitation.</Notice>
      )}
      {awaited.length === 0 && isFirstAdmin && (
        <div className="actions">
          <DialogButton name="Confirm the first people…" className="primary">
            {(close) => (
              <SigningDialog
                title="Confirm the first people"
                isConfirmation
                what={{
                  People: ready.map((person) => (
                    <p key={person.id}>
                      {person.name} ({person.username}): {rolesText(person)}
                    </p>
                  )),
                  'Left to a second person': later.join(', '),
                }}
                meaning="I have asked each of these people. They set their passwords themselves, and should hold these roles."
                to={`${SETUP}/complete`}
                body={({ reason }) => ({
                  people: ready.map(({ id, revision }) => ({ user: id, seen: revision })),
                  reason,
                })}
                onClose={close}
              >
                <Reason placeholder="How you checked it" />
              </SigningDialog>
            )}
          </DialogButton>
        </div>
      )}
    </>
  );
}
