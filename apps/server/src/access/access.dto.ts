import { type GrantTerms, type Role, ROLES } from '@palimpsest/domain';
import {
  type AccountInput,
  type AccountView,
  type GrantInput,
  type Invitation,
  type IssuedToken,
  MAX_PASSWORD_LENGTH,
  MIN_PASSWORD_LENGTH,
  type PasskeyView,
  TOKEN_LIFETIME,
  type TokenInput,
  type TokenView,
} from '@palimpsest/identity';
import {
  Flag,
  Integer,
  list,
  Nested,
  OneOf,
  optional,
  Prose,
  ReplyText,
  Seen,
  Text,
  Time,
} from '../http/fields.js';
import { ReasonDto, CredentialsDto } from '../http/replies.dto.js';

const KINDS = ['person', 'service'] as const;
const METHODS = ['password', 'password+totp', 'oidc'] as const;
const SCOPE = 'A study or product, or * for all. By default `default`; for admin and monitor, *.';
const CONTRACTS = 'The contracts that an app may use, by name or id; by default all in its scope.';
const EXPIRES = 'A duration (30min, 12h, 90 days, 6mo, 1y), a date, or a time with its zone.';
const REVISION = "The account's `revision`";
const NEW_PASSWORD = `At least ${MIN_PASSWORD_LENGTH} characters.`;
const password = { max: MAX_PASSWORD_LENGTH };

export class AccountChangeDto extends ReasonDto {
  @Seen(REVISION) seen?: number;
}

export class UnlockingDto extends ReasonDto {
  @Seen("The account's `lockRevision`") seen?: number;
}

export class RevocationDto extends AccountChangeDto {
  @OneOf(ROLES, 'The role.') role!: Role;
  @Text('By default, every scope in which it is held.', optional) scope?: string;
}

class NewGrantDto extends ReasonDto implements GrantInput {
  @OneOf(ROLES, 'The role.') role!: Role;
  @Text(SCOPE, optional) scope?: string;
  @Text(CONTRACTS, { ...optional, ...list }) contracts?: string[];
  @Text(`${EXPIRES} By default never; an inspector, 90d.`, optional) expires?: string;
}

export class FurtherGrantDto extends NewGrantDto {
  @Seen(REVISION) seen?: number;
}

export class NewAccountDto implements AccountInput {
  @Text('Never reused. Letter case does not matter.') username!: string;
  @Text('The full name that signatures show; by default the username.', optional) name?: string;
  @OneOf(KINDS, 'By default a person.', optional) kind?: 'person' | 'service';
  @Nested(NewGrantDto, 'Its first roles.', { ...optional, list: 50 }) grants?: NewGrantDto[];
}

export class ConfirmationDto extends CredentialsDto {
  @Integer("The `request` of an entry in the account's `pending`.") request!: number;
  @Prose('How you checked it.', optional) reason?: string;
  @Seen(REVISION) seen?: number;
}

class GrantDto implements GrantTerms {
  @OneOf(ROLES, 'The role.') role!: Role;
  @ReplyText('Where it holds; * is everywhere.') scope!: string;
  @Time('When it ends.', optional) expiresAt?: string;
  @ReplyText('The only contracts that it may use.', { ...optional, ...list }) contracts?: string[];
  @Flag('It waits for a password reset to be confirmed.', optional) suspended?: true;
  @Flag('Its time has run out.', optional) expired?: true;
}

class PendingDto {
  @Integer('Names it in a confirmation.') request!: number;
  @OneOf(['role', 'reset', 'passkey'], 'A requested role, a reset password, or a new passkey.') kind!:
    'role' | 'reset' | 'passkey';
  @ReplyText("The passkey's fingerprint, to compare with its holder.", optional) fingerprint?: string;
  @ReplyText('The actors behind it, who cannot confirm it.', list) by!: string[];
  @OneOf(ROLES, 'The requested role.', optional) role?: Role;
  @ReplyText('Its scope.', optional) scope?: string;
  @Time('When the role would end.', optional) expiresAt?: string;
  @ReplyText('The only contracts that it could use.', { ...optional, ...list }) contracts?: string[];
  @ReplyText('The name of whoever asked for the role.', optional) askedBy?: string;
  @ReplyText('Their reason.', optional) reason?: string;
  @Flag('Its time ran out before anyone confirmed it.', optional) expired?: true;
}

