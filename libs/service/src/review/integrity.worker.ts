import { serveParent } from '../background/channel.js';
import { verifyLedger } from '../verify/verify-ledger.js';

const calls = { verifyLedger };
export type IntegrityCalls = typeof calls;

serveParent(calls);
