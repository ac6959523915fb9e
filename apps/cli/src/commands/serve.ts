import { restoreObstacle, type Workspace } from '@palimpsest/runtime';
import type { Command } from 'commander';
import { examples, globalOptions, printResult, withWorkspace } from '../options.js';
import { print, printJson, warn } from '../output.js';
import { addServeOptions, checkedServeOptions } from '../serve-options.js';
import { serveUntilStopped } from '../serve-until-stopped.js';
import { consoleUrl, invitationLink } from '../sign-in-options.js';

async function announce(workspace: Workspace, url: string, publicUrl?: string, json = false): Promise<void> {
  const { createFirstAdmin, firstCredentials } = await import('@palimpsest/identity');
  const home = consoleUrl(url, publicUrl);
  const username = await createFirstAdmin(workspace);
  // Output that is not a terminal may be a log, which many can read and which is kept, so it gets no secrets.
  const isShown = username !== undefined && (json || process.stdout.isTTY);
  const admin = isShown ? await firstCredentials(workspace, username) : undefined;
  if (json) return printJson({ url, admin });
  const first = admin && [
    '',
    `The first admin is "${admin.username}". These are shown only this once:`,
    `  token       ${admin.token}`,
    `  invitation  ${invitationLink(home, admin.invitation.secret)}  (sets the password)`,
    'Open the invitation in a browser. The console then guides you through the rest.',
  ];
  const later =
    username === undefined
      ? []
      : [
          `The first admin is "${username}". For a link that sets its password, run: palimpsest users invite ${username}`,
        ];
  print(
    `Listening on ${url}`,
    `The console is at ${home}, and the API is described at /docs.`,
    ...(first ?? later),
  );
}

export function defineServe(program: Command): void {
  addServeOptions(program.command('serve'))
    .description('serve the HTTP API and the console')
    .addHelpText('after', examples('serve --port 8080', 'tokens create --role app --name intake-agent'))
    .action(async (_options: unknown, command: Command) => {
      const options = await checkedServeOptions(command);
      // Large replies leave much garbage, which would otherwise take most of the server's memory.
      (await import('../heap.js')).watchHeap();
      await withWorkspace(
        command,
        async (workspace) => {
          // These calls refuse a ledger that has no key or was rolled back, before anyone relies on it.
          workspace.ledger.fingerprint('start', '');
          await workspace.ledger.checkpoint();
          const doubt = await restoreObstacle(workspace);
          if (doubt) warn(doubt.message);
          await serveUntilStopped(workspace, options, (url) =>
            announce(workspace, url, options.publicUrl, globalOptions(command).json),
          );
        },
        { create: {} },
      );
    });

  program
    .command('webhook-secret <url>')
    .description("print the secret with which this webhook's receiver checks signatures")
    .action(async (url: string, _options: unknown, command: Command) => {
      const { webhookSecret } = await import('@palimpsest/events');
      const secret = await withWorkspace(command, ({ ledger }) =>
        Promise.resolve(webhookSecret(ledger, url)),
      );
      printResult(command, { secret }, secret);
    });
}
