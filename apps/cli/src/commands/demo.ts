import type { Command } from 'commander';
import { examples, globalOptions } from '../options.js';
import { portOption } from '../serve-options.js';

export interface DemoOptions {
  serve: boolean;
  port: number;
  into?: string;
}

export function defineDemo(program: Command): void {
  program
    .command('demo')
    .description('run a sample safety case through the gate, in a ledger of its own, then serve it')
    .option('--no-serve', 'stop once its packet is verified')
    .addOption(portOption().default(0))
    .option('--into <dir>', 'a new or empty folder for it (default: a temporary one)')
    .addHelpText('after', examples('demo', 'demo --no-serve --into sample'))
    .action(async (options: DemoOptions, command: Command) => {
      const { runDemo } = await import('../demo.js');
      await runDemo(options, globalOptions(command).json ?? false);
    });
}
