import { Injectable } from '@nestjs/common';
import { authenticateSigner, completeSetup } from '@palimpsest/identity';
import { readFirstStart } from '@palimpsest/review';
import { type Caller, Workspace } from '@palimpsest/runtime';
import type { SetupCompletionDto } from './setup.dto.js';

@Injectable()
export class SetupService {
  constructor(private readonly workspace: Workspace) {}

  readFirstStart(caller: Caller) {
    return readFirstStart(this.workspace, caller);
  }

  async completeSetup(caller: Caller, body: SetupCompletionDto) {
    return completeSetup(this.workspace, await authenticateSigner(this.workspace, caller, body), body);
  }
}
