import type { Task } from '../../api/agents';
import { abbreviateHome } from '../../base/paths';
import { oneLine } from '../../conversation/safe-text';
import { withConsent } from '../agents/consent';
import { readBarePrompt } from '../agents/message';
import { findKeyboard } from '../agents/questions';
import { folderOf } from '../arguments';
import { withRunner } from '../connection';
import { hint } from '../machine';
import { type OutputOptions, print, printJson, warn } from '../output';

export interface TaskOptions extends OutputOptions, Partial<Omit<Task, 'prompt' | 'key'>> {}

export async function task(typed: string | undefined, { json, folder = '.', ...options }: TaskOptions): Promise<void> {
  const wanted: Task = { ...options, folder: folderOf(folder), prompt: await readBarePrompt(typed, 'A task') };
  const agent = await withRunner((runner) =>
    withConsent(wanted, (agreed) => runner.call('task/start', agreed), findKeyboard),
  ).catch((error: unknown) => {
    // The shell's history does not have it.
    if (wanted.prompt !== typed) warn(`The task was not started. Its prompt was:\n${wanted.prompt}\n`);
    throw error;
  });
  if (json) return printJson(agent);

  const { name, cwd, branch, setup } = agent;
  print(`Started ${name} in ${abbreviateHome(cwd, process.env)}, on the branch ${branch}.`);
  if (setup) print(`Its set-up runs first: ${oneLine(setup.command)}`);
  const next = [
    ...(setup ? [[`agent setup ${name}`, 'follows the set-up']] : []),
    [`wait ${name}`, 'waits until it needs you or has finished'],
    [`diff ${name}`, 'shows its changes'],
    [`agent merge ${name}`, 'merges them'],
  ] as [command: string, what: string][];
  const width = Math.max(...next.map(([command]) => command.length));
  for (const [command, what] of next) print(hint(`  hailtree ${command.padEnd(width)}  ${what}`));
}
