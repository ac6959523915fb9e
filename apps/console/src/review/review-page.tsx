import { FACT_KEEPERS, LATER_REVIEWERS, SIGNING_ROLES } from '@palimpsest/domain';
import type { Queue } from '@palimpsest/review';
import type { Attempt, Dossier, FactRow } from '@palimpsest/runtime';
import { type ReactNode, useState } from 'react';
import { Link, useParams } from 'wouter';
import { useHasRole } from '../api/me.js';
import { useRead } from '../api/reads.js';
import { post, route, withQuery } from '../api/request.js';
import type { ReviewedIn } from '../conversations/fact-review.js';
import { ErasedContext } from '../design/absence.js';
import { FormButton } from '../design/dialog.js';
import { Reason, useFilters } from '../design/form.js';
import { Loaded } from '../design/loaded.js';
import { Details, Page } from '../design/page.js';
import { Notice, type Tone } from '../design/status.js';
import { Time } from '../design/time.js';
import { ExportLink } from '../conversations/export-link.js';
import { ClaimControls, QUEUE } from '../queue/claim.js';
import { awaitsSignature, useFrozenDossier } from './changes.js';
import { Cut, ScreenFindings } from './context.js';
import { Decision, LaterReview } from './decision.js';
import { byUrgency, Facts } from './fact-table.js';
import { attemptNamed } from './links.js';
import { CheckAfterTheFact, NeedsAttention, Pins } from './meaning.js';
import { Passages } from './passages.js';
import { PendingActions } from './pending-actions.js';
import { Progress } from './progress.js';
import { Checks, Configuration, Downstream, History, Signatures } from './record.js';
import './review.css';

export function ReviewPage() {
  const { id } = useParams<{ id: string }>();
  const dossier = useRead<Dossier>(route`/v1/review/compactions/${id}`);
  // The person's own change to a fact starts their reading afresh, where another's would freeze the page.
  const [reading, setReading] = useState(0);
  return (
    <Loaded from={dossier}>
      {(current) => (
        <ErasedContext value={current.erased}>
          <Review key={reading} current={current} onReviewed={() => setReading(reading + 1)} />
        </ErasedContext>
      )}
    </Loaded>
  );
}

function Review({ current, onReviewed }: { current: Dossier; onReviewed: () => void }) {
  const { dossier, changes } = useFrozenDossier(current);
  const { id, conversation, attempts, scope, review, sample, referral } = dossier;
  const isSigner = useHasRole(SIGNING_ROLES, scope);
  const item = useRead<Queue>(isSigner ? withQuery(QUEUE, { compaction: id }) : undefined).data?.items[0];
  const attempt = attemptNamed(attempts, useFilters());
  const isLast = attempt === attempts.at(-1);
  const mayDecide = isSigner && isLast && awaitsSignature(dossier) && item?.canAct !== false;
  const mayReviewLater =
    useHasRole(LATER_REVIEWERS, scope) &&
    isLast &&
    (referral ?? sample)?.reviewed === false &&
    item?.canAct !== false;
  const mayReviewFacts = useHasRole(FACT_KEEPERS, scope) && isLast && review !== undefined && !changes;

  return (
    <Page
      title={dossier.subjects.join(', ') || `Compaction ${dossier.number}`}
      lead={
        <>
          Compaction {dossier.number} of{' '}
          <Link href={route`/conversations/${conversation.id}`}>{conversation.name}</Link> · {dossier.agent}
          {dossier.budget && ` · attempt ${dossier.budget.used} of ${dossier.budget.allowed}`}
        </>
      }
      actions={
        <>
          {item && <ClaimControls item={item} />}
          <ExportLink conversation={conversation.id} />
        </>
      }
    >
      {changes ||
        (attempt && !isLast ? (
          <EarlierAttempt dossier={dossier} attempt={attempt} />
        ) : (
          <Standing dossier={dossier}>
            {(mayDecide || mayReviewLater) && (
              <>
                {' '}
                <a href="#decide">Go to the signing</a>
              </>
            )}
            {isSigner && dossier.kind === 'gated' && !item && dossier.state !== 'candidate-ready' && (
              <>
                {' '}
                <Link href="/queue">Back to the queue</Link>
              </>
            )}
            {item?.kind === 'escalation' && item.canAct && <RenewBudget {...dossier} />}
          </Standing>
        ))}
      {attempts.length > 1 && (
        <nav className="tabs" aria-label="Attempts">
          {attempts.map((each) => (
            <Link
              key={each.number}
              href={`?attempt=${each.number}`}
              aria-current={each === attempt ? 'page' : undefined}
            >
              Attempt {each.number}
              {each !== attempts.at(-1) && `: ${each.standing ? 'set aside' : 'no summary'}`}
            </Link>
          ))}
        </nav>
      )}
      {attempt && isLast && !attempt.evidence.summary && (
        <Notice title={attempt.fate}>{attempt.evidence.detail}</Notice>
      )}
      {attempt && (attempt.standing ?? attempt.evidence.summary) && (
        <Compare
          key={attempt.number}
          dossier={dossier}
          attempt={attempt}
          reviewing={
            mayReviewFacts
              ? { conversation: conversation.id, cases: dossier.subjects, seen: dossier.revision, onReviewed }
              : undefined
          }
        >
          {(onChoose) =>
            mayDecide ? (
              <Decision
                key={review?.digest}
                dossier={dossier}
                attempt={attempt}
                onChoose={onChoose}
                changes={changes}
              />
            ) : (
              mayReviewLater && <LaterReview dossier={dossier} attempt={attempt} />
            )
          }
        </Compare>
      )}
      <Signatures dossier={dossier} />
      {isLast && <Downstream dossier={dossier} />}
      <History dossier={dossier} />
      <div className="stack">
        {attempt && <Checks inventory={dossier.inventory} attempt={attempt} />}
        <Configuration dossier={dossier} attempt={attempt} />
      </div>
    </Page>
  );
}

