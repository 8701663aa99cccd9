#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { errorCode, errorMessage } from '../base/errors';
import { VERSION } from '../base/version';
import { plainText } from '../conversation/safe-text';
import { addAgentCommands } from './commands/agents';
import { addDoctorCommand } from './commands/doctor';
import { addHistoryCommands } from './commands/history';
import { addListCommand } from './commands/list';
import { addRunnerCommands } from './commands/runner';
import { addServeCommand } from './commands/serve';
import { addTerminalCommands } from './commands/terminal';

// The files in commands/ only declare. Each imports its action when it runs, so no command pays for another's code.
const program = new Command('hailtree')
  .description('See which Claude Code session needs you, and run long-lived agents.')
  .version(VERSION)
  .showHelpAfterError('Add --help to see what the command takes.')
  .exitOverride();
addListCommand(program);
addHistoryCommands(program);
addAgentCommands(program);
addTerminalCommands(program);
addServeCommand(program);
addRunnerCommands(program);
addDoctorCommand(program);

// A reader such as `head` may leave before the output ends.
process.stdout.on('error', (error) => process.exit(errorCode(error) === 'EPIPE' ? 0 : 1));

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    // Commander has printed the help, the version or the mistake.
    process.exitCode = error.exitCode === 0 ? 0 : 2;
    return;
  }
  process.stderr.write(`hailtree: ${plainText(errorMessage(error))}\n`);
  process.exitCode = errorCode(error) === 'usage' ? 2 : 1;
});
