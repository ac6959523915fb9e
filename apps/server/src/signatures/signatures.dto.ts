import { type Role, ROLES } from '@palimpsest/domain';
import type { SignatureView } from '@palimpsest/identity';
import type { WithdrawalInput } from '@palimpsest/review';
import { Integer, Nested, OneOf, optional, Prose, ReplyText, Text, Time } from '../http/fields.js';
import { SigningDto } from '../http/replies.dto.js';

export class SigningPasskeyDto {
  @ReplyText('The SHA-256 of its public key.') fingerprint!: string;
}

export class SignatureDto implements SignatureView {
  @Integer('The signed event.') revision!: number;
  @ReplyText("The signer's account.") signer!: string;
  @ReplyText('Their full name at signing.', optional) name?: string;
  @OneOf(ROLES, 'The role in which they signed.') role!: Role;
  @ReplyText('What it means: approval, rejection, adjudication and so on.')
  meaning!: SignatureView['meaning'];
  @ReplyText('How they proved who they are.') method!: SignatureView['method'];
  @Nested(
    SigningPasskeyDto,
    "With it, the signature is the signer's own. Without, it is the ledger's word.",
    optional,
  )
  passkey?: SigningPasskeyDto;
  @ReplyText('Binds it to what was reviewed.') digest!: string;
  @Time('When.', optional) signedAt?: string;
  @ReplyText('Their time zone.', optional) zone?: string;
}

export class WithdrawalDto extends SigningDto implements WithdrawalInput {
  @Text("The conversation's id, or the contract's `stream`.") stream!: string;
  @Integer("The signature's `revision`.") revision!: number;
  @Prose('Why, for the record.') reason!: string;
}
