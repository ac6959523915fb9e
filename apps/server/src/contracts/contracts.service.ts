import { Injectable } from '@nestjs/common';
import { inspectContract } from '@palimpsest/authoring';
import { checkContract, type Contract, parseContract } from '@palimpsest/checks';
import { approveContract, listContracts, proposeContract } from '@palimpsest/gate';
import type { RawJson } from '@palimpsest/json';
import { type Caller, Workspace } from '@palimpsest/runtime';
import { runSigned } from '../signatures/run-signed.js';
import type { ApprovalDto, ContractsDto, ProposalDto } from './contracts.dto.js';

const contractOf = ({ value }: RawJson): Contract =>
  typeof value === 'string' ? parseContract(value, 'contract') : checkContract(value);

@Injectable()
export class ContractsService {
  constructor(private readonly workspace: Workspace) {}

  proposeContract(caller: Caller, body: ProposalDto) {
    return proposeContract(this.workspace, caller, { ...body, contract: contractOf(body.contract) });
  }

  async listContracts(caller: Caller): Promise<ContractsDto> {
    return { contracts: await listContracts(this.workspace, caller) };
  }

  readContract(caller: Caller, id: string) {
    return inspectContract(this.workspace, caller, id);
  }

  approveContract(caller: Caller, id: string, body: ApprovalDto) {
    return runSigned(approveContract, this.workspace, caller, id, body);
  }
}
