import type { Alert, Enrolment } from '@palimpsest/identity';
import type { RawJson } from '@palimpsest/json';
import { Flag, Integer, list, Nested, Opaque, optional, ReplyText, Text, Time } from '../http/fields.js';

class ProviderDto {
  @ReplyText('What to call it.') name!: string;
}

export class MethodsDto {
  @Flag('Whether passwords are taken.') password!: boolean;
  @ReplyText('The one origin at which passkeys work: the public URL, or else localhost.')
  passkeyOrigin!: string;
  @Nested(ProviderDto, 'The provider of single sign-on, if there is one.', optional) oidc?: ProviderDto;
  @Flag('Whether everyone with a password needs an authenticator.') totpRequired!: boolean;
  @Integer('A session ends after this long without a request.') idleSeconds!: number;
  @Flag('Whether the ledger holds sample data.') sample!: boolean;
}

export class SecretDto {
  @Text("The secret from the link's fragment.", { max: 1024 }) secret!: string;
}

export class InvitedDto {
  @ReplyText('The name with which they will sign in.') username!: string;
  @ReplyText('The full name.') name!: string;
  @Time('When the invitation lapses.') expiresAt!: string;
}

export class EnrolmentDto implements Enrolment {
  @ReplyText('An otpauth URI, to show as a QR code.') uri!: string;
  @ReplyText('The same secret in base32, to type.') secret!: string;
  @ReplyText('Send it back with a first code, within ten minutes.') enrolment!: string;
}

export class FirstCodeDto {
  @Text('As it was given.', { max: 1024 }) enrolment!: string;
  @Text('What the new authenticator shows.') code!: string;
}

export class IntentDto {
  @Text('The path of the signed request.', { max: 4096, example: '/v1/withdrawals' }) path!: string;
  @Opaque(['object'], 'Its body, as it will be sent but for `proof`.') body!: RawJson;
}

export class RedirectDto {
  @ReplyText("The provider's page, to open in this browser.") url!: string;
}

class AlertDto implements Alert {
  @ReplyText("The locked account's id.") account!: string;
  @ReplyText('Its username.') username!: string;
  @ReplyText('Its full name.') name!: string;
  @Time('When it was locked.') at!: string;
  @Time('When the lockout ends by itself.') lockedUntil!: string;
  @Flag('Whether it is still locked.') active!: boolean;
}

export class AlertsDto {
  @Nested(AlertDto, 'Newest first.', list) alerts!: AlertDto[];
}
