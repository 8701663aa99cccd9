import { once } from 'node:events';
import spawn from 'cross-spawn';
import { HailtreeError } from '../../base/errors';
import { withConfigDir } from '../../claude/config-dir';
import { cliEnvironment } from '../../claude/environment';
import { findCli } from '../../claude/find-cli';
import { withRunner } from '../connection';
import { chosenMachine } from '../machine';
import { inTerminalThere } from '../machines/there';
import { warn } from '../output';

/** Hands this terminal to Claude Code, on the agent's session. The runner takes the session back when it exits. */
export async function open(name: string): Promise<void> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) {
    throw new HailtreeError('usage', `\`agent open\` needs a terminal. In a script, use \`hailtree run ${name}\`.`);
  }
  if (chosenMachine()) {
    const agent = await withRunner((runner) => runner.call('agent/get', { name }));
    return inTerminalThere(['agent', 'open', agent.name]);
  }
  const cli = findCli(process.env);
  const { sessionId, cwd, ...account } = await withRunner((runner) => runner.call('agent/lend', { name }));
  const env = withConfigDir(cliEnvironment(process.env, cli), account.configDir, account.configDirNamed);

  warn(`Your own settings apply here. Messages to ${name} wait until you leave Claude Code.`);
  const child = spawn(cli, ['--resume', sessionId], { cwd, env, stdio: 'inherit' });
  // Ctrl+C reaches both processes, and it is for Claude Code to act on.
  process.on('SIGINT', () => undefined);
  process.on('SIGTERM', () => child.kill('SIGTERM'));
  const [code] = (await once(child, 'exit')) as [number | null];
  if (code !== 0) process.exitCode = 1;
}
