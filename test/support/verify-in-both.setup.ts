import * as packet from '@palimpsest/packet';
import { afterAll, expect } from 'vitest';
import { closeBrowser, verifyPacket } from './verify-in-both.js';

// If the library's files were renamed, the specs would otherwise pass without the page.
expect(packet.verifyPacket).toBe(verifyPacket);

afterAll(closeBrowser);
