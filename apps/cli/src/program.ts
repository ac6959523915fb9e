import { Command, Option } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { defineAsk } from './commands/ask.js';
import { defineBranch } from './commands/branch.js';
import { defineCheck } from './commands/check.js';
import { defineContracts } from './commands/contracts.js';
import { defineCost } from './commands/cost.js';
import { defineDemo } from './commands/demo.js';
import { defineErase } from './commands/erase.js';
import { defineExport } from './commands/export.js';
import { defineFacts } from './commands/facts.js';
import { defineHolds } from './commands/holds.js';
import { defineHooks } from './commands/hooks.js';
import { defineImport } from './commands/import.js';
import { defineList } from './commands/list.js';
import { defineLog } from './commands/log.js';
import { defineMigrate } from './commands/migrate.js';
import { definePermissions } from './commands/permissions.js';
import { defineProv } from './commands/prov.js';
import { defineProxy } from './commands/proxy.js';
import { defineQualify } from './commands/qualify.js';
import { defineQuery } from './commands/query.js';
import { defineRetention } from './commands/retention.js';
import { defineReview } from './commands/review.js';
import { defineSelftest } from './commands/selftest.js';
import { defineServe } from './commands/serve.js';
import { defineShow } from './commands/show.js';
import { defineTokens } from './commands/tokens.js';
import { defineUsers } from './commands/users.js';
import { defineVerifier } from './commands/verifier.js';
import { defineVerify } from './commands/verify.js';
import { defineAnchors } from './operations/anchors.js';
import { defineMonitor } from './operations/monitor.js';
import { defineRecovery } from './operations/recovery.js';
import { defineRestoreReview } from './operations/restore-review.js';
import { defineWitness } from './operations/witness.js';
import { checkTextOptions, examples } from './options.js';
import { hideSecretArguments } from './secret-arguments.js';

/**
 * Commands are in the order of the help. Each imports what it needs when it runs, so that start-up stays
 * fast.
 */
const COMMANDS = [
  defineDemo,
  defineServe,
  defineProxy,
  defineHooks,
  defineImport,
  defineList,
  defineShow,
  defineBranch,
  defineCost,
  defineCheck,
  definePermissions,
  defineProv,
  defineExport,
  defineVerify,
  defineVerifier,
  defineAsk,
  defineQuery,
  defineQualify,
  defineContracts,
  defineFacts,
  defineReview,
  defineRetention,
  defineHolds,
  defineErase,
  defineTokens,
  defineUsers,
  defineLog,
  defineRecovery,
  defineRestoreReview,
  defineMonitor,
  defineWitness,
  defineAnchors,
  defineMigrate,
  defineSelftest,
];

export function createProgram(): Command {
  const program = new Command('palimpsest')
    .description('An audit ledger for Claude conversations and their compactions.')
    .version(manifest.version)
    .addOption(
      new Option('--data <dir>', "the ledger's folder").env('PALIMPSEST_DATA').default('./palimpsest-data'),
    )
    .addOption(
      new Option('--keys <dir>', "the folder of its keys (default: the user's config folder)").env(
        'PALIMPSEST_KEYS',
      ),
    )
    .addOption(new Option('--store <url>', 'the database that holds the log').env('PALIMPSEST_STORE'))
    .option('--json', 'print JSON alone on stdout')
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Add --help for usage.')
    .exitOverride()
    .hook('preAction', (_program, command) => hideSecretArguments(command.name()))
    .hook('preAction', (_program, command) => checkTextOptions(command))
    .addHelpText(
      'after',
      `${examples('import ~/.claude/projects', 'show ID', 'export ID -o packet.zip', 'verify packet.zip --key "$(palimpsest key)"')}

Exit codes: 0 done, 1 a check found something, 2 bad usage or input.`,
    );
  for (const define of COMMANDS) define(program);
  return program;
}
