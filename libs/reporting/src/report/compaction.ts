// The technical detail of one compaction.

import { counted, spaced } from '@palimpsest/domain';
import type { Attempt, Dossier, DossierSignature, Downstream, Moment } from '@palimpsest/runtime';
import type { Block, Text } from './document.js';
import { inventoryText } from './meaning-parts.js';
import { numeral } from './plain-words.js';
import { Repeats } from './repeats.js';
import { SUMMARY_CHARACTERS, TOLD_ATTEMPTS } from './story.js';
import { passageText, stateTables, stateText, transportTables, transportText } from './verdict-parts.js';
import {
  ABSENT,
  fields,
  heading,
  labelled,
  quiet,
  runOn,
  signingTime,
  stacked,
  strong,
  toneOf,
  utc,
} from './words.js';

const momentText = ({ text, by, at, occurredAt, position }: Moment): Text => [
  text,
  quiet(
    ` (${by}, ${utc(at)}, position ${position}${occurredAt ? `; by its source's clock ${utc(occurredAt)}` : ''})`,
  ),
];

function signatureText(signature: DossierSignature): Text {
  const { text, name, signer, reason, withdrawal, voided } = signature;
  return runOn(
    [text, quiet(` (${name ?? signer}, ${signingTime(signature)})`)],
    reason && [quiet('Reason: '), reason],
    voided && [strong('Void. ', 'bad'), ...[momentText(voided)].flat()],
    withdrawal &&
      strong(`Withdrawn by ${withdrawal.name ?? withdrawal.signer}, ${signingTime(withdrawal)}`, 'bad'),
  );
}

/**
 * Returns a compaction's section, with six parts for each attempt. `earlier` numbers the compaction that it
 * builds on.
 */
export function compactionBlocks(dossier: Dossier, earlier: number | undefined): Block[] {
  const { attempts, budget, check } = dossier;
  const repeats = new Repeats();
  const opening = fields({
    Status: [strong(dossier.status, toneOf(dossier)), quiet(` (${dossier.id})`)],
    Began: momentText(dossier.opened),
    Attempts:
      budget &&
      `${attempts.length} for this snapshot. ${budget.used} used of a budget of ${budget.allowed}, which counts across snapshots.`,
    Inventory: inventoryText(dossier),
    'Check after the fact':
      check?.detail && stacked(check.detail, ...check.deviations.map(({ detail }) => detail)),
  });
  const parts = attempts.flatMap((attempt, index): Block[] => {
    const count =
      dossier.kind === 'ungated' ? 'its summary' : `attempt ${attempt.number} of ${attempts.length}`;
    const { summary = '' } = attempt.evidence;
    const isInStory = summary.length <= SUMMARY_CHARACTERS && index >= attempts.length - TOLD_ATTEMPTS;
    return [
      heading(3, `Compaction ${dossier.number}, ${count}. ${attempt.fate}`),
      fields({
        '1. Source lineage': index === 0 ? lineageText(dossier, earlier) : 'As for attempt 1.',
        '2. Configuration': index === 0 ? configurationText(dossier) : 'As for attempt 1.',
        '3. Candidate evidence': evidenceText(attempt, repeats, isInStory),
        '4. Transport verdict': transportText(attempt),
        '5. State and continuation verdicts': stateText(attempt),
      }),
      ...transportTables(attempt),
      ...stateTables(attempt, repeats),
      fields({ '6. Operational outcome': outcomeText(dossier, attempt) }),
    ];
  });
  return [opening, ...parts];
}

function lineageText({ lineage }: Dossier, earlier: number | undefined): Text {
  const { covers, cut, digest, lastCovered, kept, evidence } = lineage;
  const [first] = kept.messages;
  return labelled({
    Replaces: `${counted(covers, 'message')}${cut < 0 ? '' : `, up to revision ${cut}`}${earlier ? `, the first of them summary ${earlier}` : ''}`,
    'Last before the cut': lastCovered && passageText(lastCovered),
    'Kept after the cut': runOn(
      `${counted(kept.count, 'message')}${first ? ', the first from' : '.'}`,
      first && passageText(first),
    ),
    References:
      evidence.length > 0 &&
      runOn(
        ...evidence.map(({ kind, name, version, revision }) => [
          name ?? ABSENT,
          quiet(` (${kind}${version ? `, version ${version}` : ''}, revision ${revision})`),
        ]),
      ),
    'Digest of the history': digest,
  });
}

