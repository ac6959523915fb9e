import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { Caller } from '@palimpsest/runtime';
import { CurrentCaller } from '../http/caller.decorator.js';
import { Endpoint } from '../http/endpoint.decorator.js';
import { appEventsPage } from '../http/measures.js';
import { ReceiptDto } from '../http/replies.dto.js';
import { AppEventDto, AppEventsDto, AppEventsQuery } from './audit-streams.dto.js';
import { AuditStreamsService } from './audit-streams.service.js';

@ApiTags("Apps' own streams")
@Controller('v1/streams/:name/events')
export class AuditStreamsController {
  constructor(private readonly service: AuditStreamsService) {}

  @Post()
  @Endpoint({
    summary: 'Append an audit event of your own',
    description: 'The first event makes the stream. `If-Match: "-1"` appends only if there is none yet.',
    access: 'record',
    onlyAppends: true,
    reply: ReceiptDto,
  })
  appendAppEvent(
    @CurrentCaller() caller: Caller,
    @Param('name') name: string,
    @Body() body: AppEventDto,
  ): Promise<ReceiptDto> {
    return this.service.appendAppEvent(caller, name, body);
  }

  @Get()
  @Endpoint({
    summary: "Read one of your apps' streams",
    description: '`from` and `next` are revisions.',
    access: 'readContent',
    holds: appEventsPage,
    reply: AppEventsDto,
  })
  readAppEvents(
    @CurrentCaller() caller: Caller,
    @Param('name') name: string,
    @Query() query: AppEventsQuery,
  ): Promise<AppEventsDto> {
    return this.service.readAppEvents(caller, name, query);
  }
}
