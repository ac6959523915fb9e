import { kindOf, whoseSignature } from '@palimpsest/domain';
import type { SignatureResult } from '@palimpsest/packet';
import { type DossierSignature, mapInSeries } from '@palimpsest/runtime';
import type { Block, Text } from './document.js';
import type { PacketContent } from './packet-content.js';
import { ABSENT, heading, quiet, runOn, sentence, signingTime, stacked, strong, table } from './words.js';

/** `about` names the record that was signed. */
export interface ListedSignature {
  signature: DossierSignature;
  about: string;
}

async function inConversation(
  content: PacketContent,
  { stream, revision }: SignatureResult,
): Promise<ListedSignature> {
  const { withdrawals, voidings, traces } = await content.outlineOf(stream);
  const { envelope } = await content.records.event(stream, revision);
  const trace = traces.get((envelope as { meta: { compaction?: number } }).meta.compaction ?? -1);
  return {
    signature: await content.records.signature(envelope, withdrawals, voidings),
    about: `${await content.nameOf(stream)}${trace ? `, compaction ${trace.number}` : ''}`,
  };
}

/** Reads each signature of the results with its name, time and reason. They come stream by stream. */
export async function readSignatures(content: PacketContent): Promise<ListedSignature[]> {
  const { records } = content;
  const byStream = new Map<string, SignatureResult[]>();
  for (const result of content.results.signatures) {
    if (!byStream.has(result.stream)) byStream.set(result.stream, []);
    byStream.get(result.stream)?.push(result);
  }
  const listed = await mapInSeries(byStream, async ([stream, results]) => {
    if (kindOf(stream) === 'conv') return mapInSeries(results, (result) => inConversation(content, result));
    const about = await records.name(stream);
    return (await records.signatures(stream)).flatMap(({ signature }) =>
      [signature, signature.withdrawal ?? []].flat().map((each) => ({ signature: each, about })),
    );
  });
  return listed.flat();
}

function signatureRow({ signature, about }: ListedSignature): Text[] {
  const { name, signer, role, meaning, text, reason, digest, position, withdrawal, voided } = signature;
  return [
    stacked(strong(name ?? signer), name === undefined && [quiet('Name: '), ABSENT], sentence(role)),
    stacked(
      strong(sentence(meaning)),
      withdrawal && strong(`Withdrawn at position ${withdrawal.position}`, 'bad'),
      voided && strong(`Void since position ${voided.position}`, 'bad'),
      signingTime(signature),
    ),
    runOn(
      [`${text}: ${about}.`],
      reason && [quiet('Reason: '), reason],
      quiet(`${whoseSignature(signature)}. Position ${position}, bound to digest ${digest.slice(0, 16)}…`),
    ),
  ];
}

export const signatureBlocks = (content: PacketContent, signatures: readonly ListedSignature[]): Block[] =>
  signatures.length === 0
    ? []
    : [
        heading(2, 'Electronic signatures', 'signatures'),
        ...table(
          { 'Name and role': 22, 'Meaning and time': 21, 'What was signed': 57 },
          signatures.map((listed) => content.worded(listed.signature.stream, signatureRow(listed))),
        ),
      ];
