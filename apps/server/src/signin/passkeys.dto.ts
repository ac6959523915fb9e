import { Integer, optional, Text } from '../http/fields.js';
import { PasskeyAnswerDto, ReasonDto } from '../http/replies.dto.js';

export class NewPasskeyDto extends PasskeyAnswerDto {
  @Text('What to call it.', { ...optional, example: 'Work laptop' }) label?: string;
}

export class PasskeyRemovalDto extends ReasonDto {
  @Integer("The `id` of an entry in the account's `passkeys`.") passkey!: number;
}
