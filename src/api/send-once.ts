import { randomUUID } from 'node:crypto';
import { errorCode } from '../base/errors';
import type { Run } from './agents';
import type { Params, RunnerApi } from './methods';

const MAX_ATTEMPTS = 3;

/** Whether a call failed because its runner went away, so that it may or may not have been carried out. */
export function isRunnerGone(error: unknown): boolean {
  return errorCode(error) === 'runner-lost' || errorCode(error) === 'runner-closing';
}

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
