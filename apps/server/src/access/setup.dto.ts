import { SETUP_STATUSES, type SetupInput, type SetupStatus } from '@palimpsest/identity';
import type { FirstStart } from '@palimpsest/review';
import { Flag, Integer, Nested, OneOf, optional, Prose, ReplyText, Text } from '../http/fields.js';
import { CredentialsDto } from '../http/replies.dto.js';

export class FirstStartDto implements FirstStart {
  @OneOf(SETUP_STATUSES, 'The first set-up lapses once someone besides the first admin is given a role.')
  status!: SetupStatus;
  @ReplyText('The account of the first admin.', optional) admin?: string;
  @OneOf(['none', 'proposed', 'approved'], 'The furthest that a contract has got.')
  contract!: FirstStart['contract'];
  @Flag('An app has recorded a conversation.') connected!: boolean;
}

class FirstPersonDto {
  @Text('A username or id.') user!: string;
  @Integer('The `revision` of the account as you read it.') seen!: number;
}

export class SetupCompletionDto extends CredentialsDto implements SetupInput {
  @Nested(FirstPersonDto, 'The accounts whose requested roles take effect.', { list: 100 })
  people!: FirstPersonDto[];
  @Prose('How you checked them.', optional) reason?: string;
}
