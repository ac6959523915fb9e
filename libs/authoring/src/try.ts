// How a contract would have judged past summaries. No model is asked and nothing is recorded, so nothing passes.
import { type Contract, factsFromCall, MappingUsage, owedItems, type Treatment } from '@palimpsest/checks';
import { summaryText } from '@palimpsest/claude';
import { counted } from '@palimpsest/domain';
import {
  contentOf,
  contextText,
  describeActions,
  describeEvidence,
  isOmission,
  keptBeside,
  listConversations,
  readMessages,
  screenBranch,
} from '@palimpsest/gate';
import type { Caller, Workspace } from '@palimpsest/runtime';
import type { MappingReport } from './mappings.js';
import { type MappedFact, owedThen } from './owed-then.js';
import { type PastSummary, pastSummaries } from './past-summaries.js';
import { readRecorded, type Recorded, recordedCalls } from './recorded.js';

/** From the gravest. Pins could mend what a summary `omits`, and a person would decide what is `doubtful`. */
const EFFECTS = ['fails', 'omits', 'doubtful'] as const;

export interface TriedSummary extends Pick<PastSummary, 'compaction' | 'attempt' | 'was'> {
  conversation: string;
  /** `nothing-found` is no pass: see `notChecked`. */
  outcome: (typeof EFFECTS)[number] | 'nothing-found' | 'not-checked';
  findings: { effect: (typeof EFFECTS)[number]; from: 'screen' | 'cross-check'; detail: string }[];
  /** What it would have owed, and what a recorded cross-check said of the same value. */
  facts: { field: string; statement: string; crossCheck: Treatment['status'] | 'not-checked' }[];
  notChecked: string[];
}

export interface ContractTrial {
  contract: string;
  summaries: TriedSummary[];
  mappings: MappingReport;
  /** What holds for every summary. */
  notChecked: string[];
}

type Judgement = Pick<TriedSummary, 'outcome' | 'findings' | 'facts' | 'notChecked'>;

const NEVER_CHECKED = [
  'No inventory was taken under this contract, so values and corrections that stand only in prose may be missing.',
  'No probe or control was asked, and no verdict was recorded.',
  'A recorded cross-check was asked under the contract of its time.',
];

const unchecked = (why: string): Judgement => ({
  outcome: 'not-checked',
  findings: [],
  facts: [],
  notChecked: [why],
});

async function judge(
  { ledger }: Workspace,
  recorded: Recorded,
  contract: Contract,
  mapped: MappedFact[],
  past: PastSummary,
): Promise<Judgement> {
  const { message, covers, state, crossCheck } = past;
  if (!message) return unchecked('Its summary is not on record.');
  if (covers.count === 0) return unchecked('The messages that it replaced are not on record.');
  const { facts, others } = await owedThen(ledger, recorded, contract, mapped, past);
  const history = { ...recorded, ledger, state };
  const actions = await describeActions(recorded, Object.values(state.actions));
  const screened = await screenBranch(history, covers, {
    contract,
    facts,
    actions: actions.map((action) => ({ ...action, input: action.input?.value })),
    summary: summaryText(message),
    kept: [keptBeside(message), ...contentOf(await readMessages(history, past.kept))],
    context: await contextText(recorded, state.configuration),
    evidence: await describeEvidence(recorded, state.evidence),
  });
  const failing = screened.findings.filter(({ severity }) => severity === 'fail');
  const reported = new Set(failing.map(({ about = -1 }) => facts[about]?.onRecord));
  const isNews = ({ about }: { about?: number }) =>
    about === undefined || !(others.has(about) || reported.has(about));
  const findings: Judgement['findings'] = [
    ...failing.map(
      (each) =>
        ({ effect: isOmission(each) ? 'omits' : 'fails', from: 'screen', detail: each.detail }) as const,
    ),
    // A false statement fails under any contract, but only what this one owes can be left out.
    ...(crossCheck?.charges ?? []).map(
      ({ result, detail }) =>
        ({ effect: result === 'fail' ? 'fails' : 'doubtful', from: 'cross-check', detail }) as const,
    ),
    ...(crossCheck?.omissions ?? [])
      .filter(isNews)
      .map(
        ({ text }) =>
          ({ effect: 'omits', from: 'cross-check', detail: `The summary leaves out: ${text}` }) as const,
      ),
  ];
  const statuses = new Map(crossCheck?.treatments.map(({ about, status }) => [about, status]));
  const owed = owedItems(contract, facts, []).map(({ statement }, index): Judgement['facts'][number] => {
    const { field, onRecord = -1 } = facts[index]!;
    return { field, statement, crossCheck: statuses.get(onRecord) ?? 'not-checked' };
  });
  const unread = owed.filter((fact) => fact.crossCheck === 'not-checked');
  const fields = [...new Set(unread.map(({ field }) => field))].join(', ');
  const notChecked = [
    ...(crossCheck ? [] : ['It has no cross-check on record, so nothing here judges its meaning.']),
    ...(unread.length > 0
      ? [
          `No cross-check covers ${counted(unread.length, 'fact')}, and the screen checks only exact values. Fields: ${fields}.`,
        ]
      : []),
  ];
  const gravest = EFFECTS.find((effect) => findings.some((finding) => finding.effect === effect));
  return { outcome: gravest ?? 'nothing-found', findings, facts: owed, notChecked };
}

/** Tries a contract on the conversations that are named, or else on the latest `limit` that were not erased. */
export async function tryContract(
  workspace: Workspace,
  caller: Caller,
  contract: Contract,
  { conversations, limit }: { conversations: string[]; limit: number },
): Promise<ContractTrial> {
  const latest = async () =>
    (await listConversations(workspace, caller, { limit }))
      .flatMap(({ id, erased }) => (erased ? [] : id))
      .reverse();
  const ids = conversations.length > 0 ? [...new Set(conversations)] : await latest();
  const usage = new MappingUsage(contract);
  const summaries: TriedSummary[] = [];
  for (const id of ids) {
    const recorded = await readRecorded(workspace, caller, id);
    const mapped: MappedFact[] = [];
    for await (const call of recordedCalls(recorded)) {
      usage.see(call);
      for (const fact of factsFromCall(contract, call)) mapped.push({ ...fact, message: call.message });
    }
    for await (const past of pastSummaries(workspace, recorded)) {
      const { compaction, attempt, was } = past;
      const judgement = await judge(workspace, recorded, contract, mapped, past);
      summaries.push({ conversation: recorded.target.stream, compaction, attempt, was, ...judgement });
    }
  }
  const mappings = { conversations: ids.length, ...usage.result() };
  return { contract: contract.id, summaries, mappings, notChecked: NEVER_CHECKED };
}
