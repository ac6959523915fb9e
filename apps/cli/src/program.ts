import { Command, Option } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { defineAccess } from './commands/access.js';
import { defineBranch } from './commands/branch.js';
import { defineContracts } from './commands/contracts.js';
import { defineDemo } from './commands/demo.js';
import { defineFacts } from './commands/facts.js';
import { defineReview } from './commands/review.js';
import { defineCost } from './commands/cost.js';
import { defineErase } from './commands/erase.js';
import { defineHolds, defineRetention } from './commands/retention.js';
import { defineExport } from './commands/export.js';
import { defineImport } from './commands/import.js';
import { defineList } from './commands/list.js';
import { defineLog } from './commands/log.js';
import { definePermissions } from './commands/permissions.js';
import { defineProv } from './commands/prov.js';
import { defineServe } from './commands/serve.js';
import { defineShow } from './commands/show.js';
import { defineVerify } from './commands/verify.js';
import { defineProxy } from './commands/proxy.js';
import { defineQualify } from './commands/qualify.js';
import { defineAsk } from './commands/ask.js';
import { defineOperations } from './commands/operations.js';
import { defineMigrate } from './commands/migrate.js';
import { defineSelftest } from './commands/selftest.js';
import { examples } from './options.js';

/** Each command imports what it needs when it runs, so that help and small commands start fast. */ import { hideSecretArguments } from './secret-arguments.js';

const COMMANDS = [
  defineDemo,
  defineServe,
  defineProxy,
  defineImport,
  defineList,
  defineShow,
  defineBranch,
  defineCost,
  definePermissions,
  defineProv,
  defineExport,
  defineVerify,
  defineAsk,
  defineQualify,
  defineContracts,
  defineFacts,
  defineReview,
  defineRetention,
  defineHolds,
  defineErase,
  defineAccess,
  defineLog,
  defineOperations,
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
    .addHelpText(
      'after',
      `${examples('import ~/.claude/projects', 'show ID', 'export ID -o packet.zip', 'verify packet.zip --key "$(palimpsest key)"')}

Exit codes: 0 done, 1 a check found something, 2 bad usage or input.`,
    );
  for (const define of COMMANDS) define(program);
  return program;
}
