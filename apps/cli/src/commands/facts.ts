import type { FactValue } from '@palimpsest/checks';
import { readText } from '@palimpsest/document';
import type { FactReview } from '@palimpsest/gate';
import { RawJson } from '@palimpsest/json';
import { operator } from '@palimpsest/runtime';
import type { Command } from 'commander';
import { examples, globalOptions, printResult, wholeNumber, withWorkspace } from '../options.js';
import { excerpt, print, printJson } from '../output.js';
import { askCredentials, type SigningOptions, withSigningOptions } from '../signing.js';
import { printTable } from '../table.js';

export function defineFacts(program: Command): void {
  const facts = program
    .command('facts')
    .description("load, list and review the facts that a conversation's summaries must keep")
    .addHelpText(
      'after',
      examples(
        'facts load intake-1042 facts.csv',
        'facts list intake-1042',
        'facts correct intake-1042 31 "14 mg" --reason "Read from the label" --user USERNAME',
        'facts dismiss intake-1042 32 --reason "No one said so" --user USERNAME',
      ),
    );

  facts
    .command('load')
    .description('record facts from a file; a changed value is a correction')
    .argument('<id>', 'the conversation')
    .argument('<file>', 'CSV, JSON or YAML')
    .action((id: string, file: string, _options: unknown, command: Command) =>
      withWorkspace(command, async (workspace) => {
        const { readFacts } = await import('@palimpsest/checks');
        const { recordFacts } = await import('@palimpsest/gate');
        const { conversationContract } = await import('@palimpsest/gate');
        const read = readFacts(
          await readText(file),
          file,
          await conversationContract(workspace, operator, id),
        );
        const receipt = await recordFacts(workspace, operator, id, {
          facts: read.map((fact) => RawJson.of(fact)),
        });
        printResult(command, { facts: read.length, ...receipt }, `Read ${read.length} facts from ${file}.`);
      }),
    );

  facts
    .command('list')
    .description('list the governing values, with those that they corrected')
    .argument('<id>', 'the conversation')
    .action(async (id: string, _options: unknown, command: Command) => {
      const { listFacts } = await import('@palimpsest/gate');
      const all = await withWorkspace(command, (workspace) => listFacts(workspace, operator, id));
      if (globalOptions(command).json) return printJson({ facts: all });
      if (all.length === 0) return print('No facts.');
      const shown = (value: FactValue): string => excerpt([value ?? 'unknown'].flat().join(', '), 60);
      await printTable(
        ['REVISION', 'SUBJECT', 'FIELD', 'GROUP', 'VALUE', 'STATUS', 'CORRECTS'],
        all.map(({ revision, extracted, subject = '', field, group = '', value, status, superseded }) => [
          revision,
          subject,
          field,
          group,
          shown(value),
          extracted ? `${status}, a model's reading` : status,
          superseded.map(shown).join('; '),
        ]),
      );
    });

  reviewing(facts.command('correct'))
    .description('give the right value for an extracted fact, or the one that holds in a dispute')
    .argument('<value...>', 'the value; several make a list')
    .action((id: string, fact: number, values: string[], _options: unknown, command: Command) =>
      review(command, id, {
        fact,
        decision: 'correct',
        value: RawJson.of(values.length > 1 ? values : values[0]),
      }),
    );

  reviewing(facts.command('dismiss'))
    .description('set an extracted fact or a disputed value aside; the value before it, if any, holds')
    .action((id: string, fact: number, _options: unknown, command: Command) =>
      review(command, id, { fact, decision: 'dismiss' }),
    );
}

const reviewing = (command: Command): Command =>
  withSigningOptions(command)
    .argument('<id>', 'the conversation')
    .argument('<revision>', 'the revision that `facts list` gives it', wholeNumber)
    .requiredOption('--reason <text>');

function review(command: Command, id: string, given: Omit<FactReview, 'reason'>): Promise<void> {
  return withWorkspace(command, async (workspace) => {
    const { reviewFact } = await import('@palimpsest/gate');
    const options = command.opts<SigningOptions & { reason: string }>();
    const { caller } = await askCredentials(workspace, options);
    const receipt = await reviewFact(workspace, caller, id, { ...given, reason: options.reason });
    const done = given.decision === 'correct' ? 'corrected' : 'dismissed';
    printResult(
      command,
      receipt,
      `It is ${done}. A summary that waits is checked again when its app next asks.`,
    );
  });
}
