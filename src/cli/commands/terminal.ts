import type { Command } from 'commander';
import type { OutputOptions } from '../output';
import type { ChangeOptions } from '../terminal/hook';
import type { ReplyOptions } from '../terminal/reply';

export function addTerminalCommands(program: Command): void {
  program
    .command('reply')
    .description('send a message to an idle session in tmux or in a VS Code terminal')
    .argument('<session-id>', "the session's id, or the start of it")
    .argument('[text]', 'the message; read from stdin when left out')
    .option('--as-agent <name>', 'end the session instead, and carry on as a new agent with this name')
    .option('--trust', "with --as-agent, agree to run the hooks of the session's folder")
    .option('--json', 'print JSON')
    .action(async (sessionId: string, text: string | undefined, options: ReplyOptions) =>
      (await import('../terminal/reply')).reply(sessionId, text, options),
    );

  const hook = program.command('hook').description("let terminal sessions' prompts be answered from Hailtree");
  const actions = () => import('../terminal/hook');
  const change = (name: 'install' | 'uninstall', description: string): Command =>
    hook
      .command(name)
      .description(description)
      .option('--dry-run', 'show the change without making it')
      .option('--json', 'print JSON')
      .action(async (options: ChangeOptions) => (await actions())[name](options));
  change('install', "add Hailtree's hook to Claude Code's user settings");
  change('uninstall', "take Hailtree's hook out of Claude Code's user settings");
  hook
    .command('status')
    .description('say whether terminal sessions can be answered, and if not, what is missing')
    .option('--json', 'print JSON')
    .action(async (options: OutputOptions) => (await actions()).status(options));
}
