import { type Command, Option } from 'commander';
import type { UsageGrouping } from '../../history/types';
import { JSON_FLAG } from '../flags';
import type { SearchOptions, SessionsOptions, UsageOptions } from '../history/actions';
import type { OutputOptions } from '../output';
import { collect, count } from '../parsers';

const GROUPINGS: UsageGrouping[] = ['day', 'project', 'model'];

export function addHistoryCommands(program: Command): void {
  const actions = () => import('../history/actions');
  program
    .command('history')
    .description('list past sessions, the newest first')
    .option('--limit <n>', 'show at most this many sessions; 0 for all', count, 50)
    .option('--project <dir>', 'only sessions in this folder or below it, or in its worktrees')
    .option(...JSON_FLAG)
    .action(async (options: SessionsOptions) => (await actions()).history(options));
  program
    .command('search')
    .description('find sessions by what was said, changed or run in them, the newest first')
    .argument('[text...]', 'matched as one piece, whatever its case and accents; put -- before text that starts with -')
    .option('--words', 'match the words of the text in any order; all of them have to be there')
    .option('--file <path>', 'changed this file, or one in this folder; a bare name is found in any folder', collect)
    .option('--command <text>', 'ran a command with this text', collect)
    .option('--since <date>', 'was active since this day, such as 2026-03-09, yesterday or 7d')
    .option('--limit <n>', 'show at most this many sessions; 0 for all', count, 50)
    .option('--project <dir>', 'only sessions in this folder or below it, or in its worktrees')
    .option(...JSON_FLAG)
    .action(async (words: string[], options: SearchOptions) => (await actions()).search(words.join(' '), options));
  program
    .command('usage')
    .description('add up the tokens of all sessions')
    .addOption(new Option('--by <group>', 'what to add up by; days are local').choices(GROUPINGS).default('day'))
    .option(...JSON_FLAG)
    .action(async (options: UsageOptions) => (await actions()).usage(options));

  const archiving = () => import('../history/archive');
  const archive = program.command('archive').description("keep past sessions beyond Claude Code's sweep after 30 days");
  for (const [name, description] of [
    ['on', 'keep every session from now on, by hard link where that is possible'],
    ['off', 'keep no more sessions; those that are kept stay'],
    ['status', 'show whether it is on, and its size'],
  ] as const) {
    archive
      .command(name)
      .description(description)
      .option(...JSON_FLAG)
      .action(async (options: OutputOptions) => (await archiving()).showArchive(name, options));
  }
  archive
    .command('restore')
    .description('give a swept session back to Claude Code, for `claude --resume`')
    .argument('<session>', 'its id, or the start of that')
    .option(...JSON_FLAG)
    .action(async (id: string, options: OutputOptions) => (await archiving()).restoreSession(id, options));
  archive
    .command('remove')
    .description('delete a session from the archive for good')
    .argument('<session>', 'its id, or the start of that')
    .option(...JSON_FLAG)
    .action(async (id: string, options: OutputOptions) => (await archiving()).removeSession(id, options));
}
