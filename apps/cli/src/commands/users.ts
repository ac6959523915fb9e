import { parseFingerprint, type Role } from '@palimpsest/domain';
import type { AccountView, PasskeyView } from '@palimpsest/identity';
import { Problem } from '@palimpsest/problem';
import { operator, type Workspace, type WorkspaceOptions } from '@palimpsest/runtime';
import type { Command } from 'commander';
import { examples, globalOptions, printResult, withWorkspace } from '../options.js';
import { print, printJson, utc, warn } from '../output.js';
import { type PasswordOptions, readPassword } from '../password.js';
import { roleOption, withGrantOptions } from '../role-options.js';
import { invitationLink, publicUrlOption, USUAL_URL } from '../sign-in-options.js';
import { askCredentials } from '../signing.js';
import { printTable } from '../table.js';

interface Options extends PasswordOptions {
  role: Role;
  scope?: string;
  contract?: string[];
  expires?: string;
  reason?: string;
  name?: string;
  service?: boolean;
  by?: string;
  passkey?: string;
  resetTotp?: boolean;
  publicUrl?: string;
  off?: boolean;
}

const REASON = ['--reason <text>', 'why, for the record'] as const;
const STDIN = ['--password-stdin', 'read the password from stdin'] as const;

const grantOf = ({ role, scope, contract, expires, reason }: Options) => ({
  role,
  scope,
  contracts: contract,
  expires,
  reason,
});

const ACTIVE = {
  password: 'active',
  'password+totp': 'active, with an authenticator',
  oidc: 'active, by single sign-on',
};

function statusOf({
  kind,
  disabled,
  lockedUntil,
  hasPassword,
  signsWith,
  pending,
  grants,
  passkeyOnly,
}: AccountView): string {
  if (disabled) return 'disabled';
  const notes = [
    lockedUntil && `locked until ${utc(lockedUntil)}`,
    kind === 'person' && !hasPassword && signsWith !== 'oidc' && 'no password yet',
    ...pending.map(
      ({ kind: asked, role, expired }) =>
        `${role ?? asked} ${expired ? 'ended unconfirmed' : 'awaits a second person'}`,
    ),
    ...grants.map(({ role, expired }) => expired && `${role} ended`),
  ];
  return notes.filter(Boolean).join('; ') || ACTIVE[signsWith] + (passkeyOnly ? ', signs by passkey' : '');
}

const printAccounts = (views: AccountView[]): Promise<void> =>
  printTable(
    ['USERNAME', 'NAME', 'KIND', 'ROLES', 'STATUS'],
    views.map((view) => [
      view.username,
      view.name,
      view.kind,
      view.grants.map(({ role, scope }) => `${role} (${scope})`).join(', '),
      statusOf(view),
    ]),
  );

/** Returns an action that changes an account, and then shows it. */
const changing =
  (
    change: (workspace: Workspace, user: string, options: Options) => Promise<unknown>,
    open?: Partial<WorkspaceOptions>,
  ) =>
  (user: string, options: Options, command: Command) =>
    withWorkspace(
      command,
      async (workspace) => {
        await change(workspace, user, options);
        const view = await (await import('@palimpsest/identity')).readAccount(workspace, operator, user);
        if (globalOptions(command).json) printJson(view);
        else await printAccounts([view]);
      },
      open,
    );

async function create(workspace: Workspace, username: string, options: Options): Promise<void> {
  const { name, service, role, passwordStdin } = options;
  const asks = !service && (passwordStdin || process.stdin.isTTY);
  const password = asks ? await readPassword({ passwordStdin, confirm: true }) : undefined;
  if (password !== undefined) (await import('@palimpsest/identity')).checkPassword(password);
  const kind = service ? 'service' : 'person';
  await (
    await import('@palimpsest/identity')
  ).createAccount(workspace, operator, { username, name, kind, grants: role ? [grantOf(options)] : [] });
  if (password !== undefined)
    await (await import('@palimpsest/identity')).setPassword(workspace, operator, username, password);
}

function passkeyOf({ username, passkeys }: AccountView, given: string, field: string): PasskeyView {
  const wanted = parseFingerprint(given, field);
  const found = passkeys.find(({ fingerprint }) => fingerprint === wanted);
  if (found) return found;
  throw new Problem(
    'not-found',
    'no-passkey',
    `"${username}" has no passkey with the fingerprint ${wanted}.`,
  );
}

async function confirm(
  workspace: Workspace,
  user: string,
  { by, passwordStdin, reason, passkey }: Options,
): Promise<void> {
  const account = await (await import('@palimpsest/identity')).readAccount(workspace, operator, user);
  // A passkey is confirmed only by the fingerprint that its holder gave, never along with the rest.
  const named = passkey === undefined ? undefined : passkeyOf(account, passkey, '--passkey').fingerprint;
  const pending = account.pending.filter(({ fingerprint }) => fingerprint === named);
  if (!named && pending.length < account.pending.length)
    warn('A passkey waits. Ask its holder for the fingerprint, and give it with --passkey.');
  else if (pending.length === 0)
    warn(named ? 'That passkey is in force already.' : 'Nothing waits for a second person.');
  if (pending.length === 0) return;
  const confirmer =
    by === undefined ? { caller: operator } : await askCredentials(workspace, { user: by, passwordStdin });
  for (const { request } of pending)
    await (
      await import('@palimpsest/identity')
    ).confirmRequest(workspace, confirmer, user, { request, reason });
}

