import { verifyPacket } from '@palimpsest/packet/verify-packet.js';
import { serveParent } from '../background/channel.js';

const calls = { verifyPacket };
export type PacketCalls = typeof calls;

serveParent(calls);
