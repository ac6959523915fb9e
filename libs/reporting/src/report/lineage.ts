import { counted, spaced } from '@palimpsest/domain';
import type { AttemptResult, CompactionResult } from '@palimpsest/packet';
import { truncate } from '@palimpsest/review';
import type { Attempt, Dossier } from '@palimpsest/runtime';
import { checksOf } from './checks.js';
import type { Picture, Tone } from './document.js';
import { toneOf } from './words.js';

const [WIDTH, BOX, STEP, TOP] = [500, 30, 34, 2];
const SNAPSHOT = { x: 1, width: 132 };
const ATTEMPT = { x: 153, width: 204 };
const OUTCOME = { x: 377, width: 122 };
const MOST_ATTEMPTS = 5;
const DETAIL_CHARACTERS = 54;

type Label = { tone: Tone; title: string; detail: string };

function attemptLabel(result: AttemptResult, attempt: Attempt): Label {
  const { outcome, fate, repaired } = result;
  const title = `Attempt ${attempt.number}`;
  if (outcome !== 'candidate')
    return { tone: 'quiet', title: `${title}: no summary`, detail: spaced(outcome) };
  const unpassed = checksOf(result, attempt).filter(({ passed }) => !passed);
  const checks = unpassed.map(({ name, outcome: { text } }) => `${name}: ${text.toLowerCase()}`).join('. ');
  const detail =
    truncate(checks, DETAIL_CHARACTERS) || `Every check passed${repaired ? ' after the repair' : ''}`;
  if (fate === 'quarantined' || fate === 'rejected')
    return { tone: 'bad', title: `${title}: ${fate}`, detail };
  const used = fate === 'committed' ? 'used' : 'not used';
  return {
    tone: repaired ? 'doubt' : 'plain',
    title: `${title}: ${repaired ? 'repaired, and ' : ''}${used}`,
    detail,
  };
}

function attemptLabels({ ending, attempts }: CompactionResult, dossier: Dossier): Label[] {
  if (ending === 'ungated')
    return [{ tone: 'doubt', title: 'Bypassed the gate', detail: 'It was not held back for any check' }];
  if (attempts.length === 0)
    return [{ tone: 'quiet', title: 'No attempt', detail: 'No summary was asked for' }];
  const labels = attempts.map((attempt, index) => attemptLabel(attempt, dossier.attempts[index]!));
  const folded = labels.length - MOST_ATTEMPTS + 1;
  if (folded > 1)
    labels.splice(0, folded, { tone: 'quiet', title: `Attempts 1 to ${folded}`, detail: 'None was used' });
  return labels;
}

function outcomeLabel({ ending, cause, rolledBack }: CompactionResult, dossier: Dossier): Label {
  const tone = toneOf(dossier);
  if (cause) return { tone, title: 'Nothing replaced', detail: spaced(cause) };
  if (ending === 'open') return { tone: 'doubt', title: 'Not ended', detail: 'nothing replaced yet' };
  const validated = ending === 'signed' ? 'signed by a person' : 'accepted with no person';
  const otherwise = dossier.kind === 'gated' ? 'signature withdrawn' : 'not validated';
  const detail = rolledBack ? 'undone since' : dossier.validated ? validated : otherwise;
  return { tone, title: `Summary ${dossier.number} + ${dossier.lineage.kept.count} kept`, detail };
}

/** Draws one compaction: what it covered, each attempt, and the outcome. `earlier` numbers a summary that it covers. */
export function lineageOf(result: CompactionResult, dossier: Dossier, earlier: number | undefined): Picture {
  const attempts = attemptLabels(result, dossier);
  const snapshot: Label = {
    tone: 'plain',
    title: 'To be replaced',
    detail: earlier
      ? `summary ${earlier} + ${counted(result.covers - 1, 'message')}`
      : counted(result.covers, 'message'),
  };
  const outcome = outcomeLabel(result, dossier);
  const topOf = (row: number) => TOP + row * STEP;
  const middleOf = (row: number) => topOf(row) + BOX / 2;
  const last = attempts.length - 1;
  const [right, fork] = [SNAPSHOT.x + SNAPSHOT.width, ATTEMPT.x - 12];
  return {
    width: WIDTH,
    height: topOf(last) + BOX + 0.5,
    description: [snapshot, ...attempts, outcome]
      .map(({ title, detail }) => `${title}: ${detail}.`)
      .join(' '),
    boxes: [
      { ...SNAPSHOT, ...snapshot, y: TOP, height: BOX },
      ...attempts.map((label, row) => ({ ...ATTEMPT, ...label, y: topOf(row), height: BOX })),
      { ...OUTCOME, ...outcome, y: topOf(last), height: BOX },
    ],
    arrows: [
      ...attempts.map((_, row): [number, number][] => [
        [right, middleOf(0)],
        [fork, middleOf(0)],
        [fork, middleOf(row)],
        [ATTEMPT.x, middleOf(row)],
      ]),
      [
        [ATTEMPT.x + ATTEMPT.width, middleOf(last)],
        [OUTCOME.x, middleOf(last)],
      ],
    ],
  };
}
