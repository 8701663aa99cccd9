// Ctrl+Z makes Claude Code let go of its terminal and wait for SIGCONT. Where it is the terminal's own process, there is
// no shell to send that. The system does not even stop it there, so only the terminal's mode tells.
import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { jobsOf } from './foreground';
import { isSameProcess } from './processes';
import type { LiveSession } from './session';
import { terminalDevice } from './terminal-input';

export const HOW_TO_WAKE = 'It goes on when you go to it or, if it was started from a shell, after fg there.';

const PATIENCE_MS = 2000;
const POLL_MS = 50;

/** Does what `fg` would for a suspended session that has no shell. A job that a shell has put aside is left alone. */
export async function wake({ pid, procStart }: Pick<LiveSession, 'pid' | 'procStart'>): Promise<void> {
  if (process.platform === 'win32') return;
  if (!(await isStranded(pid)) || !(await isSameProcess(pid, procStart))) return;
  process.kill(pid, 'SIGCONT');
  const deadline = Date.now() + PATIENCE_MS;
  while (Date.now() < deadline && (await isStranded(pid))) await sleep(POLL_MS);
}

async function isStranded(pid: number): Promise<boolean> {
  const [job] = await jobsOf([pid]);
  return job?.hasKeyboard === true && (job.isStopped || (await readsWholeLines(pid)));
}

/** While Claude Code is in charge of a terminal, that passes on every single key. */
async function readsWholeLines(pid: number): Promise<boolean> {
  const device = await terminalDevice(pid);
  if (!device) return false;
  const args = [process.platform === 'linux' ? '-F' : '-f', device, '-a'];
  const modes = await promisify(execFile)('/bin/stty', args, { timeout: PATIENCE_MS }).catch(() => undefined);
  return /\sicanon\b/.test(modes?.stdout ?? '');
}
