import type { ClientOptions, RunnerClient } from '../api/client';
import type { RunnerLink } from '../api/link';
import type { Reach } from '../api/runner';
import { withAbsolutePaths } from '../base/paths';
import { connectRunner, linkRunner } from '../setup/runner';
import { configDirs } from './accounts';
import { chosenMachine } from './machine';

export function clientOptions(): ClientOptions {
  return { surface: 'cli', env: withAbsolutePaths(process.env), configDirs: configDirs(), machine: chosenMachine() };
}

/** Does `work` on a connection to the runner, which it starts if need be. */
export async function withRunner<T>(work: (runner: RunnerClient) => Promise<T>, reach: Reach = {}): Promise<T> {
  const runner = await connectRunner({ ...clientOptions(), ...reach });
  try {
    return await work(runner);
  } finally {
    runner.dispose();
  }
}

/** For a command that stays, and goes on with the next runner. */
export function lastingLink(reach: Reach = {}): RunnerLink {
  return linkRunner(() => ({ ...clientOptions(), ...reach }));
}
