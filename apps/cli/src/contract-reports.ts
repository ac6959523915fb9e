// The text of `contracts try`, and of what `contracts show` says about mappings.
import type { ContractTrial, MappingReport, TriedSummary } from '@palimpsest/authoring';
import { counted, spaced } from '@palimpsest/domain';

const OUTCOMES: Record<TriedSummary['outcome'], string> = {
  fails: 'would fail',
  omits: 'would need pins or another summary',
  doubtful: 'would go to a person',
  'nothing-found': 'nothing found, which is not a pass',
  'not-checked': 'could not be checked',
};

const oneLine = (text: string): string => text.replace(/[\n\u2028\u2029]/g, ' ');

export function mappingLines({ conversations, calls, unmatched, otherTools }: MappingReport): string[] {
  const read = `${counted(calls, 'tool call')} of ${counted(conversations, 'conversation')}`;
  if (calls === 0) return [`No mapping could be checked: there are ${read}.`];
  if (unmatched.length === 0) return [`No mapping went unmatched in ${read}.`];
  const uncalled = [...new Set(unmatched.flatMap(({ tool, calls: made }) => (made === 0 ? tool : [])))];
  return [
    `These mappings never matched in ${read}:`,
    ...unmatched
      .filter((mapping) => mapping.calls > 0)
      .map(
        ({ tool, setting, pointer, calls: made }) =>
          `  ${tool}.${setting}: ${pointer} matched none of ${counted(made, 'call')}`,
      ),
    ...uncalled.map((tool) => `  ${tool}: no successful call has this name`),
    ...(otherTools.length > 0
      ? [`Tools that were called, and that it does not name: ${otherTools.join(', ')}`]
      : []),
  ].map(oneLine);
}

function summaryLines({
  compaction,
  attempt,
  was,
  outcome,
  facts,
  findings,
  notChecked,
}: TriedSummary): string[] {
  const kept = facts.filter(({ crossCheck }) => crossCheck === 'kept').length;
  const owes = `  It would owe ${counted(facts.length, 'fact')}${kept > 0 ? `; a recorded cross-check found ${kept} kept` : ''}.`;
  return [
    `${compaction}${attempt ? `, summary ${attempt}` : ''} (${spaced(was)}): ${OUTCOMES[outcome]}`,
    ...(outcome === 'not-checked' ? [] : [owes]),
    ...findings.map(({ from, detail }) => `  ${from}: ${detail}`),
    ...notChecked.map((why) => `  not checked: ${why}`),
    '',
  ].map(oneLine);
}

export function trialLines({ summaries, mappings, notChecked }: ContractTrial): string[] {
  const tally = Object.entries(OUTCOMES).flatMap(([outcome, words]) => {
    const { length } = summaries.filter((summary) => summary.outcome === outcome);
    return length > 0 ? `  ${length}: ${words}` : [];
  });
  return [
    ...summaries.flatMap(summaryLines),
    ...mappingLines(mappings),
    '',
    ...(summaries.length > 0
      ? [`Summaries tried: ${summaries.length}`, ...tally, ...notChecked]
      : ['No summary was judged, since these conversations have none.']),
  ];
}
