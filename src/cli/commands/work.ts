import type { Command } from 'commander';
import type { DiffOptions } from '../work/diff';
import type { TaskOptions } from '../work/task';

export function addWorkCommands(program: Command): void {
  program
    .command('task')
    .description('start a new agent on a prompt, in a git worktree of its own, and return at once')
    .argument('[prompt]', 'what it is to do; read from stdin when it is left out or is -')
    .option('--folder <dir>', 'a folder of the repository; this one by default')
    .option('--name <name>', "the agent's name; made from the prompt by default")
    .option('--setup <command>', 'make the worktree ready with this, as in "npm ci"; remembered for the repository')
    .option('--trust', "agree that the folder's hooks and settings apply, without being asked")
    .option('--json', 'print JSON')
    .action(async (prompt: string | undefined, options: TaskOptions) =>
      (await import('../work/task')).task(prompt, options),
    );
  program
    .command('diff')
    .description('print all that an agent or a session has changed since its base, as a patch')
    .argument('<target>', "an agent's name, or a session's id or the start of it")
    .option('--stat', 'only list the files, with their added and removed lines')
    .option('--json', 'print that list as JSON')
    .action(async (target: string, options: DiffOptions) => (await import('../work/diff')).diff(target, options));
}
