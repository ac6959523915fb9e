import type { LostValue, SourceMessage } from '@palimpsest/checks';
import { type Conclusion, CONCLUSIONS, type Role, ROLES } from '@palimpsest/domain';
import { ITEM_KINDS, type ItemKind, type Risk, RISKS } from '@palimpsest/projections';
import type {
  BranchMessage,
  BranchPage,
  Integrity,
  Queue,
  QueueItem,
  RangeToReview,
  TimedRange,
  TrailCoverage,
  TrailEntry,
  TrailPage,
  TrailReview,
} from '@palimpsest/review';
import type { Named } from '@palimpsest/runtime';
import { TimelineEntryDto } from '../conversations/replies.dto.js';
import { Flag, Integer, list, Nested, OneOf, Opaque, optional, ReplyText, Time } from '../http/fields.js';
import { PageDto } from '../http/pages.js';

export class NamedDto implements Named {
  @ReplyText('Its id.') id!: string;
  @ReplyText('Its name, or its id where the name is withheld or erased.') name!: string;
}

class QueueItemDto implements QueueItem {
  @ReplyText('Its id.') id!: string;
  @OneOf(ITEM_KINDS, 'What waits.') kind!: ItemKind;
  @ReplyText('Its study or product.') scope!: string;
  @OneOf(RISKS, "Its contract's risk; high without one.") risk!: Risk;
  @ReplyText('Why it needs a person.') why!: string;
  @Time('When it entered the queue.') since!: string;
  @Time('When a candidate expires.', optional) expiresAt?: string;
  @ReplyText('The cases that it concerns.', list) subjects!: string[];
  @ReplyText("The app's name, or that of whoever proposed it.") agent!: string;
  @Flag('The agent is held up by it.') agentWaiting!: boolean;
  @Flag('Its summary holds only with its pins.', optional) repaired?: boolean;
  @Nested(NamedDto, 'Its conversation.', optional) conversation?: NamedDto;
  @ReplyText('Its compaction.', optional) compaction?: string;
  @Opaque(['object'], '`{id, name, version}`.', optional) contract?: QueueItem['contract'];
  @ReplyText('Its erasure.', optional) erasure?: string;
  @ReplyText('The run whose plan it is.', optional) run?: string;
  @Opaque(['object'], '`{key, tool, description}`.', optional) action?: QueueItem['action'];
  @Opaque(['object'], 'Attempts: `{used, allowed}`.', optional) attempt?: QueueItem['attempt'];
  @OneOf(ROLES, 'The roles that can settle it.', list) roles!: Role[];
  @Flag('You can settle it.') canAct!: boolean;
  @Opaque(['object'], 'Who has claimed it: `{id, name, at, mine}`.', optional)
  claim?: QueueItem['claim'];
}

export class QueueDto extends PageDto implements Queue {
  @Nested(QueueItemDto, 'By risk, then oldest first.', list) items!: QueueItemDto[];
  @Opaque(['object'], 'How many wait, by kind.') counts!: Queue['counts'];
}

class LostValueDto implements LostValue {
  @Integer('Its place among the lost values, from 0.') index!: number;
  @ReplyText('The value, as the source spells it.') value!: string;
  @Integer('The revision of the first message that has it.') revision!: number;
  @ReplyText('The words around it there.') passage!: string;
}

export class LostValuesDto extends PageDto {
  @Nested(LostValueDto, 'In the order of the source.', list) values!: LostValueDto[];
}

export class TimelinePageDto extends PageDto {
  @Nested(TimelineEntryDto, 'Newest first.', list) timeline!: TimelineEntryDto[];
}

export class RecordedMessageDto implements BranchMessage {
  @Integer('The revision that recorded it.') revision!: number;
  @Opaque(['object'], 'The message.') message!: SourceMessage['message'];
  @OneOf(['harness', 'queued', 'summary'], 'Where it is no ordinary turn.', optional)
  via?: SourceMessage['via'];
  @Flag("It carries a repair's pins, which are the ledger's words and not the user's.", optional) pins?: true;
}

export class BranchPageDto extends PageDto implements BranchPage {
  @Nested(RecordedMessageDto, 'In order. `next` leads to earlier ones.', list)
  messages!: RecordedMessageDto[];
  @Integer('How many the whole branch has.') count!: number;
}

