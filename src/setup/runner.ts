import path from 'node:path';
import type { ClientOptions, RunnerClient } from '../api/client';
import { RunnerLink } from '../api/link';
import { connectOrStart } from '../api/start';
import type { Environment } from '../base/paths';
import { installCopy } from './installed-copy';

/** Connects to the runner, and starts it from the installed copy if none is running. */
export function connectRunner(options: ClientOptions, bundles?: string): Promise<RunnerClient> {
  return connectOrStart(options, () => installedRunner(options.env, bundles));
}

/** The same for a client that stays. It connects on `open` or on the first call. */
export function linkRunner(options: () => ClientOptions, bundles?: string): RunnerLink {
  return new RunnerLink(options, () => installedRunner(options().env, bundles));
}

async function installedRunner(env: Environment, bundles?: string): Promise<string> {
  return path.join(await installCopy(env, bundles), 'runner.js');
}
