// The report's last sections: signatures, corrections, withheld content and how to verify.

import type { Quotation } from '@palimpsest/checks';
import { counted, kindOf, sizeOf, type TypedEnvelope } from '@palimpsest/domain';
import type { PinnedStream } from '@palimpsest/packet';
import type { DossierSignature, Records } from '@palimpsest/runtime';
import type { SignedCheckpoint } from '@palimpsest/tlog';
import type { Block, Text } from './document.js';
import { quotationText } from './meaning-parts.js';
import {
  ABSENT,
  fields,
  heading,
  paragraph,
  quiet,
  sentence,
  signingTime,
  stacked,
  strong,
  table,
  utc,
  valueText,
} from './words.js';

const METHODS = {
  password: 'password',
  'password+totp': 'password and one-time code',
  oidc: 'single sign-on',
  passkey: 'passkey',
};

/** Returns the rows of a signature and of any withdrawal. `about` names the record that was signed. */
export function signatureRows(signature: DossierSignature, about: string): Text[][] {
  const { name, signer, role, meaning, method, text, reason, digest, position, withdrawal, voided } =
    signature;
  const row = [
    stacked(
      strong(name ?? signer),
      name === undefined && [quiet('Name: '), ABSENT],
      sentence(role),
      quiet(`by ${METHODS[method]}`),
    ),
    stacked(
      strong(sentence(meaning)),
      withdrawal && strong('Withdrawn', 'bad'),
      voided && strong(`Void since position ${voided.position}`, 'bad'),
    ),
    signingTime(signature),
    stacked(
      about,
      text,
      reason && [quiet('Reason: '), reason],
      quiet(`Position ${position}, bound to digest ${digest.slice(0, 16)}…`),
    ),
  ];
  return [row, ...(withdrawal ? signatureRows(withdrawal, `The signature at position ${position}`) : [])];
}

export const signatureBlocks = (rows: Text[][]): Block[] => [
  heading(1, 'Signatures, corrections and omissions'),
  heading(2, 'Electronic signatures'),
  ...table(
    { 'Name and role': 23, Meaning: 13, 'Time and zone': 21, 'What was signed': 43 },
    rows,
    'No one signed anything in this packet.',
  ),
];

export async function correctionRow(
  records: Records,
  event: TypedEnvelope<'fact.recorded' | 'fact.retired'>,
  about: string,
): Promise<Text[]> {
  const { stream, revision, actor, recordedAt, position } = event;
  const isDismissal = event.type === 'fact.retired';
  const later = await records.body<'fact.recorded'>(stream, revision);
  const earlier = await records.body<'fact.recorded'>(
    stream,
    isDismissal ? event.meta.fact : (event.meta.supersedes ?? revision),
  );
  const { field, group, subject } = isDismissal ? earlier : later;
  const { reason, source, quotation } = later;
  const why = quotation
    ? stacked(quiet('A model read this as a correction.'), quotationText(quotation as Quotation))
    : stacked(reason ?? quiet('No reason was given'), source && quiet(`Source: ${source}`));
  return [
    stacked(
      field === undefined ? ABSENT : strong(field + (group ? ` [${group}]` : '')),
      quiet(subject ?? about),
    ),
    valueText(earlier.value),
    isDismissal ? strong('Dismissed') : valueText(later.value),
    field === undefined ? ABSENT : why,
    stacked(await records.name(actor), quiet(`${utc(recordedAt)}, position ${position}`)),
  ];
}

export const correctionBlocks = (rows: Text[][]): Block[] => [
  heading(2, 'Corrections'),
  ...table({ Fact: 20, From: 15, To: 15, Why: 28, 'By whom, when': 22 }, rows, 'No fact was corrected.'),
];

export const withheldIn = ({ withheld }: PinnedStream): number => sizeOf(withheld);

const KINDS: Record<string, string> = {
  conv: 'Conversations',
  contract: 'Contracts',
  account: 'Accounts',
  subject: 'Cases',
  app: "Apps' own events",
  run: 'Qualification runs',
  retention: 'Retention periods and holds',
  erasure: 'Erasures',
};

function reasonFor({ role, stream }: PinnedStream, redacted: boolean): string {
  if (redacted) return 'The packet is redacted.';
  if (role === 'chosen') return 'They are outside the period or the case that was asked for.';
  return kindOf(stream) === 'account'
    ? 'They are here only to show who held which role.'
    : 'They are here only because other events rely on them.';
}

export function withheldBlocks(streams: readonly PinnedStream[], redacted: boolean): Block[] {
  const groups = new Map<string, { kind: string; reason: string; withheld: number; events: number }>();
  for (const pin of streams.filter(withheldIn)) {
    const [kind, reason] = [
      KINDS[kindOf(pin.stream)] ?? sentence(kindOf(pin.stream)),
      reasonFor(pin, redacted),
    ];
    const { withheld = 0, events = 0 } = groups.get(kind + reason) ?? {};
    groups.set(kind + reason, {
      kind,
      reason,
      withheld: withheld + withheldIn(pin),
      events: events + pin.revision + 1,
    });
  }
  const rows = [...groups.values()].map(({ kind, reason, withheld, events }) => [
    kind,
    `${withheld} of ${counted(events, 'event')}`,
    reason,
  ]);
  return [
    heading(2, 'What was withheld or erased'),
    paragraph(
      'No event of these records is left out. Where content is withheld, its envelope still shows who did what and when, ' +
        'and still verifies. contents.json lists each such event.',
    ),
    ...table({ Records: 24, 'Content withheld': 24, Why: 52 }, rows, 'Nothing is withheld.'),
  ];
}

export const verifyingBlocks = ({ origin, size, root }: SignedCheckpoint, key: string): Block[] => [
  heading(2, 'How to verify this packet'),
  paragraph(
    "Reading this report verifies nothing. Ask the ledger's owner for its verifier key by another route than this packet, " +
      'since a forged packet would bring a forged key. Then run this, which needs no network and no database:',
  ),
  { kind: 'quote', text: 'palimpsest verify PACKET.zip --key VERIFIER_KEY' },
  paragraph(
    "It recomputes every digest and proof, checks the ledger's signature over each file, this report included, and replays the " +
      "gate's rules and each signer's authority. It does not run the checks on a summary again, and cannot show that nothing happened after the export.",
  ),
  fields({
    Ledger: origin,
    Checkpoint: `${counted(size, 'event')}, root hash ${root.toString('base64')}`,
    'Key, as the packet states it': key,
  }),
];
