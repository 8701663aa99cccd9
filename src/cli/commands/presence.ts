import type { Command } from 'commander';
import type { AwayMode } from '../../sessions/config';
import type { OutputOptions } from '../output';

const MODES: AwayMode[] = ['on', 'off', 'auto'];

export function addAwayCommand(program: Command): void {
  const away = program.command('away');
  away
    .description('say whether you are away from this machine, or let Hailtree tell')
    .addArgument(away.createArgument('[mode]', 'left out, it only shows how things stand').choices(MODES))
    .option('--json', 'print JSON')
    .action(async (mode: AwayMode | undefined, options: OutputOptions) =>
      (await import('../sessions/away')).away(mode, options),
    );
}
