import type { Command } from 'commander';
import { pipeline } from 'node:stream/promises';
import { examples, globalOptions } from '../options.js';
import { print, printJson } from '../output.js';

export function defineVerifier(program: Command): void {
  program
    .command('verifier')
    .description('write one HTML file that verifies and shows packets in a browser, offline')
    .option('-o, --output <file>', 'the file to write', 'verify.html')
    .option('--force', 'replace the file if it exists')
    .addHelpText('after', examples('verifier -o verify.html'))
    .action(async ({ output: file, force }: { output: string; force?: boolean }, command: Command) => {
      const { readOfflineVerifier } = await import('@palimpsest/operations');
      const { writeFileAtomically } = await import('@palimpsest/reporting');
      const { page, sha256 } = await readOfflineVerifier();
      await writeFileAtomically(file, { overwrite: force }, (output) => pipeline([page], output));
      if (globalOptions(command).json) return printJson({ file, sha256 });
      print(
        `Wrote ${file}. Open it in a browser, and drop a packet on it.`,
        `SHA-256  ${sha256}`,
        '',
        "Whoever relies on it should look for that digest in verifier-digests.txt in Palimpsest's own repository.",
      );
    });
}