export function defineUsers(program: Command): void {
  const users = program.command('users').description('manage accounts, their roles and their passwords');
  const on = (name: string, description: string) =>
    users.command(`${name} <username>`).description(description);

  withGrantOptions(on('create', 'make an account').addOption(roleOption()), 'never; an inspector, 90d')
    .option('--name <name>', 'the full name that signatures show (default: the username)')
    .option('--service', 'an app, which has no password and never signs')
    .option(...STDIN)
    .addHelpText('after', examples('users create reviewer --name "Sample Reviewer" --role reviewer'))
    .action(changing(create, { create: {} }));

  users
    .command('list')
    .description('list the accounts')
    .action(async (_options: unknown, command: Command) => {
      const { listAccounts } = await import('@palimpsest/identity');
      const views = await withWorkspace(command, (workspace) => listAccounts(workspace, operator));
      if (globalOptions(command).json) printJson({ accounts: views });
      else if (views.length === 0) print('No accounts.');
      else await printAccounts(views);
    });

  withGrantOptions(
    on('grant', 'grant a role').addOption(roleOption().makeOptionMandatory()),
    'never; an inspector, 90d',
  )
    .option(...REASON)
    .action(
      changing(async (workspace, user, options) =>
        (await import('@palimpsest/identity')).grantRole(workspace, operator, user, grantOf(options)),
      ),
    );

  on('revoke', 'revoke a role')
    .addOption(roleOption().makeOptionMandatory())
    .option('--scope <scope>', 'only in this scope')
    .option(...REASON)
    .action(
      changing(async (workspace, user, options) =>
        (await import('@palimpsest/identity')).revokeRole(workspace, operator, user, options),
      ),
    );

  on('confirm', "confirm, as the second person, an account's requested roles and reset password")
    .option('--by <username>', 'the admin or owner who confirms (default: the operator)')
    .option('--passkey <fingerprint>', 'confirm this passkey instead, as its holder gave you its fingerprint')
    .option(...STDIN)
    .option(...REASON)
    .action(changing(confirm));

  on('passkeys', "list a person's passkeys").action(
    async (user: string, _options: unknown, command: Command) => {
      const { readAccount } = await import('@palimpsest/identity');
      const { passkeys } = await withWorkspace(command, (workspace) =>
        readAccount(workspace, operator, user),
      );
      if (globalOptions(command).json) return printJson({ passkeys });
      if (passkeys.length === 0) return print('No passkeys.');
      await printTable(
        ['FINGERPRINT', 'NAME', 'HOST', 'ENROLLED', 'STATUS'],
        passkeys.map(({ fingerprint, label, host, enrolledAt, waiting }) => [
          fingerprint,
          label,
          host,
          utc(enrolledAt),
          waiting ? 'awaits a second person' : 'in force',
        ]),
      );
    },
  );

  on('remove-passkey', 'remove a passkey; its signatures stand')
    .requiredOption('--passkey <fingerprint>', 'as `users passkeys` lists it')
    .option(...REASON)
    .action(
      changing(async (workspace, user, { passkey = '', reason }) => {
        const { readAccount, removePasskey } = await import('@palimpsest/identity');
        const { id } = passkeyOf(await readAccount(workspace, operator, user), passkey, '--passkey');
        return removePasskey(workspace, operator, user, { passkey: id, reason });
      }),
    );

  on('password', "set a password; replacing a signer's needs `users confirm --by` afterwards")
    .option(...STDIN)
    .action(
      changing(async (workspace, user, { passwordStdin }) =>
        (await import('@palimpsest/identity')).setPassword(
          workspace,
          operator,
          user,
          await readPassword({ passwordStdin, confirm: true }),
        ),
      ),
    );

  on('invite', 'print a one-time link with which the person sets their own password')
    .addOption(publicUrlOption())
    .option('--reset-totp', 'accepting it also drops their authenticator')
    .option(...REASON)
    .action(async (user: string, options: Options, command: Command) => {
      const { invite } = await import('@palimpsest/identity');
      const invitation = await withWorkspace(command, (workspace) =>
        invite(workspace, operator, user, options),
      );
      const link = invitationLink(options.publicUrl ?? USUAL_URL, invitation.secret);
      if (globalOptions(command).json) return printJson({ ...invitation, link });
      warn(`It can be used once, until ${utc(invitation.expiresAt)}:`);
      print(link);
    });

  users
    .command('require-totp')
    .description('require an authenticator of everyone who has a password')
    .option('--off', 'stop requiring it; those who have one still need it')
    .option(...REASON)
    .action(async ({ off, reason }: Options, command: Command) => {
      const { requireTotp } = await import('@palimpsest/identity');
      await withWorkspace(command, (workspace) => requireTotp(workspace, !off, reason));
      printResult(
        command,
        { totpRequired: !off },
        off ? 'An authenticator is optional.' : 'Everyone with a password must enrol an authenticator.',
      );
    });

  on('unlock', 'end a lockout')
    .option(...REASON)
    .action(
      changing(async (workspace, user, options) =>
        (await import('@palimpsest/identity')).unlockAccount(workspace, operator, user, options),
      ),
    );

  on('disable', 'disable an account for good; its name is never used again')
    .option(...REASON)
    .action(
      changing(async (workspace, user, options) =>
        (await import('@palimpsest/identity')).disableAccount(workspace, operator, user, options),
      ),
    );
}
