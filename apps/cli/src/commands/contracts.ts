import { whoseSignature } from '@palimpsest/domain';
import { readText } from '@palimpsest/document';
import { invalidField } from '@palimpsest/problem';
import { operator } from '@palimpsest/runtime';
import { Argument, type Command } from 'commander';
import { between, examples, globalOptions, printResult, withWorkspace } from '../options.js';
import { print, printJson, utc, warn, write } from '../output.js';
import { readReadyContract, READY_CONTRACTS } from '../ready-contracts.js';
import { askSigner, withSigningOptions, type SigningOptions } from '../signing.js';
import { printTable } from '../table.js';

async function readContractFile(file: string) {
  const { parseContract } = await import('@palimpsest/checks');
  return parseContract(await readText(file), file);
}

export function defineContracts(program: Command): void {
  const contracts = program
    .command('contracts')
    .description('say what a summary must keep, and approve it before use')
    .addHelpText(
      'after',
      examples(
        'contracts template pharmacovigilance-intake > intake.yaml',
        'contracts draft ID ID > intake.yaml',
        'contracts try intake.yaml',
        'contracts add intake.yaml',
        'contracts approve pharmacovigilance-intake --user USERNAME',
      ),
    );

  contracts
    .command('template')
    .description('print a ready contract to edit')
    .addArgument(new Argument('<name>').choices(READY_CONTRACTS))
    .action(async (name: (typeof READY_CONTRACTS)[number]) => write(await readReadyContract(name)));

  contracts
    .command('draft')
    .description('propose a contract from recorded conversations, to edit')
    .argument('<conversation...>')
    .option('--id <name>', "the contract's id", 'draft')
    .action(async (conversations: string[], { id }: { id: string }, command: Command) => {
      const { draftFromConversations } = await import('@palimpsest/authoring');
      const yaml = await withWorkspace(command, (workspace) =>
        draftFromConversations(workspace, operator, id, conversations),
      );
      printResult(command, { yaml }, yaml.trimEnd());
    });

  contracts
    .command('try')
    .description('show how a contract file would have judged past compactions, and record nothing')
    .argument('<file>', 'YAML or JSON')
    .argument('[conversation...]', 'by default, the latest')
    .option('--limit <count>', 'how many of the latest conversations', between(1, 10_000), 20)
    .action(async (file: string, conversations: string[], { limit }: { limit: number }, command: Command) => {
      const contract = await readContractFile(file);
      const { tryContract } = await import('@palimpsest/authoring');
      const { trialLines } = await import('../contract-reports.js');
      const trial = await withWorkspace(command, (workspace) =>
        tryContract(workspace, operator, contract, { conversations, limit }),
      );
      printResult(command, trial, trialLines(trial).join('\n'));
    });

  contracts
    .command('check')
    .description('check a contract file, and record nothing')
    .argument('<file>', 'YAML or JSON')
    .action(async (file: string, _options: unknown, command: Command) => {
      const contract = await readContractFile(file);
      printResult(
        command,
        contract,
        `${file} is a valid contract: ${contract.id}, with ${Object.keys(contract.fields).length} fields.`,
      );
    });

  contracts
    .command('add')
    .description('record a contract file as a new version, which then needs approval')
    .argument('<file>', 'YAML or JSON')
    .option('--scope <name>', 'the study or product that it is for')
    .option('--reason <text>', 'why it changed')
    .action(async (file: string, options: { scope?: string; reason?: string }, command: Command) => {
      const contract = await readContractFile(file);
      const { proposeContract } = await import('@palimpsest/gate');
      const added = await withWorkspace(
        command,
        (workspace) => proposeContract(workspace, operator, { ...options, contract }),
        { create: {} },
      );
      printResult(
        command,
        added,
        `${added.id} is ${added.unchanged ? 'unchanged, ' : ''}at version ${added.version}. Its digest is ${added.digest}.`,
      );
    });

  withSigningOptions(contracts.command('approve'))
    .description("sign a contract's latest version, as a validation owner")
    .argument('<id>')
    .option('--digest <hex>', 'the digest of the version that you read; refused if another is now the latest')
    .option('--reason <text>')
    .action((id: string, options: SigningOptions & { digest?: string; reason?: string }, command: Command) =>
      withWorkspace(command, async (workspace) => {
        const { approveContract, readContract } = await import('@palimpsest/gate');
        const { stream, versions, revision } = await readContract(workspace, operator, id);
        const [previous, latest] = [versions.at(-2), versions.at(-1)];
        // An app may propose versions too, so the latest need not be the one that its approver read.
        if (!options.digest && previous && !previous.approval && latest?.author !== operator.actor)
          throw invalidField(
            '--digest',
            `is needed, since several versions wait and someone else proposed the latest. Read it with: palimpsest contracts show ${id}`,
          );
        const digest = options.digest ?? latest?.digest ?? '';
        const read = versions.find((version) => version.digest === digest);
        warn(`Signing version ${versions.length} of ${id}. Meaning: approval. Digest: ${digest}`);
        const receipt = await approveContract(workspace, await askSigner(workspace, options), stream, {
          digest,
          seen: read === latest ? revision : read?.revision,
          reason: options.reason,
        });
        printResult(command, receipt, `Version ${versions.length} of ${id} is in force.`);
      }),
    );

  contracts
    .command('list')
    .description('list contracts and their versions')
    .action(async (_options: unknown, command: Command) => {
      const { listContracts } = await import('@palimpsest/gate');
      const all = await withWorkspace(command, (workspace) => listContracts(workspace, operator));
      if (globalOptions(command).json) return printJson({ contracts: all });
      if (all.length === 0) return print('No contracts.');
      await printTable(
        ['ID', 'SCOPE', 'VERSION', 'STATUS', 'APPROVED BY', 'STREAM', 'SIGNATURE'],
        all.flatMap(({ id, scope, stream, versions }) =>
          versions.map(({ version, status, approval }) => {
            const by = approval?.signedAt
              ? `${approval.name}, ${utc(approval.signedAt)} (revision ${approval.revision})`
              : '';
            return [id, scope, version, status, by, stream, approval ? whoseSignature(approval) : ''];
          }),
        ),
      );
    });

  contracts
    .command('show')
    .description(
      "print a contract's latest version, with its defaults applied and the mappings that match nothing",
    )
    .argument('<id>')
    .action(async (id: string, _options: unknown, command: Command) => {
      const { inspectContract } = await import('@palimpsest/authoring');
      const view = await withWorkspace(command, (workspace) => inspectContract(workspace, operator, id));
      if (globalOptions(command).json) return printJson(view);
      const { stringify } = await import('yaml');
      const { mappingLines } = await import('../contract-reports.js');
      for (const { version, status, digest, contract, mappings } of view.versions.slice(-1)) {
        const notes = mappings && Object.keys(contract.tools).length > 0 ? mappingLines(mappings) : [];
        print(
          `# Version ${version}, ${status}. Digest: ${digest}`,
          ...notes.map((line) => `# ${line}`),
          stringify(contract),
        );
      }
    });
}
