import { Problem } from '@palimpsest/problem';
import { damaged } from '@palimpsest/store';
import type { IntegrityFinding } from './chain.js';

/** Turns a verifier's finding into a problem that stops a command. */
export const damagedBy = ({ code, message, ...place }: IntegrityFinding): Problem =>
  damaged(code, message.slice(0, -1), place);

export const ledgerMoved = (): Problem =>
  new Problem(
    'unavailable',
    'ledger-moved',
    'This store can only be read: the ledger was migrated from it, or a migration to or from it did not finish. ' +
      'Use the new store, or run the same `palimpsest migrate` again.',
  );

export const noKey = (origin: string, keysFolder: string): Problem =>
  new Problem(
    'precondition',
    'no-key',
    `The keys of ${origin} are not in ${keysFolder}, so it can only be read and verified. ` +
      'Name the folder that holds them with --keys.',
  );

export const keyRotated = (folder: string): Problem =>
  new Problem(
    'unavailable',
    'key-rotated',
    `The ledger's key was rotated, and ${folder} lacks the new one. Copy signing-key.pem, mac-keys and handovers ` +
      'from the machine that rotated it. If no one did, run `palimpsest verify`.',
  );

export const keysGone = (folder: string): Problem =>
  new Problem(
    'unavailable',
    'keys-gone',
    `The keys folder ${folder} was moved or deleted while in use. Put it back, or start again with --keys.`,
  );

export const superseded = (origin: string, successor: string): Problem =>
  new Problem(
    'integrity',
    'rolled-back',
    `This store holds ${origin}, but the ledger has gone on as ${successor}. ` +
      'It can be read but not extended. Use the store that was restored or adopted.',
  );

export const rolledBack = (size: number, known: number): Problem =>
  new Problem(
    'integrity',
    'rolled-back',
    `The store holds ${size} events, but this ledger has reached ${known}: it was rolled back, or is an older copy. ` +
      'It can be read and verified but not extended. Use the newest data folder or database. ' +
      'If there is none, `palimpsest adopt` records the loss and goes on.',
    { size, known },
  );

export const forked = (known: number): Problem =>
  new Problem(
    'integrity',
    'forked',
    `The store's first ${known} events are not those that this ledger has recorded: it was changed, or is a copy ` +
      'that went its own way. It can be read and verified but not extended. Use the original data folder or database.',
    { known },
  );
