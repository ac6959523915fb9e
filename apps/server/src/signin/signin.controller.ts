import { Body, Controller, Get, Post, Req, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { SessionTermsDto, SignInDto } from '../access/access.dto.js';
import { CSRF_HEADER } from '../http/cookies.js';
import { Endpoint } from '../http/endpoint.decorator.js';
import { NothingDto } from '../http/replies.dto.js';
import { InvitedDto, MethodsDto, SecretDto } from './signin.dto.js';
import { SignInService } from './signin.service.js';

const SETS_COOKIE = `It sets a cookie. Send "${CSRF_HEADER}: 1" with it, and with every later POST.`;

@ApiTags('Signing in from a browser')
@Controller('v1')
export class SignInController {
  constructor(private readonly service: SignInService) {}

  @Get('sign-in')
  @Endpoint({ summary: 'See the ways to sign in', access: 'open', reply: MethodsDto })
  readSignInMethods(@Req() request: FastifyRequest): Promise<MethodsDto> {
    return this.service.readSignInMethods(request);
  }

  @Post('sign-in')
  @Endpoint({
    summary: 'Sign in with a password',
    description: `${SETS_COOKIE} The refusal \`code-required\` asks for the same again with a code.`,
    access: 'open',
    secret: true,
    reply: SessionTermsDto,
  })
  signInWithCookie(
    @Body() body: SignInDto,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<SessionTermsDto> {
    return this.service.signInWithCookie(body, reply);
  }

  @Post('sign-in/link')
  @Endpoint({
    summary: "Sign in to a sample ledger with the demo's link",
    description: SETS_COOKIE,
    access: 'open',
    secret: true,
    reply: SessionTermsDto,
  })
  signInByLink(
    @Body() body: SecretDto,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<SessionTermsDto> {
    return this.service.signInByLink(body, reply);
  }

  @Post('sign-out')
  @Endpoint({
    summary: "End the cookie's session, if it has one, and clear it",
    access: 'open',
    reply: NothingDto,
  })
  signOutCookie(
    @Body() nothing: NothingDto,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<NothingDto> {
    return this.service.signOutCookie(nothing, reply);
  }

  @Post('invitations/inspect')
  @Endpoint({
    summary: 'See whom an invitation is for, without using it up',
    access: 'open',
    secret: true,
    reply: InvitedDto,
  })
  inspectInvitation(@Body() body: SecretDto): Promise<InvitedDto> {
    return this.service.inspectInvitation(body);
  }
}
