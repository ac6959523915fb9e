import { type Contract, Quotations, type SourceMessage } from '@palimpsest/checks';
import { type Branch, type Examination } from '@palimpsest/domain';
import { readOnce } from '@palimpsest/runtime';
import { contractAt } from '../contracts/in-force.js';
import { type History, pauses, recallMessages } from '../conversations/branch-messages.js';
import type { HistoryInLedger } from '../conversations/materials.js';

/** What a checker is shown: the messages that a summary replaces, and the turns after them. */
export const sourceMessages = async (
  history: History,
  { covers }: Examination,
  tail: Branch,
): Promise<SourceMessage[]> => [
  ...(await recallMessages(history, covers)),
  ...(await recallMessages(history, tail)),
];

export const quotationsIn = (history: History, compaction: Examination, tail: Branch): Quotations =>
  new Quotations(() => sourceMessages(history, compaction, tail), pauses());

/** Returns the contract version that judges a compaction, if any does. */
export const contractOf = async (
  history: HistoryInLedger,
  { contract }: Pick<Examination, 'contract'>,
): Promise<Contract | undefined> =>
  contract &&
  readOnce(history, `contract ${contract.stream} ${contract.revision}`, () =>
    contractAt(history.ledger, contract),
  );