class TrailEntryDto implements TrailEntry {
  @Integer('Its position.') position!: number;
  @Time("By the ledger's clock.") recordedAt!: string;
  @Time("By the client's.", optional) occurredAt?: string;
  @ReplyText('Its study or product.') scope!: string;
  @ReplyText('Its type.') type!: string;
  @ReplyText('Its outcome.', optional) outcome?: string;
  @ReplyText('What happened, in plain words.') text!: string;
  @Nested(NamedDto, 'Who did it.') actor!: NamedDto;
  @Nested(NamedDto, 'The conversation, contract, account or case.') stream!: NamedDto;
  @Integer('Its place in its own stream.') revision!: number;
  @ReplyText('The compaction that it belongs to.', optional) compaction?: string;
  @ReplyText('The cases that it names.', list) subjects!: string[];
  @Opaque(['object'], 'For a signature: `{signedAt, zone, method, passkey}`.', optional)
  signed?: TrailEntry['signed'];
  @ReplyText('Why a reviewer should look at it.', optional) exception?: string;
}

class DamageDto {
  @ReplyText('The kind of damage.') code!: TrailPage['damage'][number]['code'];
  @ReplyText('Which events are damaged, and how.') message!: string;
  @Integer('The first of them.') position!: number;
}

export class TrailPageDto extends PageDto implements TrailPage {
  @Nested(TrailEntryDto, 'Newest first. A page of rare events may be empty and still have a `next`.', list)
  entries!: TrailEntryDto[];
  @Nested(DamageDto, 'What failed its check on the way, whatever the filters.', list) damage!: DamageDto[];
}

class TimedRangeDto implements TimedRange {
  @Integer('The first position.') from!: number;
  @Integer('The last.') to!: number;
  @Time('When the first was recorded, unless it is damaged.', optional) fromTime?: string;
  @Time('When the last was.', optional) toTime?: string;
}

class SignedRangeDto extends TimedRangeDto implements TrailReview {
  @ReplyText('The scope that was reviewed, or `*`.') scope!: string;
  @OneOf(CONCLUSIONS, 'Whether issues were found.') conclusion!: Conclusion;
  @ReplyText("The reviewer's words.", optional) statement?: string;
  @Opaque(['object'], 'The signature, with its `withdrawal` if any.')
  signature!: TrailReview['signature'];
  @Flag('The ledger still has the root that was signed.') intact!: boolean;
}

export class CoverageDto implements TrailCoverage {
  @ReplyText('The scope, or `*`.') scope!: string;
  @Nested(SignedRangeDto, 'Newest first.', list) reviews!: SignedRangeDto[];
  @Nested(TimedRangeDto, 'What no standing review covers.', list) unreviewed!: TimedRangeDto[];
}

export class RangeDto extends TimedRangeDto implements RangeToReview {
  @ReplyText('The scope, or `*`.') scope!: string;
  @Integer("How many of the range's events are in the scope.") events!: number;
  @Integer('How many of those are exceptions.') exceptions!: number;
  @Nested(DamageDto, 'With any, the range cannot be signed as `no-issues`.', list) damage!: DamageDto[];
  @ReplyText("The hash of the ledger's tree up to `to`. Send it with the review.") digest!: string;
  @Integer("The last revision of the scope's reviews.", { min: -1 }) revision!: number;
}

export class IntegrityDto implements Integrity {
  @OneOf(['passed', 'failed', 'never-checked'], 'The last result.') state!: Integrity['state'];
  @Flag('A check is running in this server.') running!: boolean;
  @Time('When the last check ended.', optional) checkedAt?: string;
  @Integer('How many events it checked. Absent if a reader has met damage since.', optional) checked?: number;
  @Integer('How many the ledger has now.') size!: number;
  @Opaque(['object'], 'Each `{code, message, position, scope}`.', list) findings!: Integrity['findings'];
  @ReplyText('What the check could not show.', list) notEstablished!: string[];
  @ReplyText('Changes of key and origin, and lost events.', list) notices!: string[];
  @Opaque(['object'], '`{development, sample}`.') marks!: Integrity['marks'];
  @Opaque(['object'], 'Each `{name, key, state, reason, cosigned: {size, time, checkpoint}}`.', list)
  witnesses!: Integrity['witnesses'];
}
