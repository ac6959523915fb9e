import type { Ledger } from '@palimpsest/ledger/ledger.js';
import { openLedger, type OpenOptions } from '@palimpsest/ledger/open.js';
import { restoreReceipts } from '@palimpsest/ledger/receipt-index.js';
import { Problem } from '@palimpsest/problem/problem.js';
import { Projections } from '@palimpsest/projections/projections.js';
import { KnownErasures } from './retention/known.js';
import { Streams } from './streams/streams.js';

export type WorkspaceOptions = OpenOptions;

/** Where another thread or process can open the same ledger. */
export type LedgerLocation = Pick<OpenOptions, 'data' | 'keys' | 'store'>;

/** An open ledger, with what every command and query needs of it. */
export class Workspace {
  readonly streams: Streams;
  readonly projections: Projections;

  constructor(
    readonly ledger: Ledger,
    readonly clock: () => Date = () => new Date(),
    readonly location?: LedgerLocation,
  ) {
    this.streams = new Streams(ledger, clock);
    this.projections = new Projections(ledger);
  }

  /** Drops everything that is derived from the log, and makes it again. */
  async rebuild(onProgress?: (position: number) => void): Promise<void> {
    await this.streams.forget();
    await restoreReceipts(this.ledger);
    await this.projections.rebuild(onProgress);
  }

  close(): Promise<void> {
    return this.ledger.close();
  }
}

export async function openWorkspace(options: WorkspaceOptions): Promise<Workspace> {
  const { data, keys, store } = options;
  const workspace = new Workspace(await openLedger(options), options.clock, { data, keys, store });
  await finishErasures(workspace);
  return workspace;
}

/** An erasure that a crash cut short, or that an older copy of the store lacks, comes before anything is read. */
async function finishErasures(workspace: Workspace): Promise<void> {
  try {
    if (!(await KnownErasures.of(workspace.ledger)?.areOutstanding())) return;
    const { applyKnownErasures } = await import('./retention/apply.js');
    await applyKnownErasures(workspace, { routine: true });
  } catch (error) {
    // A damaged or read-only store must still open, and `verify` reports an erasure that is unfinished.
    if (!(error instanceof Problem)) throw error;
  }
}
