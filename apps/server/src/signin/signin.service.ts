import { Injectable } from '@nestjs/common';
import {
  inspectInvitation,
  isTotpRequired,
  type NewSession,
  signIn,
  signInByLink,
  signOut,
} from '@palimpsest/identity';
import { Problem } from '@palimpsest/problem';
import { Workspace } from '@palimpsest/runtime';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { SessionTermsDto, SignInDto } from '../access/access.dto.js';
import { checkCsrf, consoleOriginOf, sessionCookieOf, setCookie } from '../http/cookies.js';
import type { NothingDto } from '../http/replies.dto.js';
import { SignInSettings } from './sign-in-settings.js';
import type { MethodsDto, SecretDto } from './signin.dto.js';

export async function intoCookie(
  reply: FastifyReply,
  begin: () => Promise<NewSession>,
): Promise<SessionTermsDto> {
  checkCsrf(reply.request);
  const { token, ...terms } = await begin();
  setCookie(reply, 'session', token);
  return terms;
}

@Injectable()
export class SignInService {
  constructor(
    private readonly workspace: Workspace,
    private readonly settings: SignInSettings,
  ) {}

  async readSignInMethods(request: FastifyRequest): Promise<MethodsDto> {
    const { provider, idleSeconds } = this.settings;
    return {
      password: true,
      passkeyOrigin: consoleOriginOf(request),
      oidc: provider && { name: provider.name },
      totpRequired: await isTotpRequired(this.workspace),
      idleSeconds,
      sample: this.workspace.ledger.marks.sample,
    };
  }

  signInWithCookie(body: SignInDto, reply: FastifyReply) {
    return intoCookie(reply, () => signIn(this.workspace, body, this.settings.idleSeconds));
  }

  signInByLink({ secret }: SecretDto, reply: FastifyReply) {
    return intoCookie(reply, () => signInByLink(this.workspace, secret, this.settings.idleSeconds));
  }

  async signOutCookie(nothing: NothingDto, reply: FastifyReply): Promise<NothingDto> {
    checkCsrf(reply.request);
    const session = sessionCookieOf(reply.request);
    setCookie(reply, 'session');
    if (session)
      await signOut(this.workspace, session).catch((error: unknown) => {
        if (!(error instanceof Problem && error.kind === 'unauthenticated')) throw error;
      });
    return nothing;
  }

  inspectInvitation({ secret }: SecretDto) {
    return inspectInvitation(this.workspace, secret);
  }
}
