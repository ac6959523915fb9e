import { Module } from '@nestjs/common';
import { OidcController } from './oidc.controller.js';
import { OidcService } from './oidc.service.js';
import { PasskeysController } from './passkeys.controller.js';
import { PasskeysService } from './passkeys.service.js';
import { SafeguardsController } from './safeguards.controller.js';
import { SafeguardsService } from './safeguards.service.js';
import { SessionsController } from './sessions.controller.js';
import { SessionsService } from './sessions.service.js';
import { SignInController } from './signin.controller.js';
import { SignInService } from './signin.service.js';

@Module({
  controllers: [
    SessionsController,
    SignInController,
    OidcController,
    SafeguardsController,
    PasskeysController,
  ],
  providers: [SessionsService, SignInService, OidcService, SafeguardsService, PasskeysService],
})
export class SignInModule {}
