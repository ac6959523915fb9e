import type { PacketVerification } from '@palimpsest/packet';
import { useState } from 'react';
import { cache } from '../../../console/src/api/reads.js';
import { verify } from './checker.js';
import { type Typed, trustIn } from './trust-fields.js';

/** One check of a file: under way, ended with a result, or refused with an error. */
export interface Check {
  /** Tells this check from any before it. */
  id: number;
  file: File;
  typed: Typed;
  progress: number;
  result?: PacketVerification;
  error?: Error;
}

let lastId = 0;

export function useCheck() {
  const [typed, setTyped] = useState<Typed>({});
  const [check, setCheck] = useState<Check>();

  function start(file: File): void {
    const id = ++lastId;
    const update = (change: Partial<Check>) =>
      setCheck((now) => (now?.id === id ? { ...now, ...change } : now));
    cache.clear();
    setCheck({ id, file, typed, progress: 0 });
    verify(file, trustIn(typed), (progress) => update({ progress })).then(
      (result) => update({ result }),
      (error: Error) => update({ error }),
    );
  }

  // A result holds only for what was trusted when it was checked.
  const isOutdated = !!check && JSON.stringify(trustIn(check.typed)) !== JSON.stringify(trustIn(typed));
  return { typed, setTyped, check, isOutdated, start };
}

export type Checking = ReturnType<typeof useCheck>;
