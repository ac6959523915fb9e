import { Injectable } from '@nestjs/common';
import {
  authenticateSigner,
  confirmRequest,
  createAccount,
  disableAccount,
  grantRole,
  invite,
  listAccounts,
  readAccount,
  revokeRole,
  unlockAccount,
} from '@palimpsest/identity';
import { type Caller, Workspace } from '@palimpsest/runtime';
import type {
  AccountChangeDto,
  AccountsDto,
  ConfirmationDto,
  FurtherGrantDto,
  NewAccountDto,
  NewInvitationDto,
  RevocationDto,
  UnlockingDto,
} from './access.dto.js';

@Injectable()
export class AccountsService {
  constructor(private readonly workspace: Workspace) {}

  async createAccount(caller: Caller, body: NewAccountDto) {
    return readAccount(this.workspace, caller, (await createAccount(this.workspace, caller, body)).stream);
  }

  async listAccounts(caller: Caller): Promise<AccountsDto> {
    return { accounts: await listAccounts(this.workspace, caller) };
  }

  readAccount(caller: Caller, user: string) {
    return readAccount(this.workspace, caller, user);
  }

  grantRole(caller: Caller, user: string, body: FurtherGrantDto) {
    return grantRole(this.workspace, caller, user, body);
  }

  revokeRole(caller: Caller, user: string, body: RevocationDto) {
    return revokeRole(this.workspace, caller, user, body);
  }

  async confirmRequest(caller: Caller, user: string, body: ConfirmationDto) {
    return confirmRequest(this.workspace, await authenticateSigner(this.workspace, caller, body), user, body);
  }

  invite(caller: Caller, user: string, body: NewInvitationDto) {
    return invite(this.workspace, caller, user, body);
  }

  unlockAccount(caller: Caller, user: string, body: UnlockingDto) {
    return unlockAccount(this.workspace, caller, user, body);
  }

  disableAccount(caller: Caller, user: string, body: AccountChangeDto) {
    return disableAccount(this.workspace, caller, user, body);
  }
}
