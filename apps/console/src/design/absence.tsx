import { createContext, use } from 'react';

/** Whether the record on screen was erased. The ledger withholds nothing from its own console. */
export const IsErased = createContext(false);

/** Stands in for content that is not there. Without a tombstone it is missing, which is a fault. */
export const useAbsence = (): string => (use(IsErased) ? 'Erased' : 'Missing');

export const Absent = () => <span className="quiet">{useAbsence()}</span>;
