import { randomUUID } from 'node:crypto';
import type { Run } from './agents';
import type { Params, RunnerApi } from './methods';
import { isRunnerGone } from './runner-gone';

const MAX_ATTEMPTS = 3;

/** Queues a run through a link that reconnects. Its key makes it safe to ask the next runner again. */
export async function sendOnce<M extends 'run/send' | 'agent/compact'>(
  link: RunnerApi,
  method: M,
  params: Params<M>[0],
): Promise<Run> {
  const keyed = [{ key: randomUUID(), ...params }] as Params<M>;
  for (let attempt = 1; ; attempt++) {
    try {
      return await link.call(method, ...keyed);
    } catch (error) {
      if (!isRunnerGone(error) || attempt === MAX_ATTEMPTS) throw error;
    }
  }
}
