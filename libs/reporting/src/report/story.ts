// One compaction in about a page of plain words. What happened comes from the results, and the words from the events.

import { spaced } from '@palimpsest/domain';
import type { AttemptResult, CompactionResult, Ending, Flag } from '@palimpsest/packet';
import { truncate } from '@palimpsest/review';
import type { Attempt, Dossier, DossierSignature, FactResult, FactRow } from '@palimpsest/runtime';
import { checksOf } from './checks.js';
import type { Block, Span, Text } from './document.js';
import { lineageOf } from './lineage.js';
import { FLAG_SENTENCES, needsAttention, plainly, told } from './plain-words.js';
import { byUrgency, factName, hasSeveralSubjects } from './verdict-parts.js';
import {
  ABSENT,
  heading,
  list,
  paragraph,
  quiet,
  signingTime,
  strong,
  table,
  toneOf,
  utc,
  valueText,
} from './words.js';

/** The technical detail has whatever goes past these. */
export const SUMMARY_CHARACTERS = 1000;
export const TOLD_ATTEMPTS = 4;
const MOST = { faults: 4, facts: 14, characters: 300 };

const OUTCOME_SENTENCES: Record<Ending, string> = {
  signed: "The summary was used, after the gate's checks and a person's signature.",
  unattended: "The summary passed the gate's checks and was used. Its contract asked for no signature.",
  shadow: 'The summary was used in shadow mode, where a failed check blocks nothing. It is not validated.',
  ungated: 'The summary was used without going through the gate. It is not validated.',
  recovered: 'No summary was used, and the conversation went on as it was.',
  open: 'This compaction had not ended when the record was exported. No summary of it had been used.',
};

const FATE_SENTENCES: Record<AttemptResult['fate'], string> = {
  committed: 'used',
  quarantined: 'failed a check, and was never used',
  rejected: 'rejected by a reviewer, and never used',
  unused: 'not used',
};

const FACT_SENTENCES: Record<FactResult, Span> = {
  match: strong('Kept, and Claude recalled it', 'good'),
  'cross-checked': strong('Kept, says a checking model', 'good'),
  pinned: strong('Left out, and put back', 'doubt'),
  mismatch: strong('Lost or changed', 'bad'),
  undecided: strong('The checks could not tell', 'doubt'),
  advice: strong('In doubt', 'doubt'),
  'not-probed': quiet('Not checked'),
  absent: quiet('Not shown'),
};

const short = (text: string): string => truncate(text.replace(/\s+/g, ' '), MOST.characters);

const andMore = (count: number): Text[] =>
  count > 0 ? [quiet(`The technical detail has ${count} more.`)] : [];

function banner(result: CompactionResult, flags: readonly Flag[], dossier: Dossier): Block {
  const since = flags
    .filter((raised) => needsAttention(raised) && raised.flag !== result.ending)
    .map(({ flag }) => flag);
  const notes = [
    result.ending === 'recovered' && `${dossier.status}.`,
    result.attempts.some(({ fate, repaired }) => fate === 'committed' && repaired) &&
      'It was repaired first.',
    dossier.erased && 'Its content was erased since.',
    result.rolledBack && 'It was undone later, and the messages that it replaced were put back.',
    ...[...new Set(since)].map(
      (code) => `${told(since.filter((each) => each === code).length, FLAG_SENTENCES[code])}.`,
    ),
  ].filter(Boolean);
  const tone = since.length > 0 && result.ending !== 'recovered' ? 'doubt' : toneOf(dossier);
  return {
    kind: 'banner',
    tone,
    text: [strong(`${OUTCOME_SENTENCES[result.ending]} `, tone), notes.join(' ')],
  };
}

function beginning({ covers, ending }: CompactionResult, { opened, lineage, configuration }: Dossier): Block {
  const { contract } = configuration;
  const messages = told(covers, 'earlier {message|messages}');
  const kept =
    lineage.kept.count > 0
      ? `, keeping the next ${told(lineage.kept.count, '{message|messages}')} word for word`
      : '';
  const title =
    contract && `“${contract.title ?? contract.name ?? contract.stream}”, version ${contract.version}`;
  return paragraph(
    ending === 'ungated'
      ? `A summary replaced ${messages}${kept}. ${opened.by} recorded this on ${utc(opened.at)}.`
      : `On ${utc(opened.at)}, ${opened.by} set out to replace ${messages} with a summary${kept}. ` +
          (title ? `The contract was ${title}.` : 'No contract applied.'),
  );
}

function signed({ text, name, signer, reason, withdrawal, voided, ...signature }: DossierSignature): Text {
  const ended = withdrawal ? ' This signature was withdrawn.' : voided && ' This signature is void.';
  return [
    strong(name ?? signer),
    ` signed on ${signingTime(signature)}: ${plainly(text)}.${reason ? ` “${short(reason)}”` : ''}`,
    ...(ended ? [strong(ended, 'bad')] : []),
  ];
}

