import { Body, Controller, Param, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { Caller } from '@palimpsest/runtime';
import { CurrentCaller } from '../http/caller.decorator.js';
import { Endpoint } from '../http/endpoint.decorator.js';
import { ReceiptDto } from '../http/replies.dto.js';
import { ConversationsService } from './conversations.service.js';
import { CallReceiptDto, ExchangeReceiptDto, RollbackReceiptDto, StartedDto } from './replies.dto.js';
import {
  CallDto,
  ExchangeDto,
  ForkDto,
  MessagesDto,
  ReconfigurationDto,
  RefusalDto,
  RollbackDto,
  StartDto,
  SubjectsDto,
} from './requests.dto.js';

@ApiTags('Conversations')
@Controller('v1/conversations')
export class ConversationsController {
  constructor(private readonly service: ConversationsService) {}

  @Post()
  @Endpoint({ summary: 'Start a conversation', access: 'record', reply: StartedDto })
  startConversation(@CurrentCaller() caller: Caller, @Body() body: StartDto): Promise<StartedDto> {
    return this.service.startConversation(caller, body);
  }

  @Post(':id/messages')
  @Endpoint({ summary: 'Append turns', access: 'record', onlyAppends: true, reply: ReceiptDto })
  appendMessages(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() body: MessagesDto,
  ): Promise<ReceiptDto> {
    return this.service.appendMessages(caller, id, body);
  }

  @Post(':id/calls')
  @Endpoint({
    summary: 'Open a call to the Messages API, before it is sent',
    description: "It is a gap until its exchange, or the answer to the gate's request, is posted.",
    access: 'record',
    onlyAppends: true,
    reply: CallReceiptDto,
  })
  openCall(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() body: CallDto,
  ): Promise<CallReceiptDto> {
    return this.service.openCall(caller, id, body);
  }

  @Post(':id/refusals')
  @Endpoint({
    summary: "Report that a call's record was refused",
    description: 'The call is a gap until its exchange is posted.',
    access: 'record',
    reply: ReceiptDto,
  })
  recordRefusal(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() body: RefusalDto,
  ): Promise<ReceiptDto> {
    return this.service.recordRefusal(caller, id, body);
  }

  @Post(':id/exchanges')
  @Endpoint({
    summary: 'Record a raw call to the Messages API',
    description: 'What is new in the request, and the reply, join the branch. A compaction in it is ungated.',
    access: 'record',
    onlyAppends: true,
    reply: ExchangeReceiptDto,
  })
  recordExchange(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() body: ExchangeDto,
  ): Promise<ExchangeReceiptDto> {
    return this.service.recordExchange(caller, id, body);
  }

  @Post(':id/forks')
  @Endpoint({
    summary: "Keep only some of the app's turns",
    description: 'A summary of a turn that does not stay is rolled back first.',
    access: 'record',
    reply: ReceiptDto,
  })
  forkBranch(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() body: ForkDto,
  ): Promise<ReceiptDto> {
    return this.service.forkBranch(caller, id, body);
  }

  @Post(':id/subjects')
  @Endpoint({ summary: 'Join or close cases', access: 'record', reply: ReceiptDto })
  changeSubjects(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() body: SubjectsDto,
  ): Promise<ReceiptDto> {
    return this.service.changeSubjects(caller, id, body);
  }

  @Post(':id/configuration')
  @Endpoint({
    summary: 'Change the configuration or the contract',
    description: 'An open candidate becomes stale. The body may also be the configuration itself.',
    access: 'recover',
    reply: ReceiptDto,
  })
  configure(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() body: ReconfigurationDto,
  ): Promise<ReceiptDto> {
    return this.service.configure(caller, id, body);
  }

  @Post(':id/rollback')
  @Endpoint({
    summary: 'Put back the history that a summary replaced',
    description: 'Turns appended since stay. No outside action is undone.',
    access: 'recover',
    reply: RollbackReceiptDto,
  })
  rollBack(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() body: RollbackDto,
  ): Promise<RollbackReceiptDto> {
    return this.service.rollBack(caller, id, body);
  }
}
