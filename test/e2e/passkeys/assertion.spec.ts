import { assertionFault } from '@palimpsest/domain';
import { describe, expect, it } from 'vitest';
import { assertionOf, softPasskey } from '../../support/passkey.js';

const challenge = 'A'.repeat(43);

describe.each(['ES256', 'Ed25519', 'RS256'])('an assertion by %s', (algorithm) => {
  it('holds as it was made, and not with a byte changed, cut short or lacking a part', async () => {
    const { terms, get } = softPasskey('https://ledger.example', algorithm);
    const assertion = assertionOf(get({ challenge }));
    expect(await assertionFault(terms, assertion, challenge)).toBeUndefined();
    for (const [part, text] of Object.entries(assertion)) {
      const bytes = Buffer.from(text, 'base64');
      const flipped = [...bytes].map((byte, at) => Buffer.from(bytes.with(at, byte ^ 1)));
      const damaged = [...flipped, bytes.subarray(0, -1), Buffer.concat([bytes, Buffer.of(0)])];
      for (const value of [...damaged.map((each) => each.toString('base64')), '', undefined, 7])
        expect(await assertionFault(terms, { ...assertion, [part]: value }, challenge)).toBeDefined();
    }
  });
});

it('an ECDSA signature holds when DER writes one of its integers in fewer than 32 bytes', async () => {
  const { terms, get } = softPasskey('https://ledger.example');
  const isShort = (der) => der[3] < 32 || der[5 + der[3]] < 32;
  let assertion;
  do assertion = assertionOf(get({ challenge }));
  while (!isShort(Buffer.from(assertion.signature, 'base64')));
  expect(await assertionFault(terms, assertion, challenge)).toBeUndefined();
});