/** Lists what was wrong with a summary, what was put back, and who signed for it. */
function findings({ verdicts, pins, decisions }: Attempt): Text[] {
  const standing = verdicts.filter(({ replaced }) => !replaced);
  const faults = [
    ...standing.flatMap(({ deviations }) =>
      deviations.map(({ detail, judgement }): Text => [
        short(detail),
        ...(judgement ? [strong(` A person judged: ${spaced(judgement)}.`)] : []),
      ]),
    ),
    ...pins.map(({ statement }): Text => [
      strong('Left out, and put back: ', 'doubt'),
      statement ? short(statement) : ABSENT,
    ]),
  ];
  return [
    ...faults.slice(0, MOST.faults),
    ...andMore(faults.length - MOST.faults),
    ...[...standing.flatMap(({ adjudication }) => adjudication ?? []), ...decisions].map(signed),
  ];
}

function summaryBlock({ evidence: { summary, detail }, outcome }: Attempt): Block[] {
  if (summary === undefined)
    return [
      paragraph(
        outcome === 'candidate' || !detail ? quiet('The summary: ') : '',
        detail ? short(detail) : ABSENT,
      ),
    ];
  const isCut = summary.length > SUMMARY_CHARACTERS;
  return [
    { kind: 'quote', text: isCut ? truncate(summary.replace(/\s+/g, ' '), SUMMARY_CHARACTERS) : summary },
    ...(isCut ? [paragraph(quiet('The technical detail has this summary whole.'))] : []),
  ];
}

function attemptBlocks(result: AttemptResult, attempt: Attempt, count: number): Block[] {
  const name = `Attempt ${attempt.number} of ${count}`;
  if (result.outcome !== 'candidate')
    return [heading(3, name), paragraph(`${attempt.fate} ${short(attempt.evidence.detail ?? '')}`)];
  const checks = checksOf(result, attempt).flatMap(({ name: check, outcome }) => [
    `${check}: `,
    outcome,
    '.  ',
  ]);
  return [
    heading(3, `${name}: ${result.repaired ? 'repaired, and ' : ''}${FATE_SENTENCES[result.fate]}`),
    ...summaryBlock(attempt),
    paragraph(
      ...(result.answer === result.revision ? ['The app wrote this summary itself. '] : []),
      ...checks,
    ),
    ...list(findings(attempt)),
  ];
}

function ungatedBlocks(attempt: Attempt, { check }: Dossier): Block[] {
  const faults = check?.deviations.map(({ detail }) => short(detail)) ?? [];
  return [
    heading(3, 'The summary'),
    ...summaryBlock(attempt),
    ...(check?.detail ? [paragraph(strong('Checked afterwards. '), short(check.detail))] : []),
    ...list([...faults.slice(0, MOST.faults), ...andMore(faults.length - MOST.faults)]),
  ];
}

function factBlocks(attempt: Attempt | undefined): Block[] {
  const facts = byUrgency(attempt?.facts ?? []).filter(({ value }) => value !== undefined);
  if (!attempt || facts.length === 0) return [];
  const severalSubjects = hasSeveralSubjects(facts);
  const row = (fact: FactRow): Text[] => {
    const value = valueText(fact.value);
    const earlier = fact.superseded.slice(-1).map((was) => quiet(` (corrected from ${short(String(was))})`));
    return [
      factName(fact, severalSubjects),
      [typeof value === 'string' ? short(value) : value, ...earlier],
      [FACT_SENTENCES[fact.result], fact.judgement ? `; judged ${spaced(fact.judgement)}` : ''],
    ];
  };
  const which = attempt.outcome === 'ungated' ? 'In the summary' : `In attempt ${attempt.number}`;
  return [
    ...table(
      { 'What it had to keep': 24, 'On record': 49, [which]: 27 },
      facts.slice(0, MOST.facts).map(row),
    ),
    ...andMore(facts.length - MOST.facts).map((text): Block => ({ kind: 'paragraph', text })),
  ];
}

function afterwards({ outcome: { downstream }, signatures }: Dossier): Block[] {
  const tools = [...new Set(downstream?.actions.flatMap(({ tool }) => tool ?? []))].join(', ');
  const actions = downstream?.actionCount
    ? `, and ${told(downstream.actionCount, '{action was|actions were}')} cleared to run${tools && ` (${short(tools)})`}`
    : '';
  return [
    ...(downstream
      ? [
          paragraph(
            strong('Afterwards, '),
            `${downstream.messages > 0 ? told(downstream.messages, '{message|messages}') : 'no message'} followed${actions}.`,
          ),
        ]
      : []),
    ...list(signatures.filter(({ meaning }) => meaning === 'review').map(signed)),
  ];
}

/** `flags` are those of this compaction, and `earlier` numbers the compaction that it builds on. */
export function storyBlocks(
  result: CompactionResult,
  flags: readonly Flag[],
  dossier: Dossier,
  earlier?: number,
): Block[] {
  const { attempts } = dossier;
  const unshown = Math.max(0, result.attempts.length - TOLD_ATTEMPTS);
  return [
    banner(result, flags, dossier),
    beginning(result, dossier),
    { kind: 'picture', picture: lineageOf(result, dossier, earlier) },
    ...(unshown > 0
      ? [
          paragraph(
            `${told(unshown, 'earlier {attempt was|attempts were}')} not used. The technical detail has each.`,
          ),
        ]
      : []),
    ...(result.ending === 'ungated'
      ? ungatedBlocks(attempts[0]!, dossier)
      : result.attempts
          .slice(unshown)
          .flatMap((each, at) => attemptBlocks(each, attempts[unshown + at]!, attempts.length))),
    ...factBlocks(attempts.findLast(({ facts }) => facts.length > 0)),
    ...afterwards(dossier),
  ];
}
