export { draftFromConversations } from './draft.js';
export { inspectContract, type InspectedContract, type MappingReport } from './mappings.js';
export { type ContractTrial, type TriedSummary, tryContract } from './try.js';
