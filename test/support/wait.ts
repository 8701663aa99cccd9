import { setTimeout as sleep } from 'node:timers/promises';

const TIMEOUT_MS = 45_000;
const POLL_MS = 40;

/** Polls until `check` gives something truthy, and returns that. What it throws counts as "not yet". */
export async function waitFor<T>(what: string, check: () => T | Promise<T>, timeoutMs = TIMEOUT_MS) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    let cause;
    try {
      const result = await check();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`Timed out waiting for ${what}${cause ? `: ${cause}` : ''}`, { cause });
    await sleep(POLL_MS);
  }
}

/** Repeats a block of assertions until they hold. If they never do, the last failure is the test's. */
export async function eventually(assertions: () => unknown, timeoutMs = TIMEOUT_MS) {
  await waitFor('assertions', async () => (await assertions(), true), timeoutMs).catch((error) => {
    throw error.cause;
  });
}
