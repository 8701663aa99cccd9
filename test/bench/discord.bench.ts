import { startBridge } from '../support/bridge';
import { streamAtOnce } from '../support/discord/load';
import { createSandbox } from '../support/sandbox';
import { cpuMs, median, memoryMb, report } from './harness';

export default async function () {
  const box = await createSandbox();
  try {
    box.env.HAILTREE_MAX_RUNNING_AGENTS = '10';
    const discord = await startBridge(box, { realTime: true });
    const { pid } = await discord.status();
    report('bridge, idle', memoryMb(pid), 'MB');

    const [startedAt, cpuBefore] = [performance.now(), cpuMs(pid)];
    const { requests, limited, gapsMs, incomplete } = await streamAtOnce(discord, { agents: 10, seconds: 60 });
    const elapsedMs = performance.now() - startedAt;
    const detail = `${requests} requests in ${Math.round(elapsedMs / 1000)} s`;
    report('ten agents streaming for a minute: answers of 429', limited, '', { atMost: 0, detail });
    report('  replies with text lost or doubled', incomplete, '', { atMost: 0 });
    report('  time between edits, median', median(gapsMs), 'ms', { atMost: 2000 });
    report("  the bridge's share of a core", ((cpuMs(pid) - cpuBefore) / elapsedMs) * 100, '%');
    report("  the bridge's peak memory", memoryMb(pid, 'VmHWM'), 'MB');
  } finally {
    await box.dispose();
  }
}
