import { Injectable } from '@nestjs/common';
import { withdrawAndRescore } from '@palimpsest/qualification';
import { type Caller, Workspace } from '@palimpsest/runtime';
import { signerOf } from './run-signed.js';
import type { WithdrawalDto } from './signatures.dto.js';

@Injectable()
export class SignaturesService {
  constructor(private readonly workspace: Workspace) {}

  async withdrawSignature(caller: Caller, body: WithdrawalDto) {
    return withdrawAndRescore(this.workspace, await signerOf(this.workspace, caller, body), body);
  }
}
