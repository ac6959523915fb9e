// One compaction as the console and the packet's report show it. It is plain JSON. Whatever comes from a
// body is optional, since a body may be withheld or erased; a name then gives way to an id.
import type {
  Comparison,
  Difference,
  Doubt,
  FactValue,
  Finding,
  ItemKind,
  Pin,
  Quotation,
  ScreenResult,
  Treatment,
} from '@palimpsest/checks';
import type {
  ActionState,
  CheckResult,
  GatePolicy,
  GateState,
  Judgement,
  Role,
  ShownSignature,
  SignatureText,
  SourcePart,
  Standing,
  VerdictKind,
  VerdictOutcome,
} from '@palimpsest/domain';

/** An event in plain words. `by` is its actor's name. */
export interface Moment {
  revision: number;
  position: number;
  at: string;
  /** The client's or the transcript's own time. */
  occurredAt?: string;
  by: string;
  text: string;
}

/** A few lines of the message at `revision`. `match` is the part of them to highlight. */
export interface Passage {
  revision: number;
  /** `user`, `assistant`, `system`, `summary`, `tool` for tools' results, or `ledger` for a message of pins. */
  role?: string;
  text?: string;
  match?: string;
  /** Where `match` begins in `text`. */
  offset?: number;
  /** No one named this message as the source: it is only the first that holds the value. */
  searched?: true;
}

export interface SourceLineage {
  /** How many messages the summary replaces, and the revision of the last of them. */
  covers: number;
  cut: number;
  /** The leaf hash that commits to everything before the snapshot. */
  digest: string;
  /** The compaction whose summary is among what this one replaces. */
  earlier?: string;
  lastCovered?: Passage;
  /** The turns after the cut, with the first few of them. */
  kept: { count: number; messages: Passage[] };
  evidence: { revision: number; kind: string; name?: string; version?: string }[];
}

export interface DossierConfiguration {
  model?: string;
  platform?: string;
  builder?: number;
  /** Null if there is none. A long one is cut short. */
  system?: string | null;
  tools?: string[];
  contract?: {
    stream: string;
    version: number;
    name?: string;
    title?: string;
    risk?: string;
    approval?: DossierSignature;
  };
  policy?: GatePolicy;
}

/**
 * `match`: a probe gave it back, in any words that drew no deviation. `cross-checked`: the checker found it, and no
 * probe asked. `pinned`: the summary left it out, and a pin puts it back. `not-probed`: the screen found nothing,
 * which is no pass. `advice` binds no one.
 */
export type FactResult =
  'match' | 'cross-checked' | 'pinned' | 'mismatch' | 'undecided' | 'advice' | 'not-probed' | 'absent';

/** Another value that the conversation gives for a fact. A person must say which holds. */
export interface Dispute {
  revision: number;
  value?: FactValue;
  quotation?: Quotation;
}

export interface FactRow {
  revision: number;
  field?: string;
  /** What the contract calls the field. */
  label?: string;
  subject?: string;
  group?: string;
  /** Set where no field of a contract describes it. Its value is then one sentence. */
  kind?: ItemKind;
  /** It is a model's reading of the conversation. The server found `quotation` there, and checked no more than that. */
  extracted: boolean;
  quotation?: Quotation;
  dispute?: Dispute;
  /** What the cross-check said of it, if one has. The server found its passages `where` they stand. */
  checker?: Treatment;
  pinned: boolean;
  /** No one can waive a deviation in it. */
  exact: boolean;
  /** The authoritative value before the compaction, and those that it corrected, oldest first. */
  value?: FactValue;
  superseded: FactValue[];
  /** Set if the record has moved on since the screening. It has no `value` if the fact is no longer held. */
  now?: { value?: FactValue };
  /** Where it comes from in words, and why it was corrected. */
  source?: string;
  reason?: string;
  passage?: Passage;
  /** The model's answer after the compaction. Absent if it was not asked, null if it gave none. */
  answer?: string | null;
  /** Its passage in the summary or the kept turns. Null: absent. Left out: not looked for. */
  summaryPassage?: string | null;
  /** Where that passage stands. */
  foundIn?: 'summary' | 'kept-turns';
  /** The words of that passage that give the value, as the summary spells it. */
  summaryMatch?: string;
  /** The machine's result, whatever a person then judged. */
  result: FactResult;
  details: string[];
  judgement?: Judgement;
}

