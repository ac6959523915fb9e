import { createContext, use } from 'react';

/** Whether the pages show a packet, in the offline verifier. There is then no server to ask for anything more. */
export const InPacketContext = createContext(false);

export const useInPacket = (): boolean => use(InPacketContext);
