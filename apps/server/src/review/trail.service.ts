import { Injectable } from '@nestjs/common';
import { checkIntegrity, readIntegrity } from '@palimpsest/operations';
import { readRangeToReview, readTrailCoverage, reviewTrail, Trail } from '@palimpsest/review';
import { type Caller, Workspace } from '@palimpsest/runtime';
import { JobsService } from '../jobs/jobs.service.js';
import { ReadAuditService } from '../read-audit/read-audit.service.js';
import { signerOf } from '../signatures/run-signed.js';
import type { CoverageDto, TrailPageDto } from './replies.dto.js';
import type { RangeQuery, ScopeQuery, TrailFilterQuery, TrailQuery, TrailReviewDto } from './requests.dto.js';

@Injectable()
export class TrailService {
  constructor(
    private readonly workspace: Workspace,
    private readonly readAudit: ReadAuditService,
    private readonly jobs: JobsService,
  ) {}

  async readTrail(caller: Caller, query: TrailQuery): Promise<TrailPageDto> {
    return (await Trail.of(this.workspace, caller, query)).page('trail', query);
  }

  downloadTrail(caller: Caller, filter: TrailFilterQuery) {
    return this.jobs.download('trail', caller, filter);
  }

  async readCoverage(caller: Caller, { scope }: ScopeQuery): Promise<CoverageDto> {
    const coverage = await readTrailCoverage(this.workspace, caller, scope);
    const stated = coverage.reviews.filter(({ statement }) => statement !== undefined);
    await this.readAudit.recordList('trail-reviews', caller, stated);
    return coverage;
  }

  readRange(caller: Caller, query: RangeQuery) {
    return readRangeToReview(this.workspace, caller, query);
  }

  async reviewTrail(caller: Caller, body: TrailReviewDto) {
    return reviewTrail(this.workspace, await signerOf(this.workspace, caller, body), body);
  }

  readIntegrity(caller: Caller) {
    return readIntegrity(this.workspace, caller);
  }

  checkIntegrity(caller: Caller) {
    return checkIntegrity(this.workspace, caller);
  }
}