export interface ActionRow {
  revision: number;
  /** The revision of its first intent, which an amendment leaves as it is. */
  first: number;
  tool?: string;
  description?: string;
  subject?: string;
  state: ActionState;
  /** It was neither committed nor cancelled. */
  pending: boolean;
  highStakes: boolean;
  /** In words. */
  authorization: string;
  checker?: Treatment;
  pinned: boolean;
}

export interface DossierVerdict extends Omit<Moment, 'text'> {
  kind: VerdictKind;
  source: 'server' | 'validator';
  outcome: VerdictOutcome;
  /** A later correction or run took its place. */
  replaced: boolean;
  detail?: string;
  deviationCount: number;
  /** In the order that an adjudication's judgements follow. */
  deviations: (Deviation & { judgement?: Judgement; reason?: string })[];
  awaitsAdjudication: boolean;
  adjudication?: DossierSignature;
}

/** A probe or a thinking control, answered or not. */
export interface Check {
  revision: number;
  /** `probe`, or which control. */
  kind: string;
  outcome: 'pass' | 'fail' | 'undecided' | 'unfounded' | 'not-applicable' | 'error' | 'unanswered';
  /** A later correction or run took its place. */
  replaced: boolean;
  requestId?: string;
  detail?: string;
  questions: {
    verdict: VerdictKind;
    question: string;
    expected: FactValue;
    actual?: string | null;
    result?: Comparison['result'];
  }[];
}

/** An inventory or a cross-check: a request on the source, answered or not. */
export interface Reading extends Pick<Check, 'revision' | 'outcome' | 'replaced' | 'requestId' | 'detail'> {
  /** It follows an answer that could not be believed. */
  askedAgain?: true;
  part?: SourcePart;
  /** The contract's checker, where that is another model than the agent's. */
  model?: string;
  /** What could not be believed of its answer. */
  doubts: Doubt[];
}

/** `passage` is the summary's, and `quotation` the conversation's. */
export interface DossierDifference extends Difference {
  pinned: boolean;
}

/** `about` is the revision of a fact or action of the attempt. */
export type DossierPin = Pick<Pin, 'about'> & Partial<Pin>;

export interface Attempt {
  number: number;
  /** The position of its first event. */
  began: number;
  /** The answer, or the request if none came. */
  event: Moment;
  /** `candidate`, a class of failure, `unanswered` or `ungated`. */
  outcome: string;
  /** What became of it, in words. */
  fate: string;
  evidence: {
    /** The summary's text, unedited. */
    summary?: string;
    /** Whether Claude's block came with its signature, which only the API can check. */
    blockSigned?: boolean;
    status?: number;
    requestId?: string;
    stopReason?: string;
    usage?: { input: number; output: number };
    /** What the request said that earlier attempts had lost. */
    instructions?: string;
    detail?: string;
  };
  /** Only for a candidate: each verdict once validators and reviewers are counted. */
  standing?: Record<VerdictKind, Standing>;
  verdicts: DossierVerdict[];
  controls: Check[];
  probes: Check[];
  crossChecks: Reading[];
  /** Where the checker says that the summary departs from its source, beyond the facts and actions. */
  differences: DossierDifference[];
  /** Its verdicts hold only with its pins. `pinText` is the message that carries them to the model. */
  repaired: boolean;
  pins: DossierPin[];
  pinText?: string;
  facts: FactRow[];
  /** As they stood when the summary was screened. */
  actions: ActionRow[];
  /** Absent if it was not screened. */
  screen?: { revision: number; outcome: string; findingCount: number; counts?: ScreenResult['counts'] };
  /** What the screen found, but for what the fact table shows. */
  findings: Record<
    'unsupported' | 'superseded' | 'attachments' | 'instructions' | 'actions' | 'other',
    Finding[]
  >;
  decisions: DossierSignature[];
}

