import { createContext, use } from 'react';
import { useInPacket } from '../api/in-packet.js';

/** Whether the record on screen was erased. The ledger withholds nothing from its own console. */
export const ErasedContext = createContext(false);

/** Returns the word for absent content. With no tombstone, a packet has withheld it, and a ledger has lost it. */
export function useAbsence(): string {
  const otherwise = useInPacket() ? 'Withheld' : 'Missing';
  return use(ErasedContext) ? 'Erased' : otherwise;
}

export const Absent = () => <span className="quiet">{useAbsence()}</span>;
