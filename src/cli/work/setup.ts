import type { Agent } from '../../api/agents';
import type { RunnerClient } from '../../api/client';
import { Disposables } from '../../base/disposable';
import { HailtreeError } from '../../base/errors';
import { oneLine } from '../../conversation/safe-text';
import { withRunner } from '../connection';
import { type OutputOptions, print, printJson, warn } from '../output';
import { SetupOutput } from './setup-output';

export interface SetupOptions extends OutputOptions {
  command?: string;
  skip?: boolean;
}

export async function setup(name: string, { command, skip, json }: SetupOptions): Promise<void> {
  const agent = await withRunner(async (runner) => {
    if (skip) return runner.call('setup/skip', { name });
    const found = await runner.call('agent/get', { name });
    const isDue = command !== undefined || found.setup?.error;
    const started = isDue ? await runner.call('setup/retry', { name, command }) : found;
    return followSetup(runner, started, json ? process.stderr : process.stdout);
  });
  if (json) printJson(agent);
  checkSetup(agent);
  if (!json) print(skip ? `${agent.name} goes on without its set-up.` : `${agent.name} is ready.`);
}

/** Prints the set-up's output from its start, and gives the agent once it no longer runs. */
export async function followSetup(
  runner: RunnerClient,
  { name, setup: first }: Agent,
  stream: NodeJS.WriteStream,
): Promise<Agent> {
  if (first) warn(`Setting up ${name}: ${oneLine(first.command)}`);
  const watch = new Disposables();
  try {
    await watch.add(new SetupOutput(runner, name, stream)).catchUp();
    return await new Promise<Agent>((resolve, reject) => {
      const look = (agent: Agent): void => {
        if (agent.name === name && agent.setup?.error !== null) resolve(agent);
      };
      const deleted = new HailtreeError('agent-not-found', `${name} was deleted.`);
      const lost = new HailtreeError('runner-lost', `The runner has gone. Run \`hailtree agent setup ${name}\` again.`);
      watch.add(runner.on('agent/changed', look));
      watch.add(runner.on('agent/deleted', (gone) => gone.name === name && reject(deleted)));
      watch.add(runner.on('machine/lost', ({ problem }) => reject(new HailtreeError('machine-lost', problem))));
      void runner.closed.then(() => reject(lost));
      runner.call('agent/get', { name }).then(look, reject);
    });
  } finally {
    watch.dispose();
  }
}

export function checkSetup({ setup: failed }: Agent): void {
  if (failed?.error) throw new HailtreeError('setup-failed', failed.error);
}
