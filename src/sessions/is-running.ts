import { readFileSync } from 'node:fs';

/** Whether the user has a living process with this pid. It is cheap, but cannot tell a later owner of the pid. */
export function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    // A process that has ended takes signals until its parent collects it, which tmux is sometimes slow to do.
    return process.platform !== 'linux' || !/\) [ZX] [^)]*$/.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
