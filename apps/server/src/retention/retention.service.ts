import { Injectable } from '@nestjs/common';
import { listHolds, listPeriods, placeHold, releaseHold, setRetention } from '@palimpsest/retention';
import { type Caller, Workspace } from '@palimpsest/runtime';
import { JobsService } from '../jobs/jobs.service.js';
import { ReadAuditService } from '../read-audit/read-audit.service.js';
import { runSigned, signerOf } from '../signatures/run-signed.js';
import type {
  HoldsDto,
  PeriodsDto,
  PlaceHoldDto,
  ReleaseHoldDto,
  ScopeQuery,
  SetPeriodDto,
} from './retention.dto.js';

@Injectable()
export class RetentionService {
  constructor(
    private readonly workspace: Workspace,
    private readonly readAudit: ReadAuditService,
    private readonly jobs: JobsService,
  ) {}

  async listPeriods(caller: Caller): Promise<PeriodsDto> {
    return { periods: await listPeriods(this.workspace, caller) };
  }

  async setRetention(caller: Caller, body: SetPeriodDto) {
    return setRetention(this.workspace, await signerOf(this.workspace, caller, body), body);
  }

  readStanding(caller: Caller, { scope }: ScopeQuery) {
    return this.jobs.call('readExpiryCounts', caller, scope);
  }

  async listHolds(caller: Caller): Promise<HoldsDto> {
    return {
      holds: await this.readAudit.recordList(
        'holds',
        caller,
        await listHolds(this.workspace, caller),
        ({ stream }) => stream,
      ),
    };
  }

  placeHold(caller: Caller, body: PlaceHoldDto) {
    return placeHold(this.workspace, caller, body);
  }

  releaseHold(caller: Caller, id: string, body: ReleaseHoldDto) {
    return runSigned(releaseHold, this.workspace, caller, id, body);
  }
}
