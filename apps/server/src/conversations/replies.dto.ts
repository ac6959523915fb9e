import type { Message } from '@palimpsest/claude';
import type { ConversationSource } from '@palimpsest/domain';
import type {
  BranchView,
  CallReceipt,
  ConversationSummary,
  Ending,
  ExchangeReceipt,
  GapView,
  HeadView,
  RollbackReceipt,
  Timeline,
  TimelineEntry,
  TurnsView,
} from '@palimpsest/gate';
import { Flag, Integer, list, Nested, nullable, Opaque, optional, ReplyText, Time } from '../http/fields.js';
import { PageDto } from '../http/pages.js';
import { ReceiptDto } from '../http/replies.dto.js';
import { BaseDto } from './requests.dto.js';

export class StartedDto extends ReceiptDto {
  @ReplyText('Your own id if you gave one. It and `stream` both address the conversation.') id!: string;
}

export class ExchangeReceiptDto extends ReceiptDto implements ExchangeReceipt {
  @Nested(BaseDto, 'The branch now, which the next call may give as its `base`.') branch!: BaseDto;
  @ReplyText('How the request departed from the accepted branch.', list) deviations!: string[];
}

export class CallReceiptDto extends ReceiptDto implements CallReceipt {
  @Nested(BaseDto, 'The branch now.') branch!: BaseDto;
  @Flag("The request's new turns have joined the branch, which now holds just what the request does.")
  joined!: boolean;
}

class GapDto implements GapView {
  @ReplyText('`unanswered`, `refused` or `damaged`.') kind!: GapView['kind'];
  @Integer('Of the event that shows it.') position!: number;
  @Integer('The same, in the conversation.') revision!: number;
  @Time("By the ledger's clock.") recordedAt!: string;
  @ReplyText('What is lacking, in plain words.') text!: string;
}

export class GapsDto {
  @Nested(GapDto, 'Oldest first. A call that is under way is among them.', list) gaps!: GapDto[];
}

export class RollbackReceiptDto extends ReceiptDto implements RollbackReceipt {
  @Integer('How many messages lose thinking that was bound to the summary.') droppedThinking!: number;
  @Integer("The branch's size, from its length in characters.") estimatedTokens!: number;
  @Flag('Whether that fits the context window.') fits!: boolean;
  @ReplyText('The keys of actions to reconcile before they are issued again.', list)
  actionsInDoubt!: string[];
}

export class HeadDto extends BaseDto implements HeadView {
  @Integer("The conversation's last revision.") revision!: number;
  @ReplyText('Its study or product.') scope!: string;
  @ReplyText("Its contract's stream.", optional) contract?: string;
  @ReplyText('The compaction that is open.', optional) compaction?: string;
  @ReplyText(
    'The ungated compaction that failed its checks. No action is issued until a person has reviewed it.',
    optional,
  )
  heldBy?: string;
}

export class BranchDto implements BranchView {
  @Opaque(['object'], 'What the model is sent.', list) messages!: Message[];
  @Integer('The revision that recorded each message.', list) revisions!: number[];
  @ReplyText('The betas that a request with these messages needs.', list) betas!: string[];
  @Opaque(['object'], 'System instructions that a summary dropped, to follow the next user turn.', list)
  restate!: Message[];
  @Integer('The revisions of the messages that the ledger added to carry pins.', list) pins!: number[];
  @Opaque(['object'], "`{id, expires_at}` of the container that Claude's last reply named.", optional)
  container?: BranchView['container'];
  @ReplyText('Why Claude stopped, where the branch ends in the reply of a recorded call.', optional)
  stopReason?: string;
  @Integer("The conversation's last revision.") revision!: number;
  @Integer('The last revision that changed the branch other than by a new turn.') context!: number;
}

class LeadDto {
  @ReplyText('A fingerprint of each block of the summary.', list) blocks!: string[];
  @ReplyText('The fingerprint of a reply that the app put behind it.', optional) acknowledgement?: string;
  @Integer(
    'The index in `prints` that follows the turns that it stands for, unless they were edited away.',
    optional,
  )
  from?: number;
}

export class TurnsDto implements TurnsView {
  @ReplyText("A fingerprint of each of the app's turns, with every summary undone.", list) prints!: string[];
  @Integer('For each message of the branch, its index in `prints`, or -1 if the ledger added it.', {
    ...list,
    min: -1,
  })
  places!: number[];
  @Nested(LeadDto, 'The summaries that the app has sent, whether or not they passed the gate.', list)
  leads!: LeadDto[];
  @Integer('The last revision that changed the branch other than by a new turn.') context!: number;
}

class EndingDto implements Ending {
  @ReplyText("The conversation's name.") name!: string;
  @ReplyText('Its study or product.') scope!: string;
  @ReplyText(
    'Fingerprints of its latest replies, of its summaries, and of a first request whose reply is held back.',
    list,
  )
  clues!: string[];
}

export class EndingsDto {
  @Nested(EndingDto, 'Up to 1,000, the last active first.', list) endings!: EndingDto[];
}

class SummaryDto implements ConversationSummary {
  @ReplyText('Its stream.') id!: string;
  @ReplyText('The name that its app or transcript gave it.', nullable) name!: string | null;
  @ReplyText('Its title.', nullable) title!: string | null;
  @ReplyText('Its study or product.') scope!: string;
  @Integer('The position of its first event.') position!: number;
  @ReplyText('`api`, or the kind of file that it was imported from.') source!: ConversationSource;
  @ReplyText('The conversation that it works for.', nullable) parent!: string | null;
  @ReplyText('`subagent` or `summariser`, where it has a parent.', nullable)
  relation!: ConversationSummary['relation'];
  @ReplyText('The cases that it concerns.', list) subjects!: string[];
  @Flag('Whether its content has been erased.') erased!: boolean;
  @Integer('Every message recorded, on the branch or not.') messages!: number;
  @Integer('Summaries that became the branch.') compactions!: number;
  @Integer('How many of those bypassed the gate.') ungated!: number;
  @Integer('Requests that departed from the accepted branch.') deviations!: number;
  @Integer('What its record is known to lack, with any call that is under way.') gaps!: number;
  @Time('When its first event was recorded.') startedAt!: string;
  @Time('When its last was.') updatedAt!: string;
}

export class ConversationDto extends SummaryDto {
  @Integer('Its last revision.') revision!: number;
}

export class ConversationsDto extends PageDto {
  @Nested(SummaryDto, 'Newest first.', list) conversations!: SummaryDto[];
}

export class TimelineEntryDto implements TimelineEntry {
  @Integer('Of the event, or of the last message in a run of turns.') position!: number;
  @Integer('The same, in the conversation.') revision!: number;
  @ReplyText('An event type, or `messages` for a run of turns.') type!: string;
  @ReplyText("The event's outcome.", optional) outcome?: string;
  @Time("By the ledger's clock.") recordedAt!: string;
  @Time("By the client's.", optional) occurredAt?: string;
  @ReplyText('What happened, in plain words.') text!: string;
  @ReplyText('The compaction that it belongs to.', optional) compaction?: string;
  @Opaque(['object'], 'For a signature: `{signedAt, zone, method, passkey}`.', optional)
  signed?: TimelineEntry['signed'];
  @Opaque(['object'], 'What the summary lost or introduced: `{findings, counts}`.', optional)
  screen?: TimelineEntry['screen'];
}

export class TimelineDto extends SummaryDto implements Timeline {
  @Nested(SummaryDto, 'Its subagents.', list) children!: SummaryDto[];
  @Nested(TimelineEntryDto, 'Oldest first.', list) timeline!: TimelineEntryDto[];
}
