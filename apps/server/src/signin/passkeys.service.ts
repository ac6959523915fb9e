import { Injectable } from '@nestjs/common';
import {
  authenticateSigner,
  beginPasskey,
  challengeToSignIn,
  enrolPasskey,
  removePasskey,
  signInByPasskey,
} from '@palimpsest/identity';
import { type Caller, Workspace } from '@palimpsest/runtime';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { consoleOriginOf } from '../http/cookies.js';
import { answerOf, type CredentialsDto, type PasskeyAnswerDto } from '../http/replies.dto.js';
import type { NewPasskeyDto, PasskeyRemovalDto } from './passkeys.dto.js';
import { SignInSettings } from './sign-in-settings.js';
import { intoCookie } from './signin.service.js';

@Injectable()
export class PasskeysService {
  constructor(
    private readonly workspace: Workspace,
    private readonly settings: SignInSettings,
  ) {}

  challengeToSignIn(request: FastifyRequest) {
    return challengeToSignIn(this.workspace, consoleOriginOf(request));
  }

  signInByPasskey(body: PasskeyAnswerDto, reply: FastifyReply) {
    const origin = consoleOriginOf(reply.request);
    return intoCookie(reply, () =>
      signInByPasskey(this.workspace, origin, answerOf(body), this.settings.idleSeconds),
    );
  }

  async beginPasskey(caller: Caller, body: CredentialsDto) {
    return beginPasskey(this.workspace, await authenticateSigner(this.workspace, caller, body));
  }

  enrolPasskey(caller: Caller, body: NewPasskeyDto) {
    return enrolPasskey(this.workspace, caller, { ...answerOf(body), label: body.label });
  }

  removePasskey(caller: Caller, user: string, body: PasskeyRemovalDto) {
    return removePasskey(this.workspace, caller, user, body);
  }
}
