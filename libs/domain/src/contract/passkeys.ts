// Which signatures a contract's `requirePasskeys` covers.
import type { ConversationState } from '../conversation/state.js';
import { kindOf } from '../ids.js';
import type { RunState } from '../run/run.js';
import type { ContractState } from './contract.js';

/** Returns the stream of the contract that governs the signatures of a stream in the given state, if one does. */
export function contractOver(stream: string, state: unknown): string | undefined {
  const kind = kindOf(stream);
  if (kind === 'contract') return stream;
  if (kind === 'run') return (state as RunState).plan?.contract.stream;
  return kind === 'conv' ? ((state as ConversationState).contract ?? undefined) : undefined;
}

/**
 * Returns whether that contract requires a passkey for an event of this type. It does for the approvals that bring
 * the requirement in and take it out. A withdrawal only takes something back, so nothing stands in its way.
 */
export function asksForPasskey(contract: ContractState | undefined, type: string): boolean {
  if (type === 'signature.withdrawn') return false;
  const proposed = type === 'contract.approved' ? contract?.versions.at(-1) : undefined;
  return contract?.requiresPasskeys === true || proposed?.policy.requirePasskeys === true;
}
