import type { ClientOptions, RunnerClient } from '../api/client';
import { withAbsolutePaths } from '../base/paths';
import { connectRunner } from '../setup/runner';
import { configDirs } from './accounts';

export function clientOptions(): ClientOptions {
  return { surface: 'cli', env: withAbsolutePaths(process.env), configDirs: configDirs() };
}

/** Does `work` on a connection to the runner, which it starts if need be. */
export async function withRunner<T>(work: (runner: RunnerClient) => Promise<T>): Promise<T> {
  const runner = await connectRunner(clientOptions());
  try {
    return await work(runner);
  } finally {
    runner.dispose();
  }
}