function configurationText({ configuration, kind }: Dossier): Text {
  const { model, platform, builder, system, tools, contract, policy } = configuration;
  if (builder === undefined) return 'No configuration was recorded.';
  const signers = policy?.signatures.map(spaced).join(', ');
  const title =
    contract && `${contract.title ?? contract.name ?? contract.stream}, version ${contract.version}`;
  return labelled({
    Model: [
      model === undefined ? ABSENT : `${model}${platform ? `, on ${platform}` : ''}`,
      kind === 'ungated' ? '' : `, with version ${builder} of the request builder`,
    ],
    'System prompt': system === null ? 'None recorded' : (system?.replace(/\s+/g, ' ') ?? ABSENT),
    Tools: tools ? tools.join(', ') || 'None recorded' : ABSENT,
    Contract: contract
      ? runOn(
          `${title}${contract.risk ? `, ${contract.risk} risk` : ''}.`,
          contract.approval ? signatureText(contract.approval) : strong('Not approved', 'doubt'),
        )
      : 'None applied',
    Policy:
      policy &&
      (policy.mode === 'shadow'
        ? 'Shadow mode: every verdict is computed, and nothing is blocked.'
        : signers
          ? `Needs three passes and a signed approval from: ${signers}.`
          : `Three passes are accepted unattended, and ${policy.samplePercent}% are reviewed later.`),
  });
}

function evidenceText({ event, outcome, evidence }: Attempt, repeats: Repeats, isInStory: boolean): Text {
  const { summary, blockSigned, status, requestId, stopReason, usage, instructions, detail } = evidence;
  const answered = status !== undefined && [
    `HTTP ${status}`,
    stopReason && `stop reason ${stopReason}`,
    `request id ${requestId ?? 'not reported'}`,
    usage && `${numeral(usage.input)} tokens in and ${numeral(usage.output)} out`,
  ];
  const expectsSummary = outcome === 'candidate' || (outcome === 'ungated' && !detail);
  const shown = isInStory ? 'Whole and unedited among the plain words, above.' : summary;
  return labelled({
    [outcome === 'unanswered' ? 'Asked' : 'Received']: momentText(event),
    'Instructions sent': instructions && repeats.instructions(instructions),
    Answer: answered && answered.filter(Boolean).join(', '),
    "Claude's block signature":
      blockSigned !== undefined &&
      (blockSigned ? 'Present. Only the Claude API can check it.' : strong('Absent', 'doubt')),
    Summary: summary === undefined ? (expectsSummary ? ABSENT : (detail ?? 'None')) : shown,
  });
}

function downstreamText({ messages, compactions, actionCount, actions }: Downstream): Text {
  return runOn(
    `${counted(messages, 'message')}, ${counted(actionCount, 'tracked action')} issued and ${counted(compactions, 'later compaction')}.`,
    ...actions.map((action) => momentText({ ...action, text: action.tool ?? action.text })),
    actionCount > actions.length && quiet(`and ${actionCount - actions.length} more actions`),
  );
}

function outcomeText(dossier: Dossier, attempt: Attempt): Text {
  const { outcome, sample, signatures, corrections } = dossier;
  const signed = [
    ...attempt.verdicts.flatMap(({ adjudication }) => adjudication ?? []),
    ...attempt.decisions,
  ];
  const own = {
    "Reviewer's decision":
      signed.length > 0 ? stacked(...signed.map(signatureText)) : 'No person signed for it.',
  };
  if (attempt !== dossier.attempts.at(-1))
    return labelled({ ...own, Next: `Attempt ${attempt.number + 1} followed. The branch was unchanged.` });
  const reviews = signatures.filter(({ meaning }) => meaning === 'review').map(signatureText);
  const unreviewed = sample?.drawn
    ? strong('Drawn for review, and not reviewed yet.', 'doubt')
    : 'Not drawn for review.';
  return labelled({
    ...own,
    'What followed': outcome.events.length > 0 && stacked(...outcome.events.map(momentText)),
    Branch: outcome.downstream
      ? `It became the summary${dossier.repaired ? ', with its pins,' : ''} and ${counted(dossier.lineage.kept.count, 'kept message')}${outcome.rolledBack ? ', until it was rolled back' : ''}.`
      : 'Unchanged: the last valid branch stands.',
    'Later review': sample && stacked(...reviews, !sample.reviewed && unreviewed),
    'Run since': outcome.downstream && downstreamText(outcome.downstream),
    'Corrected since': corrections.length > 0 && stacked(...corrections.map(momentText)),
  });
}