function toneOf({ state, validated, signatures, outcome, referral, issuesFound }: Dossier): Tone {
  if (referral?.held || issuesFound) return 'bad';
  if (state === 'committed' && signatures.some(({ withdrawal }) => withdrawal)) return 'attention';
  if (validated && !outcome.rolledBack) return 'good';
  return state === 'pending' || state === 'recovered' ? 'neutral' : 'attention';
}

function Standing({ dossier, children }: { dossier: Dossier; children: ReactNode }) {
  const { status, review } = dossier;
  return (
    <Notice tone={toneOf(dossier)}>
      <div>
        <strong>{status}.</strong>
        {review && awaitsSignature(dossier) && (
          <>
            {' '}
            {review.why} Expires <Time at={review.expiresAt} />.
          </>
        )}
        {dossier.state === 'candidate-ready' &&
          review &&
          !awaitsSignature(dossier) &&
          " The agent's app has yet to send the model's answers."}
        {children}
      </div>
    </Notice>
  );
}

/** An attempt that was set aside has its own status, with the compaction's beside it. */
const EarlierAttempt = ({
  dossier: { status, attempts },
  attempt,
}: {
  dossier: Dossier;
  attempt: Attempt;
}) => (
  <Notice tone="attention" title={`Attempt ${attempt.number}. ${attempt.fate}`}>
    {attempt.evidence.detail && <p>{attempt.evidence.detail}</p>}
    <p>
      The compaction now, at <Link href={`?attempt=${attempts.length}`}>its last attempt</Link>: {status}.
    </p>
  </Notice>
);

const RenewBudget = ({ conversation, subjects, revision }: Dossier) => (
  <div>
    <FormButton
      name="Let it try again…"
      title="Renew the budget of attempts"
      submit="Renew"
      onSubmit={(values) =>
        post(route`/v1/conversations/${conversation.id}/budget`, { ...values, seen: revision })
      }
    >
      <Details of={{ Conversation: conversation.name, Case: subjects.join(', ') }} />
      <Reason placeholder="What was changed" />
    </FormButton>
  </div>
);

interface CompareProps {
  dossier: Dossier;
  attempt: Attempt;
  reviewing?: ReviewedIn;
  children: (onChoose: (fact: FactRow) => void) => ReactNode;
}

function Compare({ dossier, attempt, reviewing, children }: CompareProps) {
  const facts = byUrgency(attempt.facts);
  const [revision, setRevision] = useState<number>();
  const chosen = facts.find((fact) => fact.revision === revision) ?? facts[0];
  const choose = (fact: FactRow) => setRevision(fact.revision);
  return (
    <>
      <Progress dossier={dossier} attempt={attempt} />
      <div className={facts.length > 0 ? 'compare' : 'compare no-facts'}>
        <div className="stack wide">
          <CheckAfterTheFact check={dossier.check} />
          <NeedsAttention dossier={dossier} attempt={attempt} reviewing={reviewing} />
          <Pins attempt={attempt} />
          <Facts facts={facts} chosen={chosen} onChoose={choose} />
        </div>
        <Passages attempt={attempt} fact={chosen} reviewing={reviewing} />
        <div className="stack wide">
          <ScreenFindings dossier={dossier} attempt={attempt} />
          <PendingActions dossier={dossier} attempt={attempt} />
          <Cut dossier={dossier} />
          <div id="decide" tabIndex={-1}>
            {children(choose)}
          </div>
        </div>
      </div>
    </>
  );
}
