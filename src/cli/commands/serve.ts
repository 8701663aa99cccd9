import type { Command } from 'commander';
import { seconds } from '../parsers';
import type { ServeOptions } from '../serve/actions';

export function addServeCommand(program: Command): void {
  program
    .command('serve')
    .description('hold the runner, and the Discord bridge, up until stopped')
    .option('--discord', 'run the Discord bridge with the bot token in DISCORD_TOKEN')
    .option('--share-sessions', "let terminal sessions' text, asks and replies pass through Discord")
    .option(
      '--allow-user <id>',
      'also obey this Discord user, who can then run code on this machine; a personal Claude subscription may not be shared (repeatable)',
      (id: string, ids: string[] = []) => [...ids, id],
    )
    .option('--machine-name <name>', "this machine's name on Discord (default: its host name)")
    .option(
      '--away-after <seconds>',
      "count as away after this long with no input in an editor or a session's terminal (default: 120)",
      seconds,
    )
    .option('--alert-after <seconds>', 'announce a session that has waited this long (default: 60)', seconds)
    .action(async (options: ServeOptions) => (await import('../serve/actions')).serve(options));
}
