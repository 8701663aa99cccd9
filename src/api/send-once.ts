import { randomUUID } from 'node:crypto';
import type { Arguments, Params, Result, RunnerApi } from './methods';
import { isRunnerGone } from './runner-errors';

const MAX_ATTEMPTS = 3;

/** Queues a run through a link that reconnects. Its key makes it safe to ask the next runner again. */
export async function sendOnce<
  M extends 'run/send' | 'agent/compact' | 'agent/catch-up' | 'task/start' | 'schedule/add',
>(link: RunnerApi, method: M, params: Params<M>): Promise<Result<M>> {
  const keyed = [{ key: randomUUID(), ...params }] as Arguments<M>;
  for (let attempt = 1; ; attempt++) {
    try {
      return await link.call(method, ...keyed);
    } catch (error) {
      if (!isRunnerGone(error) || attempt === MAX_ATTEMPTS) throw error;
    }
  }
}
