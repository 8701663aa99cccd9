import { setTimeout as sleep } from 'node:timers/promises';

const INTERVAL_MS = 40;

/** Repeats `look` until it finds something, and returns that. Undefined once the time is up. */
export async function poll<T>(timeoutMs: number, look: () => Promise<T | false | undefined>): Promise<T | undefined> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const isLast = performance.now() >= deadline;
    const found = await look();
    if (found || isLast) return found || undefined;
    await sleep(INTERVAL_MS);
  }
}