export interface DossierSignature extends ShownSignature, Partial<SignatureText> {
  stream: string;
  revision: number;
  position: number;
  recordedAt: string;
  /** What was signed, in words. */
  text: string;
  reason?: string;
  withdrawal?: DossierSignature;
  /** The event that changed what was signed, so that the signature no longer counts. */
  voided?: Moment;
}

/** What ran on the summary, from its commit until now or its rollback. */
export interface Downstream {
  messages: number;
  compactions: number;
  actionCount: number;
  /** The first few that were issued. */
  actions: (Moment & { tool?: string })[];
}

export interface Dossier {
  id: string;
  scope: string;
  conversation: { id: string; name: string };
  /** The conversation's last revision, as this was read. A decision sends it as `seen`. */
  revision: number;
  /** The name of the app that began it. */
  agent: string;
  subjects: string[];
  /** Its place among the conversation's compactions, from 1. */
  number: number;
  kind: 'gated' | 'shadow' | 'ungated';
  state: GateState | 'ungated';
  /** Never true of a shadow or ungated compaction. */
  validated: boolean;
  /** Its latest candidate was repaired with pins. Say so wherever `validated` or a verdict is shown. */
  repaired: boolean;
  /** Its rules call for an inventory and a cross-check. Those of version 1 do not. */
  checksMeaning: boolean;
  /** Its conversation was. Content that is absent otherwise is withheld from a packet, or missing. */
  erased: boolean;
  /** A later review that stands concluded that there are issues. */
  issuesFound: boolean;
  /** Where it stands, in words. */
  status: string;
  opened: Moment;
  lineage: SourceLineage;
  configuration: DossierConfiguration;
  /** The inventory's requests. There are none if nothing was new since the last one. */
  inventory: Reading[];
  /** Oldest first. */
  attempts: Attempt[];
  /** Attempts used, across snapshots, and allowed. */
  budget?: { used: number; allowed: number };
  outcome: {
    acceptance?: 'signed' | 'unattended' | 'shadow';
    /** Its repairs, referrals, refused commits, commit, recovery, rollback and deviations, in order. */
    events: Moment[];
    rolledBack: boolean;
    downstream?: Downstream;
  };
  /** The present state of each action that is pending, or that was for an attempt. A packet's report has none. */
  actionsNow?: ActionRow[];
  /** Every signature, withdrawn or not. */
  signatures: DossierSignature[];
  /** Facts that were corrected or dismissed after the snapshot. */
  corrections: Moment[];
  /** While the candidate can be signed: send `digest` with an adjudication or a decision. */
  review?: { digest: string; missingRoles: Role[]; approvedBy: string[]; why: string; expiresAt: string };
  /** For an unattended acceptance: send `digest` with its later review. */
  sample?: { drawn: boolean; reviewed: boolean; digest: string };
  /** For an ungated compaction: its latest check after the fact. It has no `result` while it is under way. */
  check?: { result?: CheckResult; detail?: string; deviations: Deviation[] };
  /** For an ungated compaction that was put before a person: send `digest` with its review. */
  referral?: { why: string; held: boolean; reviewed: boolean; digest: string };
}

/** One reason why a verdict is not a pass. */
export interface Deviation {
  from: 'transport' | 'screen' | 'inventory' | 'conflict' | 'cross-check' | 'probe' | 'validator';
  /** `undecided`: the machine could not tell, so a person must. */
  result: 'fail' | 'undecided';
  waivable: boolean;
  detail: string;
  /** The revision of the fact or action concerned. */
  about?: number;
  expected?: FactValue;
  actual?: string | null;
  /** The words of the summary and of the source that it rests on. The server found both. */
  summaryPassage?: string;
  quotation?: Quotation;
  /** What the next attempt is told to get right. */
  reminder?: string;
}
