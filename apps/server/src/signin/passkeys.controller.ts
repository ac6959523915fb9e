import { Body, Controller, Param, Post, Req, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { Caller } from '@palimpsest/runtime';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { SessionTermsDto } from '../access/access.dto.js';
import { CurrentCaller } from '../http/caller.decorator.js';
import { Endpoint } from '../http/endpoint.decorator.js';
import {
  CredentialsDto,
  NothingDto,
  PasskeyAnswerDto,
  PasskeyChallengeDto,
  ReceiptDto,
} from '../http/replies.dto.js';
import { NewPasskeyDto, PasskeyRemovalDto } from './passkeys.dto.js';
import { PasskeysService } from './passkeys.service.js';

@ApiTags('Passkeys')
@Controller('v1')
export class PasskeysController {
  constructor(private readonly service: PasskeysService) {}

  @Post('sign-in/passkey/challenge')
  @Endpoint({
    summary: 'Get a challenge for signing in with a passkey',
    access: 'open',
    secret: true,
    reply: PasskeyChallengeDto,
  })
  challengeToSignIn(
    @Body() _nothing: NothingDto,
    @Req() request: FastifyRequest,
  ): Promise<PasskeyChallengeDto> {
    return this.service.challengeToSignIn(request);
  }

  @Post('sign-in/passkey')
  @Endpoint({
    summary: 'Sign in with a passkey',
    description: 'It sets the cookie, as `POST /v1/sign-in` does.',
    access: 'open',
    secret: true,
    reply: SessionTermsDto,
  })
  signInByPasskey(
    @Body() body: PasskeyAnswerDto,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<SessionTermsDto> {
    return this.service.signInByPasskey(body, reply);
  }

  @Post('me/passkeys/challenge')
  @Endpoint({
    summary: 'Begin to enrol a passkey',
    access: 'token',
    secret: true,
    reply: PasskeyChallengeDto,
  })
  beginPasskey(@CurrentCaller() caller: Caller, @Body() body: CredentialsDto): Promise<PasskeyChallengeDto> {
    return this.service.beginPasskey(caller, body);
  }

  @Post('me/passkeys')
  @Endpoint({
    summary: 'Enrol the passkey that your browser made',
    description: 'It waits for a second person. From then on, you sign only with a passkey.',
    access: 'token',
    secret: true,
    reply: ReceiptDto,
  })
  enrolPasskey(@CurrentCaller() caller: Caller, @Body() body: NewPasskeyDto): Promise<ReceiptDto> {
    return this.service.enrolPasskey(caller, body);
  }

  @Post('accounts/:user/passkeys/removals')
  @Endpoint({
    summary: "Remove a passkey: your own, or as an admin anyone's",
    description: 'It ends the sessions that the passkey began. Its signatures stand.',
    access: 'token',
    reply: ReceiptDto,
  })
  removePasskey(
    @CurrentCaller() caller: Caller,
    @Param('user') user: string,
    @Body() body: PasskeyRemovalDto,
  ): Promise<ReceiptDto> {
    return this.service.removePasskey(caller, user, body);
  }
}
