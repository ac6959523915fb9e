import type { Signer } from '@palimpsest/identity';
import { Problem } from '@palimpsest/problem';
import { operator, type Workspace } from '@palimpsest/runtime';
import { type Command, Option } from 'commander';
import { wholeNumber } from './options.js';

export interface SigningOptions {
  user: string;
  passwordStdin?: boolean;
}

export const withSigningOptions = (command: Command): Command =>
  command
    .requiredOption('--user <username>', 'who signs')
    .option(
      '--password-stdin',
      'read their password from stdin, and any authenticator code from its second line',
    );

/** Asks for the credentials of someone who is about to record a signature. */
export async function askSigner(workspace: Workspace, options: SigningOptions): Promise<Signer> {
  const { findAccount } = await import('@palimpsest/identity');
  if (!(await findAccount(workspace, options.user))?.state.passkeyOnly)
    return askCredentials(workspace, options);
  const message = `"${options.user}" signs with a passkey, so signs in the console.`;
  throw new Problem('forbidden', 'passkey-required', message);
}

export async function askCredentials(
  workspace: Workspace,
  { user, passwordStdin }: SigningOptions,
): Promise<Signer> {
  const { readPassword, readPasswordAndCode } = await import('./password.js');
  const { authenticateSigner, findAccount } = await import('@palimpsest/identity');
  const { totp, identity } = (await findAccount(workspace, user))?.state ?? {};
  if (identity)
    throw new Problem(
      'forbidden',
      'single-sign-on',
      `"${user}" uses single sign-on, so signs in the console.`,
    );
  const given = totp
    ? await readPasswordAndCode({ passwordStdin })
    : { password: await readPassword({ passwordStdin }) };
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return authenticateSigner(workspace, operator, { username: user, ...given, zone });
}

export const seenOption = (shownBy: string): Option =>
  new Option(
    '--seen <revision>',
    `as \`${shownBy}\` printed it; if the record has moved since, the changes are listed and nothing is signed`,
  ).argParser(wholeNumber);
