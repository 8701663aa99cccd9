import type { Command } from 'commander';
import type { OutputOptions } from '../output';

export function addDoctorCommand(program: Command): void {
  program
    .command('doctor')
    .description('check Claude Code, the runner and the agents, and say how to mend what is wrong')
    .option('--json', 'print JSON')
    .action(async (options: OutputOptions) => (await import('../doctor/actions')).doctor(options));
}
