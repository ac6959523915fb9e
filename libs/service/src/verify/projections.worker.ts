import { openLedger } from '@palimpsest/ledger/open.js';
import { parentPort, workerData } from 'node:worker_threads';
import { checkProjections } from './check-projections.js';
import type { LedgerLocation } from './verify-ledger.js';

const ledger = await openLedger({ ...(workerData as LedgerLocation), audit: true });
parentPort?.postMessage(await checkProjections(ledger).finally(() => ledger.close()));
