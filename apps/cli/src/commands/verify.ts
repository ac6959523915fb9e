import { counted, describeGap, type StreamGap } from '@palimpsest/domain';
import type { PacketVerification } from '@palimpsest/packet';
import type { Command } from 'commander';
import { examples, globalOptions, repeatable, wholeNumber } from '../options.js';
import { EXIT_FOUND, print, printJson, utc } from '../output.js';
import { withProgress, withTightHeap } from '../progress.js';
import { signatureLines } from '../signature-lines.js';
import { readCertificates, readCheckpoint, readKey, readKeys } from '../trust.js';

const GAPS_LISTED = 10;

interface VerifyOptions {
  key?: string;
  since?: string;
  tsaCa?: string;
  witness?: string[];
  quorum?: number;
  passkey?: string[];
  onlyPasskeys?: boolean;
  logOnly?: boolean;
}

export function defineVerify(program: Command): void {
  program
    .command('verify')
    .description('check a packet offline or, with no file, the whole ledger')
    .argument('[file]', 'a packet: its zip, or the folder that it unpacks to')
    .option('--key <vkey>', 'the verifier key to trust, or a file that holds it')
    .option('--since <checkpoint>', 'an earlier checkpoint that the log must extend, or a file that holds it')
    .option('--tsa-ca <file>', 'check timestamps against these PEM certificates of their authority')
    .option(
      '--witness <vkey>',
      'the key of a witness to trust, or a file of them; repeat it for several',
      repeatable,
    )
    .option('--quorum <n>', 'how many of them must have cosigned the export (default: all)', wholeNumber)
    .option(
      '--passkey <fingerprint>',
      "a signer's passkey, which must have made every signature in their name; repeat it for several",
      repeatable,
    )
    .option('--only-passkeys', 'fail any signature that is not made with one of those passkeys')
    .option('--log-only', "leave the ledger's projections unchecked")
    .addHelpText(
      'after',
      examples('verify packet.zip --key "$(palimpsest key)"', 'verify', 'verify --since monday.checkpoint'),
    )
    .action(async (file: string | undefined, options: VerifyOptions, command: Command) => {
      if (file !== undefined && options.logOnly)
        command.error('error: --log-only is for a ledger, not a packet.');
      if (file === undefined && (options.witness ?? options.quorum) !== undefined)
        command.error('error: --witness and --quorum are for a packet. Export one, and verify that.');
      const witnesses = options.witness && (await readKeys(options.witness)).join('\n');
      const trust = {
        key: await readKey(options.key),
        since: await readCheckpoint(options.since),
        tsaCa: await readCertificates(options.tsaCa),
        passkeys: options.passkey,
        onlyPasskeys: options.onlyPasskeys,
      };
      const result: PacketVerification = await withProgress('Verifying', async (onProgress) => {
        if (file !== undefined) {
          const { verifyPacket } = await import('@palimpsest/packet');
          return verifyPacket(file, { ...trust, witnesses, quorum: options.quorum, onProgress });
        }
        const { verifyLedger } = await import('@palimpsest/operations');
        return verifyLedger(globalOptions(command), {
          ...trust,
          logOnly: options.logOnly,
          onProgress: await withTightHeap(onProgress),
        });
      });
      if (!result.ok) process.exitCode = EXIT_FOUND;
      if (globalOptions(command).json) printJson(result);
      else print(...reportLines(result, file ?? (options.logOnly ? 'the log' : 'the ledger'), trust));
    });
}

function reportLines(result: PacketVerification, what: string, { key, since }: VerifyOptions): string[] {
  const { ok, trusted, findings, counts, ledger, packet, notices = [], timestamps = [] } = result;
  const stamp = timestamps.at(-1);
  const absent = (['withheld', 'erased', 'missing'] as const).map((kind) => `${counts[kind]} ${kind}`);
  const signer = key
    ? `the key that you gave${notices.length > 0 ? ' or its successor' : ''}`
    : 'the key in its keys folder';
  const verdict = trusted
    ? `VERIFIED: ${what} is intact, and signed by ${signer}.`
    : `CONSISTENT, SIGNER NOT CHECKED: ${what} agrees with itself, but anyone could have made it.`;
  const lines = [
    ok ? verdict : `FAILED: ${what} has ${counted(findings.length, 'finding')}.`,
    ...findings.map(({ code, message }) => `  [${code}] ${message}`),
    ...gapLines(result.gaps),
    ...notices.map(({ code, message }) => `NOTICE [${code}] ${message}`),
    '',
    ledger?.sample && 'This is sample data.',
    ledger?.development && 'This is a development ledger: people may approve their own work.',
    ledger && `Ledger   ${ledger.origin}, at ${counted(ledger.size, 'event')}`,
    packet &&
      `Packet   ${packet.id}, scope ${packet.scope}, ${utc(packet.exportedAt)}${packet.redacted ? ', redacted' : ''}`,
    `Checked  ${counted(counts.events, 'event')} (content: ${absent.join(', ')})`,
    ok && since !== undefined && 'Since    the log extends the checkpoint that you gave',
    stamp &&
      `Dated    the first ${counted(stamp.size, 'event')} existed by ${utc(stamp.time)}, attests ${stamp.authority}`,
    ...(result.witnessed ?? []).map(
      ({ witness, size, time }) =>
        `Witness  ${witness} cosigned the first ${counted(size, 'event')}, with the export, at ${utc(time)}`,
    ),
    ...signatureLines(result.signatures),
    '',
    'Not established:',
    ...result.notEstablished.map((limit) => `  - ${limit}`),
  ];
  // A packet's own words must not be able to start a line of this output.
  return lines.filter((line) => typeof line === 'string').map((line) => line.replaceAll('\n', '\\n'));
}

function gapLines(gaps: StreamGap[] = []): string[] {
  if (gaps.length === 0) return [];
  const more = gaps.length - GAPS_LISTED;
  return [
    `GAPS: the record has ${counted(gaps.length, 'gap')}.`,
    ...gaps
      .slice(0, GAPS_LISTED)
      .map(({ stream, revision, kind }) => `  ${stream}, revision ${revision}: ${describeGap({ kind })}.`),
    ...(more > 0 ? [`  And ${more} more.`] : []),
  ];
}
