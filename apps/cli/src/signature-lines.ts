import { counted, whoseSignature } from '@palimpsest/domain';
import type { CheckedSignature } from '@palimpsest/packet';

const EVENTS_LISTED = 8;

/** Lists the signatures of a verification, with one entry for each signer and way of signing. */
export function signatureLines(signatures: readonly CheckedSignature[] = []): string[] {
  const groups = new Map<string, CheckedSignature[]>();
  for (const signature of signatures) {
    const key = `${signature.signer} ${signature.name} ${whoseSignature(signature)}`;
    const group = groups.get(key) ?? [];
    groups.set(key, group);
    group.push(signature);
  }
  const lines = [...groups.values()].flatMap((group) => {
    const first = group[0]!;
    const listed = group
      .slice(0, EVENTS_LISTED)
      .map(({ meaning, position }) => `${meaning} at event ${position}`);
    if (group.length > EVENTS_LISTED) listed.push(`and ${group.length - EVENTS_LISTED} more`);
    const standing = first.trusted ? ', which you gave' : ', which you did not give';
    return [
      `  ${first.name ?? first.signer}: ${listed.join(', ')}`,
      `    ${whoseSignature(first)}${first.passkey ? standing : ''}.`,
    ];
  });
  return lines.length > 0 ? ['', `People gave ${counted(signatures.length, 'signature')}:`, ...lines] : [];
}
