import { setTimeout as sleep } from 'node:timers/promises';
import { createSandbox } from '../support/sandbox';
import { coreShare, memoryMb, report } from './harness';

/** Past the minute after which an unneeded runner has gone, and V8 has tidied up. */
const SETTLE_MS = 70_000;
const WAIT_MS = 90_000;

/** A runner with no client, whose one agent has only schedules that are hours away. */
export default async function () {
  const box = await createSandbox();
  try {
    await box.json(['agent', 'create', 'night']);
    const hour = (new Date().getHours() + 12) % 24;
    for (const timing of [
      ['--cron', `0 ${hour} * * *`],
      ['--every', '6h'],
      ['--at', 'in 3h'],
    ])
      await box.json(['schedule', 'add', 'night', 'Look again', ...timing]);
    const pid = box.runnerPid();
    await sleep(SETTLE_MS);
    const share = await coreShare(pid, () => sleep(WAIT_MS));
    report('a runner that only waits for schedules, share of a core', share, '%', { atMost: 0.1 });
    report('its memory', memoryMb(pid), 'MB', { atMost: 70 });
  } finally {
    await box.dispose();
  }
}
