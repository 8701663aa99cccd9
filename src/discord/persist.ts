import { setTimeout as sleep } from 'node:timers/promises';
import { isOutOfReach } from '../api/runner-errors';
import { coalesce } from '../base/coalesce';
import { errorCode, errorMessage } from '../base/errors';
import type { Log } from '../base/log';
import { discordTimings } from '../discord-app/timings';

const LAST_RETRY_MS = 20_000;

/**
 * Wraps work that brings Discord up to date with the present state, and so is safe to repeat. Calls are coalesced, and
 * the work is tried again through an outage. The result never rejects.
 */
export function persist(what: string, log: Log, work: () => Promise<void>): () => Promise<void> {
  return coalesce(async () => {
    for (let { retryMs } = discordTimings(process.env); ; retryMs = Math.min(retryMs * 2, LAST_RETRY_MS)) {
      try {
        return await unlessShutOut(work());
      } catch (error) {
        if (retryMs < LAST_RETRY_MS) log.warn(`${what} failed, and is tried again: ${errorMessage(error)}`);
        await sleep(retryMs);
      }
    }
  });
}

/** The same for work that each machine has on its own, so that a slow one holds up no other. Null is this machine. */
export function persistByMachine(
  what: string,
  log: Log,
  machines: () => (string | null)[],
  work: (machine: string | null) => Promise<void>,
): () => Promise<void> {
  const lanes = new Map<string | null, () => Promise<void>>();
  return async () => {
    for (const machine of [null, ...machines()]) {
      if (!lanes.has(machine))
        lanes.set(
          machine,
          persist(what, log, () => work(machine)),
        );
    }
    await Promise.all([...lanes.values()].map((update) => update()));
  };
}

/** Trying again does not help in a channel that is gone or closed to the bot, of which the status tells, nor on a machine that is away. */
export async function unlessShutOut<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (errorCode(error) === 'discord-no-access' || errorCode(error) === 'discord-channel-gone') return undefined;
    if (isOutOfReach(error) || errorCode(error) === 'machine-not-found') return undefined;
    throw error;
  }
}
