import { openLedger } from '@palimpsest/ledger/open.js';
import { parentPort, workerData } from 'node:worker_threads';
import type { LedgerLocation } from '../workspace.js';
import { checkProjections } from './check-projections.js';

const ledger = await openLedger({ ...(workerData as LedgerLocation), audit: true });
parentPort?.postMessage(await checkProjections(ledger).finally(() => ledger.close()));
