import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { HailtreeError } from '../../base/errors';
import { withoutSecrets } from '../../base/paths';
import { COMMANDS_RUN_THERE } from '../../conversation/machines';
import { plainText } from '../../conversation/safe-text';
import { terminalArguments } from '../../setup/ssh/command';
import { folderOf } from '../arguments';
import { withRunner } from '../connection';
import { chosenMachine, hint } from '../machine';
import { exitWhenReaderLeaves } from '../output';

const ONLY_HERE = ['machine', 'serve', 'link'];
const PATH_OPTIONS = ['--project', '--file'];

/** Carries out a command that does not go through the API, and returns whether this was one. */
export async function runThere(args: string[]): Promise<boolean> {
  const [command = '', action] = args;
  if (ONLY_HERE.includes(command)) {
    throw new HailtreeError('usage', `"${command}" does not go with --machine. Run it on ${chosenMachine()} itself.`);
  }
  // The runner could not tell what came of its own end.
  if (!COMMANDS_RUN_THERE.includes(command) || (command === 'runner' && action === 'stop')) return false;
  refusePathsOfHere(args);
  const columns = process.stdout.isTTY ? process.stdout.columns : undefined;
  const { stdout, stderr, code } = await withRunner((runner) => runner.call('command/run', { args, columns }));
  exitWhenReaderLeaves();
  process.stdout.write(plainText(stdout));
  process.stderr.write(hint(plainText(stderr)));
  process.exitCode = code === 0 || code === 2 ? code : 1;
  return true;
}

function refusePathsOfHere(args: string[]): void {
  const words = args.flatMap((word) => (word.startsWith('--') ? word.split(/=(.*)/s, 2) : word));
  words.forEach((word, index) => PATH_OPTIONS.includes(words[index - 1] ?? '') && folderOf(word));
}

/** Hands this terminal to a command of Hailtree's on the chosen machine. */
export async function inTerminalThere(words: string[]): Promise<void> {
  const machines = await withRunner((runner) => runner.call('machine/list'));
  const machine = machines.find(({ name }) => name === chosenMachine());
  if (!machine) throw new HailtreeError('machine-not-found', `${chosenMachine()} has just been removed.`);
  const ssh = spawn('ssh', terminalArguments(machine, words), { stdio: 'inherit', env: withoutSecrets(process.env) });
  const [code] = (await once(ssh, 'exit')) as [number | null];
  if (code !== 0) process.exitCode = 1;
}
