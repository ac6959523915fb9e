import { describe, expect, vi } from 'vitest';
import { verifierPython } from '../support/second-verifier.js';
import { slow } from '../support/tiers.js';

vi.mock('@palimpsest/packet', async (original) => {
  const [packet, { withSecondVerifier }] = [await original(), await import('../support/second-verifier.js')];
  const verifyPacket = (...args) => {
    const isNoise = expect.getState().currentTestName.includes('flipped bit');
    return withSecondVerifier(packet.verifyPacket, { isNoise })(...args);
  };
  return { ...packet, verifyPacket };
});

describe.skipIf(!verifierPython)('the Python verifier agrees on', slow, async () => {
  await import('../e2e/tamper-packet.spec.js');
});
