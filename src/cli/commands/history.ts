import { type Command, Option } from 'commander';
import type { UsageGrouping } from '../../history/types';
import type { SessionsOptions, UsageOptions } from '../history/actions';
import { count } from '../parsers';

const GROUPINGS: UsageGrouping[] = ['day', 'project', 'model'];

export function addHistoryCommands(program: Command): void {
  const actions = () => import('../history/actions');
  program
    .command('history')
    .description('list past sessions, the newest first')
    .option('--limit <n>', 'show at most this many sessions; 0 for all', count, 50)
    .option('--project <dir>', 'only sessions in this folder or below it')
    .option('--json', 'print JSON')
    .action(async (options: SessionsOptions) => (await actions()).history(options));
  program
    .command('search')
    .description('find the sessions in which a person or the assistant wrote some text, the newest first')
    .argument('<text...>', 'matched as one piece, whatever its case and accents; put -- before text that starts with -')
    .option('--limit <n>', 'show at most this many sessions; 0 for all', count, 50)
    .option('--project <dir>', 'only sessions in this folder or below it')
    .option('--json', 'print JSON')
    .action(async (words: string[], options: SessionsOptions) => (await actions()).search(words.join(' '), options));
  program
    .command('usage')
    .description('add up the tokens of all sessions')
    .addOption(new Option('--by <group>', 'what to add up by; days are local').choices(GROUPINGS).default('day'))
    .option('--json', 'print JSON')
    .action(async (options: UsageOptions) => (await actions()).usage(options));
}