class PasskeyDto implements PasskeyView {
  @Integer('The revision that enrolled it.') id!: number;
  @ReplyText('What its holder calls it.') label!: string;
  @ReplyText('The SHA-256 of its public key, which `verify --passkey` takes.') fingerprint!: string;
  @ReplyText('The host name at which it works.') host!: string;
  @Time('When it was enrolled.') enrolledAt!: string;
  @Flag('Whether it waits for a second person.') waiting!: boolean;
}

export class AccountDto implements AccountView {
  @ReplyText('Its stream, which is the `actor` of its events.') id!: string;
  @Integer("That stream's last revision.") revision!: number;
  @ReplyText('The name with which it signs in.') username!: string;
  @ReplyText('The full name.') name!: string;
  @OneOf(KINDS, 'Only a person signs.') kind!: 'person' | 'service';
  @Flag('Disabled for good.') disabled!: boolean;
  @Flag('Whether a password is set.') hasPassword!: boolean;
  @OneOf(METHODS, 'What it gives where no passkey is asked for.') signsWith!: (typeof METHODS)[number];
  @Flag('It has had a passkey in force, so each of its signatures takes one.') passkeyOnly!: boolean;
  @Nested(PasskeyDto, 'Its passkeys.', list) passkeys!: PasskeyDto[];
  @Time('Set while it is locked out.', optional) lockedUntil?: string;
  @Nested(GrantDto, 'Its roles.', list) grants!: GrantDto[];
  @Nested(PendingDto, 'What waits for a second person.', list) pending!: PendingDto[];
  @Integer('While it is locked out, the last revision of its sign-ins.', optional) lockRevision?: number;
}

export class MeDto extends AccountDto {
  @Nested(GrantDto, 'The grants in force that this token carries.', list) carries!: readonly GrantDto[];
  @Flag('A session carries nothing until an authenticator is enrolled.', optional) mustEnrol?: true;
}

export class AccountsDto {
  @Nested(AccountDto, 'Oldest first.', list) accounts!: AccountDto[];
}

export class NewInvitationDto extends AccountChangeDto {
  @Flag('Accepting it also drops their authenticator, as after a lost phone.', optional) resetTotp?: boolean;
}

export class InvitationDto implements Invitation {
  @ReplyText('Shown once. The link to give the person is `/invitation#SECRET`.') secret!: string;
  @Time('When it lapses.') expiresAt!: string;
}

export class AcceptanceDto {
  @Text("The invitation's secret.") secret!: string;
  @Text(NEW_PASSWORD, password) password!: string;
}

export class PasswordDto {
  @Text('The present password.', password) password!: string;
  @Text("The authenticator's code, once one is enrolled.", optional) code?: string;
}

export class SignInDto extends PasswordDto {
  @Text('In any letter case.') username!: string;
}

export class PasswordChangeDto extends PasswordDto {
  @Text(NEW_PASSWORD, password) newPassword!: string;
}

export class SessionTermsDto {
  @Time('When it ends at the latest.') expiresAt!: string;
  @Integer('It ends after this long without a request.') idleSeconds!: number;
}

export class SessionDto extends SessionTermsDto {
  @ReplyText("A bearer token that carries all of the person's grants.") token!: string;
}

export class NewTokenDto implements TokenInput {
  @OneOf(ROLES, 'The one role that it carries.') role!: Role;
  @Text('What it is for.', { example: 'intake-agent' }) name!: string;
  @Text(SCOPE, optional) scope?: string;
  @Text(CONTRACTS, { ...optional, ...list }) contracts?: string[];
  @Text('A service account that holds the role. By default it gets an account of its own.', optional)
  user?: string;
  @Text(`${EXPIRES} By default ${TOKEN_LIFETIME}.`, optional) expires?: string;
}

class TokenTermsDto {
  @ReplyText('Names it, to revoke it.') id!: string;
  @ReplyText("Its account's id.") account!: string;
  @ReplyText("Its account's username.") username!: string;
  @OneOf(ROLES, 'The role that it carries.') role!: Role;
  @ReplyText('Where it holds.') scope!: string;
  @Time('When it ends.') expiresAt!: string;
}

export class IssuedTokenDto extends TokenTermsDto implements IssuedToken {
  @ReplyText('The bearer token. It is shown this once.') token!: string;
}

class TokenDto extends TokenTermsDto implements TokenView {
  @ReplyText('What it is for.') name!: string;
  @Flag('Whether it has ended.') expired!: boolean;
  @Flag('Its account no longer holds its role, so it allows nothing.') roleEnded!: boolean;
}

export class TokensDto {
  @Nested(TokenDto, 'Those not revoked.', list) tokens!: TokenDto[];
}
