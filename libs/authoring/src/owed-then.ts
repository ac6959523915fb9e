// What a past summary would have owed under another contract.
import {
  type Contract,
  type FactInput,
  fieldOf,
  type OwedFact,
  sameValue,
  settleValue,
} from '@palimpsest/checks';
import { cutOf, holds, isOwed } from '@palimpsest/domain';
import { subjectStream } from '@palimpsest/gate';
import type { Ledger } from '@palimpsest/ledger';
import type { PastSummary } from './past-summaries.js';
import { type Recorded, recordedFacts } from './recorded.js';

export type MappedFact = FactInput & { message: number };

export interface OwedThen extends OwedFact {
  /** The revision of the fact on record that has the same value, which a cross-check may have been asked about. */
  onRecord?: number;
}

const keyOf = ({ subject, field, group }: FactInput): string =>
  JSON.stringify([subject?.toLowerCase(), field, group]);

/**
 * Returns the facts that the contract's mappings give, with those of its fields that were posted or extracted. As in
 * the gate, the later value governs. Their revisions only number them. `others` are the revisions of the recorded
 * facts that the contract would not have owed.
 */
export async function owedThen(
  ledger: Ledger,
  recorded: Recorded,
  contract: Contract,
  mapped: MappedFact[],
  { state, covers, kept }: PastSummary,
): Promise<{ facts: OwedThen[]; others: Set<number> }> {
  const cut = cutOf(covers);
  const spans = [...state.replacements.map(({ covered }) => covered), covers, kept].flatMap(
    (each) => each.spans,
  );
  const standing = Object.values(state.facts).filter((fact) => isOwed(state, fact, cut) && !fact.dispute);
  const onRecord = (await recordedFacts(recorded, standing)).filter(({ kind }) => !kind);
  const isOpen = ({ subject }: FactInput) =>
    !subject || state.subjects[subjectStream(ledger, recorded.target.scope, subject)] !== 'closed';
  const versions = [
    ...mapped
      .filter((fact) => holds(spans, fact.message) && isOpen(fact))
      .map((fact) => ({ ...fact, at: fact.message, isSeen: fact.message <= cut, superseded: [] })),
    ...onRecord
      .filter(({ isMapped, field }) => !isMapped && fieldOf(contract, field))
      .map((fact) => ({ ...fact, at: fact.message ?? fact.revision, isSeen: true })),
  ].sort((a, b) => a.at - b.at);

  const latest = new Map<string, Omit<OwedFact, 'revision'> & { isSeen: boolean }>();
  for (const version of versions) {
    const { field, subject, group } = version;
    const { value } = settleValue(contract, field, version.value);
    const before = latest.get(keyOf(version));
    const isSeen = version.isSeen || (before?.isSeen ?? false);
    const isSame = before && sameValue(contract, field, before.value, value);
    const superseded = before ? [...before.superseded, before.value] : version.superseded;
    latest.set(
      keyOf(version),
      isSame ? { ...before, isSeen } : { field, subject, group, value, superseded, isSeen },
    );
  }
  const facts = [...latest.values()]
    .filter(({ isSeen }) => isSeen)
    .map(({ isSeen: _isSeen, ...fact }, revision) => {
      const same = onRecord.find(
        (each) => keyOf(each) === keyOf(fact) && sameValue(contract, fact.field, fact.value, each.value),
      );
      return { ...fact, revision, onRecord: same?.revision };
    });
  const owed = new Set(facts.map((fact) => fact.onRecord));
  return { facts, others: new Set(onRecord.flatMap(({ revision }) => (owed.has(revision) ? [] : revision))) };
}
