import type { PasskeyAnswer } from '@palimpsest/identity';
import type { RawJson } from '@palimpsest/json';
import type { Receipt } from '@palimpsest/ledger';
import { ledgerCodes } from '@palimpsest/problem';
import type { Change } from '@palimpsest/runtime';
import { Integer, list, Nested, Opaque, optional, Prose, ReplyText, Text, Time } from './fields.js';

export class ReceiptDto implements Receipt {
  @Integer("The position, in the whole ledger, of the request's last event.") position!: number;
  @ReplyText('Its stream.') stream!: string;
  @Integer('Its place in that stream. Send it as If-Match to append only if nothing has followed.')
  revision!: number;
  @ReplyText('Its RFC 6962 leaf hash, in base64.') leaf!: string;
}

class ChangeDto implements Change {
  @Integer("Its revision in the record's stream.") revision!: number;
  @Time('When it was recorded.') at!: string;
  @ReplyText('The name of whoever made it.') by!: string;
  @ReplyText('What it was, in words.') text!: string;
}

export class PasskeyChallengeDto {
  @Opaque(['object'], "WebAuthn's options as JSON, for the browser.") options!: object;
  @ReplyText('Send it back with the answer, within five minutes.') ticket!: string;
}

export class PasskeyAnswerDto {
  @Text("The challenge's ticket.", { max: 1024 }) ticket!: string;
  @Opaque(['object'], "The browser's credential, as JSON.") response!: RawJson;
}

export const answerOf = ({ ticket, response }: PasskeyAnswerDto): PasskeyAnswer => ({
  ticket,
  response: response.value,
});

export class ProblemDto {
  @ReplyText('Always about:blank: switch on `code`.') type!: string;
  @ReplyText("The status's name.") title!: string;
  @Integer('The HTTP status.') status!: number;
  @ReplyText(`Stable, in kebab case. A later release may add to these: ${ledgerCodes().join(', ')}.`, {
    example: 'invalid-field',
  })
  code!: string;
  @ReplyText('What happened, and what to do next.') detail!: string;
  @ReplyText('The field, parameter or header at fault.', optional) field?: string;
  @Nested(ChangeDto, 'What has moved since the record was read: the latest 20, oldest first.', {
    ...optional,
    ...list,
  })
  changes?: ChangeDto[];
  @Nested(PasskeyChallengeDto, 'With `assertion-required`: what the passkey must sign.', optional)
  challenge?: PasskeyChallengeDto;
}

export class NothingDto {}

export class ReasonDto {
  @Prose('Why, for the record.', optional) reason?: string;
}

export class CredentialsDto {
  @Text("The signer's password. It is checked, and never stored or logged.", { ...optional, max: 1024 })
  password?: string;
  @Text("The authenticator's code, once one is enrolled.", optional) code?: string;
  @Text('With single sign-on, in place of a password: see `POST /v1/me/reauthentications`.', {
    ...optional,
    max: 1024,
  })
  proof?: string;
  @Text("If given, it must be the caller's own.", optional) username?: string;
  @Text('The IANA time zone that the signature shows; by default UTC.', {
    ...optional,
    example: 'Europe/Warsaw',
  })
  zone?: string;
}

export class SigningDto extends CredentialsDto {
  @Nested(
    PasskeyAnswerDto,
    'In place of a password. Send the request with no credentials first: `assertion-required` brings the challenge.',
    optional,
  )
  passkey?: PasskeyAnswerDto;
}
