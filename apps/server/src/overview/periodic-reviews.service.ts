import { Injectable } from '@nestjs/common';
import { draftReview, listReviews, readReview, signReview } from '@palimpsest/overview';
import { type Caller, Workspace } from '@palimpsest/runtime';
import { JobsService } from '../jobs/jobs.service.js';
import { ReadAuditService } from '../read-audit/read-audit.service.js';
import { signerOf } from '../signatures/run-signed.js';
import type { ReviewDraftQuery, SignPeriodicReviewDto } from './periodic-reviews.dto.js';

@Injectable()
export class PeriodicReviewsService {
  constructor(
    private readonly workspace: Workspace,
    private readonly readAudit: ReadAuditService,
    private readonly jobs: JobsService,
  ) {}

  draft(caller: Caller, query: ReviewDraftQuery) {
    return draftReview(this.workspace, caller, query);
  }

  async sign(caller: Caller, body: SignPeriodicReviewDto) {
    const signer = await signerOf(this.workspace, caller, body);
    return signReview(this.workspace, signer, {
      ...body,
      figures: body.figures?.value as object | undefined,
    });
  }

  async list(caller: Caller) {
    const reviews = await listReviews(this.workspace, caller);
    return { reviews: await this.readAudit.recordList('periodic-reviews', caller, reviews) };
  }

  async read(caller: Caller, id: string) {
    const review = await readReview(this.workspace, caller, id);
    return this.readAudit.recordOne('periodic-review', caller, review.signature.stream, review);
  }

  export(caller: Caller, id: string) {
    return this.jobs.download('periodicReview', caller, id);
  }
}
